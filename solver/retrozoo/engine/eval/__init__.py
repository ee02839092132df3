"""Each game's static evaluation and table probing. `interface.py` documents the functions."""
