"""The games, one folder each, and what shared code asks of them."""
