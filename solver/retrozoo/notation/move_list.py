"""Moves one after another, as people type them: `1. b2b3 c4b3, 2. Lc2`, `▲B2ひよこ△同ぞう`."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from retrozoo.core.errors import InvalidInputError, at_place
from retrozoo.core.move import Move, name_move
from retrozoo.core.position import AnyPosition, Position, after_move, game_of, match_move
from retrozoo.core.scalar import target_of

# A move ends at a blank, but for the one after 同; only KIF's origin may be in parentheses.
MOVE = r"[▲△▽☗☖]?(?:同\s*)?[^\s,、;(){}\[\]$▲△▽☗☖]+(?:\([0-9]{2}\)[!?]*)?"
NUMBER = r"[0-9]+ ?(?:\.+|:)|[0-9]+(?![^\s,(){}])|\.{2,}"


def split_moves(text: str) -> list[str]:
    found = re.findall(rf"{NUMBER}|({MOVE}|[^\s,、;])", unicodedata.normalize("NFKC", text))
    return [move for move in found if move]


class MoveList:
    """Reads a game's moves in turn. Each tells something of the next: its notation, and 同."""

    def __init__(self) -> None:
        self._notations: set[str] = set()
        self._last_target: int | None = None

    def read(self, position: Position, text: str) -> tuple[Move, int]:
        code, notations = match_move(position, text, self._notations, self._last_target)
        self._notations.update(notations)
        self._last_target = target_of(code)
        return name_move(game_of(position), code), code


def play_moves(position: AnyPosition, text: str) -> AnyPosition:
    """The position after the moves in a text."""
    return read_moves(position, text)[1]


def read_moves(
    position: AnyPosition, text: str, on_move: Callable[[Move, int], object] | None = None
) -> tuple[list[Move], AnyPosition]:
    """The moves in a text, and the position after them.

    `on_move` gets each move with its code, and may refuse it.
    """
    reader, moves = MoveList(), []
    for number, word in enumerate(split_moves(text), 1):
        try:
            move, code = reader.read(position, word)
            if on_move:
                on_move(move, code)
        except InvalidInputError as error:
            raise at_place(error, f"move {number}") from None
        moves.append(move)
        position = after_move(position, code)
    return moves, position


def write_moves(position: Position, moves: Iterable[Move], notation: str) -> list[str]:
    """Moves that are played one after another from a position."""
    written = []
    for move in moves:
        written.append(position.write_move(move, notation))
        position = position.play(move)
    return written
