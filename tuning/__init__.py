"""Tunes the evaluation of Jungle. Run `python -m tuning --help` from the repository."""
