"""The `retrozoo` command. `main` lists the commands and explains how one is defined."""
