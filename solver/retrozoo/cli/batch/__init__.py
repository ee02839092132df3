"""`probe --batch`: `lines` reads a file, `entries` finds the positions in it, and `run` answers.

`layout` tells a list from a sheet. `rows` and `diagrams` gather what takes several lines.

`reproduce --outcomes`: `published` and `openml` read the same sheets with an outcome in each row,
and `comparison` holds those against the tables.
"""
