"""The Dōbutsu solver."""
