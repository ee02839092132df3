"""The Jungle solver. Read `layout`, `moves`, `sweep` and `solver` first, in that order."""
