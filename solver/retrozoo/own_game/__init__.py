"""Solving any two-player game that a user gives as one compiled function."""
