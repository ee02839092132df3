"""The engine, which plays from the tables where they cover a position and by search elsewhere.

`engine.py` is the entry point. It asks `root_probe.py` for a move from the tables, or else
`iterative.py` for one by iterative deepening over the alpha-beta kernel in `search.py`.
"""
