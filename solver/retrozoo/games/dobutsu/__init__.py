"""Dōbutsu shōgi and its variants: their rules, notations, index and packed positions."""
