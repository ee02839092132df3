"""`probe --batch`: `lines` reads a file, `entries` finds the positions in it, and `run` answers."""
