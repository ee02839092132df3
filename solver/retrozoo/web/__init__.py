"""The explorer: JSON routes and one page, for this machine alone."""
