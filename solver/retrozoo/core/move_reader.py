"""From a move's text to the legal move that it means, or to the reason why there is none."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from retrozoo.core.errors import AmbiguousMoveError, IllegalMoveError, InvalidMoveError, quote
from retrozoo.core.game import Game
from retrozoo.core.move import Move
from retrozoo.core.scalar import captured_piece, kind_of, moved_piece

_DROP = re.compile(r"([A-Za-z])@([a-i][1-9])")
_STEP = re.compile(r"([A-Z])?([a-i]?[1-9]?)(x)?([a-i][1-9])(\+|=[A-Z])?")


class Pattern(NamedTuple):
    """What a text says of a move. Empty fields say nothing."""

    letter: str
    origin: str  # a square, a file, a rank, or "@" for the hand
    target: str
    captures: bool = False
    promotes: bool = False

    def fits(self, game: Game, move: Move, code: int) -> bool:
        return (
            move.target == self.target
            and self.letter in ("", game.kinds[kind_of(moved_piece(code))].letter)
            and (self.origin == "@" if move.origin is None else self.origin in move.origin)
            and (bool(captured_piece(code)) or not self.captures)
            and (move.promotes or not self.promotes)
        )


def read_move(game: Game, text: str, legal: Mapping[Move, int], fen: str) -> Move:
    """The one of the `legal` moves that coordinate or SAN text names."""
    pattern = _pattern(game, text.strip())
    fitting = [move for move, code in legal.items() if pattern.fits(game, move, code)]
    if len({move.origin for move in fitting}) > 1:
        raise AmbiguousMoveError(f"{quote(text)} could be {' or '.join(fitting)} in {fen}")
    if not fitting:
        choice = f"the legal moves are {' '.join(sorted(legal))}" if legal else "the game is over"
        raise IllegalMoveError(f"{quote(text)} is not legal in {fen}; {choice}")
    return min(fitting, key=len)  # a promotion that is not asked for happens only if it must


def _pattern(game: Game, text: str) -> Pattern:
    if drop := _DROP.fullmatch(text):
        pattern = Pattern(drop[1].upper(), "@", drop[2])
    elif (step := _STEP.fullmatch(text)) and (step[1] or len(step[2]) == 2):
        pattern = Pattern(step[1] or "", step[2], step[4], bool(step[3]), bool(step[5]))
    else:
        drops = ", or a drop such as C@b2" if game.has_hands else ""
        raise InvalidMoveError(f"{quote(text)} is no move; write two squares, such as b2b3{drops}")
    for square in (pattern.origin, pattern.target):
        if len(square) == 2 and game.board.square(square) is None:
            raise InvalidMoveError(f"{quote(text)} names {square}, which is off the board")
    return pattern
