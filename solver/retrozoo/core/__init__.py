"""The types that all games share: values, errors, boards, moves, positions and histories."""
