"""Reading and writing one position or move as text, in the notations that games share.

`base` defines a notation, and `catalog` lists those of a game. A reader does not know the rules: it
turns a move's text into a `Pattern`, which `moves` matches against the legal moves. A notation that
only one game uses lives in that game's package.
"""
