"""The routes under /api. One that has a command's name gives what that prints with --json."""
