"""Drawing a position as SVG or as text, with the first player at the bottom.

The SVG needs no other file, script or font. Each piece shows its name and points at the opponent,
so the board can be read without emoji or colour.
"""

from collections import Counter
from collections.abc import Iterator
from html import escape
from itertools import zip_longest

from retrozoo.core.game import Game
from retrozoo.core.types import PieceKind, Setup, Side

_CELL, _MARGIN, _STRIP = 72, 26, 30
_HAND_SCALE = 0.72

_PAPER, _INK, _FAINT, _LINES, _ACCENT = "#fbf7ec", "#33291c", "#75684f", "#9a8a62", "#d9480f"
_SQUARE_COLOURS = {"": "#eef0cf", "water": "#a9d8ee", "trap": "#eed3a4", "den": "#f0b9a0"}
_TERRAIN_PATHS = {
    "water": "M-22-7q5.5-6 11 0t11 0t11 0t11 0M-22 9q5.5-6 11 0t11 0t11 0t11 0",
    "trap": "M-14-20L14 8M14-20L-14 8M0-21L15-6L0 9L-15-6Z",
    "den": "M-19 9V-4a19 19 0 0 1 38 0V9ZM-7 9V0a7 7 0 0 1 14 0V9",
}
_PIECE_OUTLINE = "M0-33L26-29Q31-28 31-23V26Q31 32 25 32H-25Q-31 32-31 26V-23Q-31-28-26-29Z"
_PIECE_COLOURS = {  # fill, text, movement dots
    Side.FIRST: ("#fffdf5", _INK, _ACCENT),
    Side.SECOND: ("#33415c", "#ffffff", "#ffd43b"),
}


def draw_svg(game: Game, setup: Setup, title: str) -> str:
    """Draw the board as SVG, with each hand at its player's end."""
    across, down = game.board.files * _CELL, game.board.ranks * _CELL
    end = _STRIP + game.has_hands * round(_CELL * _HAND_SCALE + 4)
    width, height = across + 2 * _MARGIN, down + 2 * end + _MARGIN
    bottom = down + _MARGIN - 4
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" text-anchor="middle" '
        'font-family="Helvetica, Arial, sans-serif">',
        f"<title>{escape(title)}</title>",
        f'<rect width="{width}" height="{height}" rx="12" fill="{_PAPER}"/>',
        f'<g transform="translate({_MARGIN} {end + 2})">',
        *_board(game, setup),
        _player(setup, Side.SECOND, across / 2, 20 - end),
        *_hand(game, setup, Side.SECOND, (_STRIP - end) / 2 - 2),
        *_hand(game, setup, Side.FIRST, bottom + (end - _STRIP) / 2),
        _player(setup, Side.FIRST, across / 2, bottom + end - 12),
        "</g></svg>",
    ]
    return "\n".join(parts) + "\n"


def _board(game: Game, setup: Setup) -> Iterator[str]:
    board, half = game.board, _CELL // 2
    for down, row in enumerate(board.rows()):
        yield _text(board.name(row[0])[1], -13, down * _CELL + half + 5, 13, _FAINT)
        for across, square in enumerate(row):
            terrain = board.terrain.get(square, "")
            yield (
                f'<g data-square="{board.name(square)}" '
                f'transform="translate({across * _CELL + half} {down * _CELL + half})">'
                f'<rect x="-{half}" y="-{half}" width="{_CELL}" height="{_CELL}" '
                f'fill="{_SQUARE_COLOURS[terrain]}" stroke="{_LINES}"/>'
            )
            if symbol := setup.pieces.get(square):
                yield _piece(game, symbol)
            elif terrain:
                yield _terrain(terrain)
            yield "</g>"
    for file in range(board.files):
        yield _text(board.name(file)[0], file * _CELL + half, board.ranks * _CELL + 16, 13, _FAINT)


def _terrain(name: str) -> str:
    stroke, label = ("#ffffff", "") if name == "water" else (_FAINT, _text(name, 0, 25, 12, _INK))
    return (
        f'<path d="{_TERRAIN_PATHS[name]}" fill="none" stroke="{stroke}" stroke-width="2" '
        f'stroke-linecap="round" stroke-linejoin="round"/>{label}'
    )


