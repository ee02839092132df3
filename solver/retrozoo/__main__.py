"""`python -m retrozoo`."""

from retrozoo.cli.main import main

main()
