"""What a user's function returns, in place of a number of moves, when the game is over."""

# Not -1 and -2, which a slip in counting would give.
ENDS_WON = -101  # by the player to move
ENDS_DRAWN = -102
