"""A position as lines of text. The first player's pieces are upper case, and at the bottom."""

from collections import Counter
from itertools import zip_longest

from retrozoo.core.board import PieceKind, Setup, Side
from retrozoo.core.game import Game

_TERRAIN = {"water": "~", "trap": "#", "den": "@"}


def draw_text(game: Game, setup: Setup) -> str:
    """The bare board, with each hand at its player's end."""
    board, width = game.board, max(len(kind.letter) for kind in game.kinds.values())

    def cell(square: int) -> str:
        symbol = setup.pieces.get(square)
        return (_letter(game, symbol) if symbol else _ground(game, square)).rjust(width)

    lines = [f"{board.name(row[0])[1]}  {' '.join(map(cell, row))}" for row in board.rows()]
    for line, side in ((0, Side.SECOND), (-1, Side.FIRST)):
        if held := setup.hand(side):
            lines[line] += f"   in hand: {' '.join(held)}"
    files = " ".join(board.name(square)[0].rjust(width) for square in range(board.files))
    return "\n".join([*lines, f"   {files}"])


def draw_with_legend(game: Game, setup: Setup, *, unicode: bool) -> str:
    """The board in a frame, between the players and beside a legend. ASCII, unless `unicode`."""
    board = game.board
    letters = max(len(kind.letter + _rank(kind)) for kind in game.kinds.values())
    width = letters + 2 * unicode  # a terminal gives an emoji two columns

    def piece(symbol: str) -> str:
        kind = game.kind(symbol)
        return kind.emoji * unicode + (_letter(game, symbol) + _rank(kind)).ljust(letters)

    def cell(square: int) -> str:
        if symbol := setup.pieces.get(square):
            return piece(symbol)
        mark = _ground(game, square)
        return mark * width if square in board.terrain else mark.center(width)

    def player(side: Side, case: str) -> str:
        held = Counter(setup.hand(side)).items()
        hand = ", ".join(piece(symbol).rstrip() + f" x{n}" * (n > 1) for symbol, n in held)
        turn = ", to move" * (side is setup.to_move)
        return f"  {side.title()} player ({case}){turn}" + f"; in hand: {hand}" * bool(hand)

    across, down, *corners = list("─│┌┐└┘" if unicode else "-|++++")
    edge = across * (board.files * (width + 2))
    files = "  ".join(board.name(square)[0].center(width) for square in range(board.files))
    framed = [
        f"  {corners[0]}{edge}{corners[1]}",
        *(f"{board.name(r[0])[1]} {down} {'  '.join(map(cell, r))} {down}" for r in board.rows()),
        f"  {corners[2]}{edge}{corners[3]}",
        f"    {files}  ",
    ]
    legend = [f"{piece(kind.symbol)} {kind.name}" for kind in game.kinds.values()]
    legend += [
        f"{mark * width} {name}"
        for name, mark in _TERRAIN.items()
        if name in board.terrain.values()
    ]
    beside = zip_longest(framed, legend[: len(framed)], fillvalue="")
    lines = [
        player(Side.SECOND, "lower case"),
        *(f"{left}   {right}" for left, right in beside),
        *(f"{' ' * len(framed[0])}   {entry}" for entry in legend[len(framed) :]),
    ]
    return "\n".join(line.rstrip() for line in [*lines, player(Side.FIRST, "UPPER CASE")])


def _letter(game: Game, symbol: str) -> str:
    letter = game.kind(symbol).letter
    return letter if symbol.isupper() else letter.lower()


def _rank(kind: PieceKind) -> str:
    return "" if kind.rank is None else str(kind.rank)


def _ground(game: Game, square: int) -> str:
    return _TERRAIN.get(game.board.terrain.get(square, ""), ".")
