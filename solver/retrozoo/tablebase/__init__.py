"""From a position to its table and its value, and from a selection to built tables."""
