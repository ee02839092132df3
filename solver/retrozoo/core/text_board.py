"""A position as lines of text."""

from retrozoo.core.board import Setup
from retrozoo.core.game import Game

_TERRAIN = {"water": "~", "trap": "#", "den": "@"}


def draw_text(game: Game, setup: Setup) -> str:
    """The board with the first player at the bottom, and each hand at its player's end."""
    board = game.board

    def cell(square: int) -> str:
        if symbol := setup.pieces.get(square):
            letter = game.kind(symbol).letter
            return letter if symbol.isupper() else letter.lower()
        return _TERRAIN.get(board.terrain.get(square, ""), ".")

    lines = [
        f"{row[0] // board.files + 1}  {' '.join(cell(square) for square in row)}"
        for row in board.rows()
    ]
    for line, owns in ((0, str.islower), (-1, str.isupper)):
        if held := [piece for piece in setup.hands if owns(piece)]:
            lines[line] += f"   in hand: {' '.join(held)}"
    files = " ".join(board.name(square)[0] for square in range(board.files))
    return "\n".join([*lines, f"   {files}"])
