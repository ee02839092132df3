"""The ways of writing positions and moves that several games share, one module each.

`base` says what a notation is, and `catalog` which ones a game has. A notation that belongs to one
game lives in that game's folder, and is listed in its `Catalog`.
"""
