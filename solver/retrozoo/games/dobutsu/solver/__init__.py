"""Dōbutsu's set kernels, for any variant. docs/dobutsu-solver.md is the way in.

`phases` runs a solve from top to bottom. `cells` and `lanes` say how positions are bits, `geometry`
and `edges` list the moves, `reachability` pushes the start along them, `sweep` and `last_moves`
pull values back, and `spellings` and `contents` turn the result into a table.
"""
