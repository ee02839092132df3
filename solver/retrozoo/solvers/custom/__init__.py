"""Solving a game that a user gives as one compiled function."""
