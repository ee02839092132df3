"""The retrograde solvers, and the builds and checkpoints around them."""
