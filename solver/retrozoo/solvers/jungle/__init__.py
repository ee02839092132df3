"""The Jungle solver."""
