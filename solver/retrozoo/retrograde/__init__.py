"""Retrograde analysis apart from any game: the loop, its bit sets, the compiler and threads."""
