"""Positions with exactly one winning move: finding them, telling them apart, and printing them."""
