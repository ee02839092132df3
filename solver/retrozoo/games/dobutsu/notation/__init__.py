"""The notations of Dōbutsu's own tools."""
