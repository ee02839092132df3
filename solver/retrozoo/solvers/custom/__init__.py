"""Solving a game that a user gives as one compiled function.

`solve_game` in `solvers/reference.py` does the same, slowly, for a Python class.
"""
