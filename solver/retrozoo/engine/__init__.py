"""Choosing moves and reviewing games."""
