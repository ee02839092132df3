"""The published results on Dōbutsu shōgi, and how each is computed from a table."""
