"""The routes under /api. Each gives what the command of its name prints with --json."""
