"""Proving tables correct from the scalar rules, sharing no code with the solvers."""
