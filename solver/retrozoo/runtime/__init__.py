"""Cores, memory, progress and safe file output. Nothing here imports numba."""
