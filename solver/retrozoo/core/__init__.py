"""What every game has in common: values, errors, boards, moves and positions."""
