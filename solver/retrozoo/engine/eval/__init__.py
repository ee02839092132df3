"""The static evaluation of each game."""
