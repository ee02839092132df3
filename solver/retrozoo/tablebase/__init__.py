"""From a position to its table and its value. `tablebase.py` describes a probe step by step."""
