"""`probe --batch`: `lines` reads a file, `entries` finds the positions in it, and `run` answers.

`layout` tells a list from a sheet. `rows` and `diagrams` gather what takes several lines.
"""
