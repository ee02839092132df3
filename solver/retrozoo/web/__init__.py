"""The explorer: JSON routes and one page."""
