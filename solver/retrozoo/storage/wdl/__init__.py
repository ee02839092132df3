"""WDL tables, which are read in place from a mapped file."""
