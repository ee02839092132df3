"""The verifier. It uses the scalar rules and the index, and nothing of the solvers."""
