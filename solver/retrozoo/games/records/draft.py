"""A game as its record tells it, before any rule has been applied."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.games.records.closings import Closing

LONGEST_RECORD = 10_000_000  # bytes of a file, or characters of a text
LONGEST_GAME = 10_000  # plies
DEEPEST_VARIATION = 100

_SQUARE = re.compile(r"[a-i][1-9]|[1-9][a-i]|\d[一二三四五六七八九]|\(\d\d\)")


class Located(NamedTuple):
    """Some text, and the number of the line where it begins."""

    text: str
    line: int


@dataclass(slots=True)
class WrittenMove:
    text: str
    line: int
    number: int | None = None
    seconds: float | None = None
    comments: list[str] = field(default_factory=list)
    glyphs: list[int] = field(default_factory=list)
    variations: list["WrittenLine"] = field(default_factory=list)


@dataclass(slots=True)
class WrittenLine:
    """The main line, or a variation."""

    moves: list[WrittenMove] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)  # before the first move

    def add_comment(self, text: str) -> None:
        if words := text.split():
            (self.moves[-1] if self.moves else self).comments.append(" ".join(words))

    def __str__(self) -> str:
        words = [*self.comments]
        for move in self.moves:
            words += [f"{move.number}."] * (move.number is not None)
            words += [move.text, *(f"${glyph}" for glyph in move.glyphs), *move.comments]
            words += map(str, move.variations)
        return f"({' '.join(words)})"


@dataclass
class Draft:
    """A game, or perhaps only the rest of the one before it: `boundaries` decides."""

    line: int  # where it begins
    headed: bool = False  # whether a header or a start comes before its moves
    apart: bool = False  # whether the format leaves no doubt that it is a game of its own
    tags: dict[str, str] = field(default_factory=dict)  # under PGN's names
    starts: list[Located] = field(default_factory=list)  # positions or names, the likeliest first
    start_notes: dict[str, str] = field(default_factory=dict)  # for the start that is taken
    diagram: list[Located] = field(default_factory=list)  # KIF's lines, until they give a start
    top_gives_handicap: bool = False
    notation: str | None = None  # where the record names it
    is_kif: bool = False
    main: WrittenLine = field(default_factory=WrittenLine)
    closings: list[Closing] = field(default_factory=list)  # of how it ended, in the order written
    notes: list[str] = field(default_factory=list)
    problem: InvalidInputError | None = None  # the first; the next game may still be readable

    @property
    def moves(self) -> list[WrittenMove]:
        return self.main.moves

    @property
    def numbers(self) -> list[int]:
        """The different numbers of its moves, in order."""
        return list(dict.fromkeys(move.number for move in self.moves if move.number is not None))

    @property
    def is_blank(self) -> bool:
        return not (self.headed or self.moves or self.closings or self.problem)

    def refuse(self, line: int, reason: object) -> None:
        self.problem = self.problem or InvalidInputError(f"line {line}: {reason}")

    def note_remark(self, text: str, line: int) -> None:
        """One stray character turns moves into a remark, so one that could be moves is noted."""
        if self.moves and not self.closings and _SQUARE.search(text):
            self.notes.append(f"On line {line}, {quote(text, 40)} is taken for a remark.")

    def add_tag(self, name: str, value: str, line: int) -> None:
        if (first := self.tags.setdefault(name, value)) != value:
            self.refuse(line, f"{name} is given as {quote(value)}, and before as {quote(first)}")


class Drafts:
    """What a reader writes to as it goes through a text. It has one `current` draft."""

    def __init__(self) -> None:
        self.current = Draft(1)
        self._done: list[Draft] = []

    def begin(self, line: int, apart: bool = False) -> Draft:
        """Comments that came before anything else stay for the game that follows them."""
        if self.current.is_blank:
            self.current.line = line
        else:
            self._done.append(self.current)
            self.current = Draft(line)
        self.current.apart |= apart
        return self.current

    def header(self, line: int) -> Draft:
        """The draft that a header on this line belongs to."""
        if self.current.moves or self.current.closings or self.current.is_blank:
            self.begin(line)
        self.current.headed = True
        return self.current

    def add_move(self, text: str, line: int, number: int | None = None) -> WrittenMove:
        """Add to the main line. After an ending, or a second number 1, it may be a new game."""
        draft = self.current
        if draft.is_blank or draft.closings or (number == 1 and len(draft.moves) > 1):
            draft = self.begin(line)
        draft.moves.append(WrittenMove(text, line, number))
        check_length(draft)
        return draft.moves[-1]

    def finished(self) -> Iterator[Draft]:
        """Those that are complete, each once."""
        done, self._done = self._done, []
        return iter(done)

    def all_left(self) -> Iterator[Draft]:
        self.begin(0)
        return self.finished()


def check_length(draft: Draft) -> None:
    if len(draft.moves) > LONGEST_GAME:
        line = draft.moves[LONGEST_GAME].line
        raise InvalidInputError(f"line {line}: a game is over {LONGEST_GAME:,} plies, the limit")


def check_depth(depth: int, line: int) -> None:
    if depth > DEEPEST_VARIATION:
        raise InvalidInputError(
            f"line {line}: variations nest over {DEEPEST_VARIATION} deep, the limit"
        )
