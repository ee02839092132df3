"""The Dōbutsu solver. Read `layout`, `graph`, `sweep` and `solver` first, in that order."""
