"""A game record whose moves are all legal, and the conventions of other programs' records."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from retrozoo.core.errors import InvalidInputError
from retrozoo.core.history import History
from retrozoo.core.position import Move, Position
from retrozoo.core.types import Side

DRAWN, NO_RESULT = "1/2-1/2", "*"
RESULTS = {Side.FIRST: "1-0", Side.SECOND: "0-1", None: DRAWN}  # by the winner
NAME_TAGS = {Side.FIRST: "White", Side.SECOND: "Black"}

AnyMove = TypeVar("AnyMove")
AnyLine = TypeVar("AnyLine")  # the subclass itself


@dataclass(frozen=True)
class MoveTree(Generic[AnyMove, AnyLine]):
    """A line of moves with its annotations and variations.

    The mappings are keyed by ply, counted from 1 within the line, and have no empty entries.
    Comments at 0 come before the first move.
    """

    moves: list[AnyMove] = field(default_factory=list)
    comments: dict[int, list[str]] = field(default_factory=dict)
    glyphs: dict[int, list[int]] = field(default_factory=dict)  # PGN's NAGs: 2 is "?"
    variations: dict[int, list[AnyLine]] = field(default_factory=dict)  # alternatives to that ply
    seconds: dict[int, float] = field(default_factory=dict)  # spent on that ply

    def append(
        self,
        move: AnyMove,
        comments: Iterable[str] = (),
        glyphs: Sequence[int] = (),
        variations: Sequence[AnyLine] = (),
        seconds: float | None = None,
    ) -> None:
        self.moves.append(move)
        self.add_comments(comments)
        ply = len(self.moves)
        if glyphs:
            self.glyphs[ply] = list(glyphs)
        if variations:
            self.variations[ply] = list(variations)
        if seconds is not None:
            self.seconds[ply] = seconds

    def add_comments(self, comments: Iterable[str]) -> None:
        """Add comments after the last move, or before the first if there is none yet."""
        for comment in comments:
            self.comments.setdefault(len(self.moves), []).append(comment)


class Variation(MoveTree[Move, "Variation"]):
    """A line of legal moves."""


@dataclass(frozen=True)
class Record:
    """A game with its tags, comments, variations and result.

    The mappings are keyed by ply, counted from 1, and comments at 0 come before the first move.
    Each variation has its own `moves`, `comments`, `glyphs`, `seconds` and `variations`.
    """

    history: History  # the main line, with the halfmove clock and the move number
    result: str  # in PGN's form: decided by the moves, or else the stated result
    tags: Mapping[str, str] = field(default_factory=dict)  # under PGN's names
    comments: Mapping[int, list[str]] = field(default_factory=dict)
    glyphs: Mapping[int, list[int]] = field(default_factory=dict)  # PGN's NAGs: 2 is "?"
    variations: Mapping[int, list[Variation]] = field(default_factory=dict)  # alternatives to a ply
    seconds: Mapping[int, float] = field(default_factory=dict)  # spent on that ply
    stated_result: str | None = None  # the result that the record claims, if any
    notes: Sequence[str] = ()  # warnings and assumptions from reading the record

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


class Dialect(NamedTuple):
    """How other programs and sites record a game, where they differ from us."""

    pgn_name: str = ""  # Fairy-Stockfish's Variant tag, if it is not the game's name
    marks_checks: bool = False  # whether moves end in + or #
    mirrored_start: bool = False  # whether some sites start from the mirror image
    rule_flag: str = ""  # the rule that lishogi and pychess play with
    on_repetition: str = ""  # a sentence on why a record may not stop at our repetition draw


_DIALECTS = {
    "dobutsu": Dialect(
        rule_flag="safe-try",
        on_repetition="Fairy-Stockfish and pychess draw only at the fourth occurrence.",
    ),
    "jungle": Dialect(mirrored_start=True),
    "gorogoro": Dialect(marks_checks=True),
    "greenwood": Dialect(pgn_name="Shogi", marks_checks=True),
}


def dialect_of(game: str) -> Dialect:
    return _DIALECTS.get(game, Dialect())