def _piece(game: Game, symbol: str) -> str:
    kind, side = game.kind(symbol), Side.FIRST if symbol.isupper() else Side.SECOND
    tile, ink, accent = _PIECE_COLOURS[side]
    dots = "".join(
        f'<circle cx="{24 * right / reach:g}" cy="{1 - 24.5 * forward / reach:g}" r="2.8"/>'
        for right, forward in kind.steps
        for reach in [max(abs(right), abs(forward))]
    )
    parts = [
        f'<g data-piece="{symbol}"><title>{side} player\'s {escape(kind.name)}</title>',
        f'<g transform="rotate({180 * (side is Side.SECOND)})" fill="{accent}">',
        f'<path d="{_PIECE_OUTLINE}" fill="{tile}" stroke="{_INK}" stroke-width="1.5"/>{dots}</g>',
    ]
    shift = 0 if kind.rank is None else 6  # ranked pieces have no dots, so they are drawn larger
    name = kind.name.replace("promoted ", "+")
    size = min(11, 92 / len(name))
    parts += [_text(kind.emoji, shift / 2, 4 + shift, 24 + shift, ink)]
    parts += [_text(name, 0, 19 + shift, size, ink)]
    if kind.rank is not None:
        parts += [_text(str(kind.rank), -22, -12, 17, accent)]
    return "".join(parts) + "</g>"


def _hand(game: Game, setup: Setup, side: Side, y: float) -> Iterator[str]:
    held, across = Counter(setup.hand(side)), game.board.files * _CELL
    step = min(_CELL, across / max(len(held), 1))
    for column, (symbol, number) in enumerate(held.items()):
        x = across / 2 + (column - (len(held) - 1) / 2) * step
        yield (
            f'<g data-hand="{side}" transform="translate({x:g} {y:g}) scale({_HAND_SCALE})">'
            + _piece(game, symbol)
        )
        if number > 1:
            yield f'<circle cx="34" cy="-24" r="13" fill="{_ACCENT}" stroke="{_PAPER}"/>'
            yield _text(str(number), 34, -18, 17, "#ffffff")
        yield "</g>"


def _player(setup: Setup, side: Side, x: float, y: float) -> str:
    if side is setup.to_move:
        return _text(f"{side.title()} player to move", x, y, 13, _INK)
    return _text(f"{side.title()} player", x, y, 13, _FAINT, "normal")


def _text(text: str, x: float, y: float, size: float, fill: str, weight: str = "bold") -> str:
    return (
        f'<text x="{x:g}" y="{y:g}" font-size="{size:.3g}" font-weight="{weight}" fill="{fill}">'
        f"{escape(text)}</text>"
    )


_TERRAIN_SYMBOLS = {"water": "~", "trap": "#", "den": "@"}


def draw_text(game: Game, setup: Setup) -> str:
    """Draw a compact text board, with each hand at its player's end."""
    board, width = game.board, max(len(kind.letter) for kind in game.kinds.values())

    def cell(square: int) -> str:
        symbol = setup.pieces.get(square)
        return (_letter(game, symbol) if symbol else _empty_square(game, square)).rjust(width)

    lines = [f"{board.name(row[0])[1]}  {' '.join(map(cell, row))}" for row in board.rows()]
    for line, side in ((0, Side.SECOND), (-1, Side.FIRST)):
        if held := setup.hand(side):
            lines[line] += f"   in hand: {' '.join(held)}"
    files = " ".join(board.name(square)[0].rjust(width) for square in range(board.files))
    return "\n".join([*lines, f"   {files}"])


def draw_with_legend(game: Game, setup: Setup, *, unicode: bool) -> str:
    """Draw a framed text board with the players and a legend. It is ASCII unless `unicode`."""
    board = game.board
    letters = max(len(kind.letter + _rank(kind)) for kind in game.kinds.values())
    width = letters + 2 * unicode  # a terminal gives an emoji two columns

    def piece(symbol: str) -> str:
        kind = game.kind(symbol)
        return kind.emoji * unicode + (_letter(game, symbol) + _rank(kind)).ljust(letters)

    def cell(square: int) -> str:
        if symbol := setup.pieces.get(square):
            return piece(symbol)
        mark = _empty_square(game, square)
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
        for name, mark in _TERRAIN_SYMBOLS.items()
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


def _empty_square(game: Game, square: int) -> str:
    return _TERRAIN_SYMBOLS.get(game.board.terrain.get(square, ""), ".")
