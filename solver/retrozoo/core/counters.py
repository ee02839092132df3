"""The numbers at the end of a FEN or an SFEN."""

from typing import NamedTuple

from retrozoo.core.board import Side
from retrozoo.core.errors import InvalidPositionError, quote

_MOST = 999_999


class Counters(NamedTuple):
    """FEN numbers pairs of plies, and SFEN each ply. Only SFEN's number shows who began."""

    quiet_plies: int = 0  # since the last capture
    ply: int = 1  # the number of the next one

    def move_number(self, to_move: Side) -> int:
        """FEN's number, which grows after each move of the second player."""
        return self.ply // 2 + 1 if to_move is Side.FIRST else (self.ply + 1) // 2

    def after_move(self, captures: bool, limit: int | None) -> "Counters":
        """At the rule's `limit` a draw is on offer. Moving declines it, and restarts the count."""
        before = 0 if limit and self.quiet_plies >= limit else self.quiet_plies
        return Counters(0 if captures else before + 1, self.ply + 1)

    def put_into(self, written: str, to_move: Side) -> str:
        """A written position with these counters in place of a new game's, if it has any."""
        if self == NEW_GAME:
            return written
        if written.endswith(" - - 0 1"):
            return f"{written[:-3]}{self.quiet_plies} {self.move_number(to_move)}"
        return f"{written[:-1]}{self.ply}" if written.endswith(" 1") else written


NEW_GAME = Counters()


def fen_counters(fen: str, to_move: Side) -> Counters:
    """Those of a valid FEN. A lone number is the count, as Fairy-Stockfish takes it."""
    if fen.endswith(" 0 1"):  # what programs write when they have no counters, whoever is to move
        return NEW_GAME
    numbers = _numbers(fen, fen.replace("-", " ").rsplit(maxsplit=2)[1:])
    if not numbers:
        return NEW_GAME
    quiet_plies, move_number = (*numbers, 1)[:2]
    return Counters(quiet_plies, 2 * max(move_number, 1) - (to_move is Side.FIRST))


def sfen_counters(sfen: str) -> Counters:
    """Those of a valid SFEN, which has no count of quiet plies."""
    return Counters(0, max([1, *_numbers(sfen, sfen.split()[3:])]))


def _numbers(text: str, fields: list[str]) -> list[int]:
    numbers = [int(field) for field in fields if field.isdigit()]
    if max(numbers, default=0) > _MOST:
        raise InvalidPositionError(f"a counter of {quote(text)} is over {_MOST:,}, the limit")
    return numbers
