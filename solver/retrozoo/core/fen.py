"""Fairy-Stockfish's FEN: `1+C1/g1l/3/EL1[Cge] w - - 0 1`."""

import re

from retrozoo.core.board import Setup, Side
from retrozoo.core.errors import InvalidPositionError, quote
from retrozoo.core.game import Game
from retrozoo.core.words import count

_TOKEN = re.compile(r"\+?.", re.DOTALL)
_BOARD_AND_HANDS = re.compile(r"([^\[\]]*)(?:\[([^\[\]]*)\])?")
_COUNTERS = re.compile(r"(- - ?)?([0-9]+( [0-9]+)?)?")
_SIDES = {"w": Side.FIRST, "b": Side.SECOND}


def read_fen(game: Game, text: str) -> Setup:
    """The setup that a FEN describes. Its move counters belong to a game's history, and go."""
    placement, side, *rest = [*text.split(), "", ""]
    parts = _BOARD_AND_HANDS.fullmatch(placement)
    if not parts:
        raise InvalidPositionError(f"the brackets in {quote(text)} must close the board, once")
    pieces = _read_board(game, parts[1], text)
    hands = _read_hands(game, parts[2] or "", text)
    if side not in _SIDES:
        raise InvalidPositionError(
            f"{quote(text)} needs the player to move after the board: w (first) or b (second)"
        )
    if not _COUNTERS.fullmatch(counters := " ".join(rest).strip()):
        raise InvalidPositionError(
            f'{quote(text)} ends in {quote(counters)}; FEN has "- - 0 1" or nothing there'
        )
    return Setup(pieces, hands, _SIDES[side])


def write_fen(game: Game, setup: Setup) -> str:
    board = "/".join("".join(setup.pieces.get(s, "1") for s in row) for row in game.board.rows())
    board = re.sub("1{2,}", lambda run: str(len(run[0])), board)
    hands = f"[{''.join(setup.hands)}]" if game.has_hands else ""
    return f"{board}{hands} {'w' if setup.to_move is Side.FIRST else 'b'} - - 0 1"


def _read_board(game: Game, placement: str, text: str) -> dict[int, str]:
    board, rows = game.board, placement.split("/")
    if len(rows) != board.ranks:
        raise InvalidPositionError(
            f"{quote(text)} has {count(len(rows), 'rank')}; a {game.title} board has {board.ranks}"
        )
    pieces = {}
    for rank, row in zip(reversed(range(board.ranks)), rows, strict=True):
        file = 0
        for token in _TOKEN.findall(row):
            if token in "123456789":
                file += int(token)
            else:
                pieces[rank * board.files + file] = _known(game, token, f"rank {rank + 1}", text)
                file += 1
        if file != board.files:
            raise InvalidPositionError(
                f"rank {rank + 1} of {quote(text)} has {count(file, 'square')}; "
                f"a {game.title} rank has {board.files}"
            )
    return pieces


def _read_hands(game: Game, hands: str, text: str) -> tuple[str, ...]:
    tokens = [] if hands == "-" else _TOKEN.findall(hands)
    return tuple(_known(game, token, "the hand", text) for token in tokens)


def _known(game: Game, symbol: str, place: str, text: str) -> str:
    if symbol not in game.pieces:
        known = ", ".join(f"{kind.symbol} {kind.name}" for kind in game.kinds.values())
        raise InvalidPositionError(
            f"{place} of {quote(text)} has {quote(symbol)}, which is no {game.title} piece; "
            f"they are {known}"
        )
    return symbol
