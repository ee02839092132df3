"""A game with all that its record says of it. Every move in it is legal.

How sites and other programs play and record each game, where they differ from us.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from retrozoo.core.errors import InvalidInputError
from retrozoo.core.history import History
from retrozoo.core.position import Move, Position
from retrozoo.core.types import Side

DRAWN, NO_RESULT = "1/2-1/2", "*"
RESULTS = {Side.FIRST: "1-0", Side.SECOND: "0-1", None: DRAWN}  # by the winner
NAME_TAGS = {Side.FIRST: "White", Side.SECOND: "Black"}


@dataclass(frozen=True)
class Variation:
    """Moves that could have been played instead, and what is said of them.

    The mappings go by ply, counted from 1 within the variation. Comments at 0 come before it.
    """

    moves: Sequence[Move]
    comments: Mapping[int, list[str]] = field(default_factory=dict)
    glyphs: Mapping[int, list[int]] = field(default_factory=dict)  # PGN's numbers: 2 is "?"
    variations: Mapping[int, list["Variation"]] = field(default_factory=dict)  # instead of that ply
    seconds: Mapping[int, float] = field(default_factory=dict)  # spent on that ply


@dataclass(frozen=True)
class Record:
    """A game with all that its record says of it.

    The mappings go by ply, counted from 1, and comments at 0 come before the first move. Each
    variation has its own `moves`, `comments`, `glyphs`, `seconds` and `variations`.
    """

    history: History  # the main line, with the counters
    result: str  # as PGN writes it: what the moves decide, or else the stated one
    tags: Mapping[str, str] = field(default_factory=dict)  # under PGN's names
    comments: Mapping[int, list[str]] = field(default_factory=dict)
    glyphs: Mapping[int, list[int]] = field(default_factory=dict)  # PGN's numbers: 2 is "?"
    variations: Mapping[int, list[Variation]] = field(default_factory=dict)  # instead of that ply
    seconds: Mapping[int, float] = field(default_factory=dict)  # spent on that ply
    stated_result: str | None = None  # the record's own, if it has one
    notes: Sequence[str] = ()  # sentences on how the record was read

    @property
    def start(self) -> Position:
        """The position before the first move."""
        return self.history.start

    @property
    def moves(self) -> list[Move]:
        """The main line."""
        return self.history.moves


def require_record(given: object) -> None:
    if not isinstance(given, Record):
        raise InvalidInputError(
            f"expected a Record, not {type(given).__name__}; "
            "pass one from retrozoo.parse_records(text)"
        )


def main_line(record: Record) -> Variation:
    """The game itself, for code that walks it and its variations alike."""
    return Variation(
        record.moves, record.comments, record.glyphs, record.variations, record.seconds
    )


class Dialect(NamedTuple):
    pgn_name: str = ""  # Fairy-Stockfish's, if it is not ours
    marks_checks: bool = False
    mirrored_start: bool = False  # whether some sites start from the mirror image
    switch: str = ""  # that the sites play with
    on_repetition: str = ""  # why a record may disagree with our draw


_CUSTOMS = {
    "dobutsu": Dialect(
        switch="safe-try",
        on_repetition="Fairy-Stockfish and pychess draw only at the fourth occurrence.",
    ),
    "jungle": Dialect(mirrored_start=True),
    "gorogoro": Dialect(marks_checks=True),
    "greenwood": Dialect(pgn_name="Shogi", marks_checks=True),
}


def dialect_of(game: str) -> Dialect:
    return _CUSTOMS.get(game, Dialect())
