"""One module a command: `configure(parser)`, `run(args)`, and its help as the docstring."""
