"""Dōbutsu shōgi: its rules, its index and its solver."""
