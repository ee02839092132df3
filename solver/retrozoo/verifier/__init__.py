"""Proving a table from the scalar rules, with no code of the solvers."""
