"""Raw games: what the parsers make of a record's text before any move is checked by the rules.

Many records do not mark where one game ends and the next begins. So the parsers cut the text
wherever a game might begin: at a header, after a termination marker, and at a move numbered 1. A
typo can look like any of these, and a wrong cut would silently shorten a game. `split_games`
therefore keeps a doubtful cut only if the pieces are not one legal game, and the piece after the
cut is a legal game by itself. Move numbers are checked too, since they reveal lost lines.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple, Self

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.text import format_count
from retrozoo.formats.record import MoveTree, Record
from retrozoo.formats.termination import Marker

MAX_RECORD_BYTES = 10_000_000  # bytes of a file, or characters of a text
MAX_GAME_PLIES = 10_000
MAX_VARIATION_DEPTH = 100

_SQUARE = re.compile(r"[a-i][1-9]|[1-9][a-i]|\d[一二三四五六七八九]|\(\d\d\)")


class Located(NamedTuple):
    """Some text with the number of its first line."""

    text: str
    line: int


class RawMove(NamedTuple):
    text: str
    line: int
    number: int | None = None  # the move number written before it


class RawLine(MoveTree[RawMove, "RawLine"]):
    """The main line or a variation, with its moves still as text."""

    def add_comment(self, text: str) -> None:
        if words := text.split():
            self.add_comments([" ".join(words)])

    def extend(self, other: Self, start: int = 0, stop: int | None = None) -> Self:
        """Append `other.moves[start:stop]` with their annotations, and return this line."""
        for ply, move in enumerate(other.moves[start:stop], start + 1):
            comments, glyphs = other.comments.get(ply, ()), other.glyphs.get(ply, ())
            variations = other.variations.get(ply, ())
            self.append(move, comments, glyphs, variations, other.seconds.get(ply))
        return self

    def __str__(self) -> str:
        words = [*self.comments.get(0, ())]
        for ply, move in enumerate(self.moves, 1):
            words += [move.text] if move.number is None else [f"{move.number}.", move.text]
            words += (f"${glyph}" for glyph in self.glyphs.get(ply, ()))
            words += [*self.comments.get(ply, ()), *map(str, self.variations.get(ply, ()))]
        return f"({' '.join(words)})"


@dataclass
class RawGame:
    """The text between two cuts: a game, or perhaps only the rest of the previous one."""

    line: int  # the number of its first line
    has_header: bool = False  # whether a header or a start position precedes its moves
    is_separate: bool = False  # whether the format says for certain that a new game begins here
    tags: dict[str, str] = field(default_factory=dict)  # under PGN's names
    starts: list[Located] = field(default_factory=list)  # positions or names, the likeliest first
    start_notes: dict[str, str] = field(default_factory=dict)  # to add if that start is used
    diagram: list[Located] = field(default_factory=list)  # the lines of a KIF board diagram
    top_gives_handicap: bool = False  # as in KIF; our handicap giver sits at the bottom
    notation: str | None = None  # if the record names it
    is_kif: bool = False
    main: RawLine = field(default_factory=RawLine)
    markers: list[Marker] = field(default_factory=list)  # termination markers, as written
    notes: list[str] = field(default_factory=list)
    error: InvalidInputError | None = None  # the first one; later games may still be readable

    @property
    def moves(self) -> list[RawMove]:
        return self.main.moves

    @property
    def numbers(self) -> list[int]:
        """The distinct move numbers, in order of appearance."""
        return list(dict.fromkeys(move.number for move in self.moves if move.number is not None))

    @property
    def is_empty(self) -> bool:
        return not (self.has_header or self.moves or self.markers or self.error)

    def fail(self, line: int, reason: object) -> None:
        self.error = self.error or InvalidInputError(f"line {line}: {reason}")

    def note_skipped(self, text: str, line: int) -> None:
        """Warn if a skipped remark contains a square: one stray # turns moves into a remark."""
        if self.moves and not self.markers and _SQUARE.search(text):
            self.notes.append(f"On line {line}, {quote(text, 40)} is taken for a remark.")

    def add_tag(self, name: str, value: str, line: int) -> None:
        if (first := self.tags.setdefault(name, value)) != value:
            self.fail(line, f"{name} is given as {quote(value)}, and before as {quote(first)}")


class GameBuilder:
    """Collects raw games as a parser goes through a text. The parser adds to `current`."""

    def __init__(self) -> None:
        self.current = RawGame(1)
        self._done: list[RawGame] = []

    def begin(self, line: int, is_separate: bool = False) -> RawGame:
        """Cut before this line. Comments that precede everything else stay with the next game."""
        if self.current.is_empty:
            self.current.line = line
        else:
            self._done.append(self.current)
            self.current = RawGame(line)
        self.current.is_separate |= is_separate
        return self.current

    def header(self, line: int) -> RawGame:
        """Return the game that a header on this line belongs to, which is a new one after moves."""
        if self.current.moves or self.current.markers or self.current.is_empty:
            self.begin(line)
        self.current.has_header = True
        return self.current

    def add_move(self, text: str, line: int, number: int | None = None) -> None:
        """Add a move to the main line, cutting first after a marker or at a second move 1."""
        raw = self.current
        if raw.is_empty or raw.markers or (number == 1 and len(raw.moves) > 1):
            raw = self.begin(line)
        raw.moves.append(RawMove(text, line, number))
        check_length(raw)

    def take_finished(self) -> Iterator[RawGame]:
        """Return the games that were completed since the last call."""
        done, self._done = self._done, []
        return iter(done)

    def finish(self) -> Iterator[RawGame]:
        """Complete the current game at the end of the text, and return those not yet taken."""
        self.begin(0)
        return self.take_finished()


def check_length(raw: RawGame) -> None:
    if len(raw.moves) > MAX_GAME_PLIES:
        line = raw.moves[MAX_GAME_PLIES].line
        raise InvalidInputError(f"line {line}: a game is over {MAX_GAME_PLIES:,} plies, the limit")


def check_depth(depth: int, line: int) -> None:
    if depth > MAX_VARIATION_DEPTH:
        raise InvalidInputError(
            f"line {line}: variations nest over {MAX_VARIATION_DEPTH} deep, the limit"
        )


def check_move_numbers(raw: RawGame, from_usual_start: bool) -> list[str]:
    """Return notes on wrong move numbers. Raise an error if they end too high: moves are missing.

    Records number either plies or pairs of plies, and a pair may begin with the second player. The
    scheme that fits best is assumed. A game from a set-up position may begin at any number.
    """
    # For each numbered move: the plies before it, its number, and its line.
    numbered = [(n, m.number, m.line) for n, m in enumerate(raw.moves) if m.number is not None]
    schemes: list[Callable[[int], int]] = [lambda plies: plies // 2, lambda plies: (plies + 1) // 2]
    if raw.is_kif or len(numbered) == len(raw.moves):
        schemes = [lambda plies: plies, *([] if raw.is_kif else schemes)]
    numbered += [(len(raw.moves), m.number, m.line) for m in raw.markers[:1] if m.number]
    if not numbered:
        return _check_ply_count(raw, 1)
    first_plies, first_number, _ = numbered[0]

    def mismatches(scheme: Callable[[int], int]) -> list[tuple[int, int]]:
        """Return the index in `numbered` and the expected number of each wrong entry."""
        base = 1 if from_usual_start else first_number - scheme(first_plies)
        expected = (base + scheme(plies) for plies, _, _ in numbered)
        return [(i, number) for i, number in enumerate(expected) if number != numbered[i][1]]

    if not (wrong := min(map(mismatches, schemes), key=len)):
        return _check_ply_count(raw, first_number)
    (first, expected), (last, last_expected) = wrong[0], wrong[-1]
    _, number, line = numbered[first]
    problem = f"a move is numbered {number} where {expected} is due"
    if last == len(numbered) - 1 and numbered[last][1] > last_expected:
        raise InvalidInputError(f"line {line}: {problem}; are moves missing?")
    return [f"On line {line}, {problem}."]


def _check_ply_count(raw: RawGame, first_number: int) -> list[str]:
    """Return notes if the PlyCount tag or a summary line disagrees with the number of moves."""
    plies, tag = len(raw.moves), raw.tags.get("PlyCount", "").strip()
    wrong = [("The PlyCount tag", tag)] if tag.isdigit() and tag != str(plies) else []
    for marker in raw.markers:
        if marker.plies not in (None, plies, plies + first_number - 1):
            wrong.append((f"Line {marker.line}", marker.words))
    moves = format_count(plies, "move")
    return [f"{where} says {quote(text, 40)}, but the record has {moves}." for where, text in wrong]


ParsedGame = tuple[int, Record | InvalidInputError]  # with the number of its first line
Replay = Callable[[RawGame], Record | InvalidInputError]


def split_games(raw_games: Iterable[RawGame], replay: Replay) -> Iterator[ParsedGame]:
    """Replay the raw games, deciding which of the cuts between them separate real games."""
    parts: list[RawGame] = []
    has_header = False
    for raw in raw_games:
        if parts and _is_new_game(raw, parts[-1], has_header):
            _note_restart(parts[-1], raw)
            yield from _resolve_cuts(parts, replay)
            parts, has_header = [], False
        parts.append(raw)
        has_header |= raw.has_header
    if parts:
        yield from _resolve_cuts(parts, replay)


def _is_new_game(raw: RawGame, before: RawGame, has_header: bool) -> bool:
    """Return whether a new game certainly begins with `raw`, even if its moves are illegal.

    A typo can produce one sign, so two are needed: a header and a start, two tags, a termination
    marker and then a first move, or a header and a move numbered 1. If the game so far has no
    header (`has_header`), the move numbers 1 and 2 are enough.
    """
    numbers = raw.numbers
    if raw.is_separate or (raw.has_header and raw.starts):
        return True
    if not raw.moves:
        return len(raw.tags) > 1 or bool(raw.tags.keys() & before.tags and before.markers)
    if before.markers:
        return numbers[0] == 1 if numbers else raw.line > before.markers[-1].line
    return numbers[:1] == [1] if raw.has_header else numbers[:2] == [1, 2] and not has_header


def _note_restart(before: RawGame, raw: RawGame) -> None:
    if not (before.markers or raw.has_header or raw.is_separate):
        before.notes.append(f"The game stops with no result, and line {raw.line} begins another.")


def _resolve_cuts(parts: list[RawGame], replay: Replay) -> Iterator[ParsedGame]:
    """Replay parts with doubtful cuts as one game, or failing that, cut before each legal game."""
    whole = replay(joined := _join(parts))
    if isinstance(whole, Record):
        yield joined.line, whole
        return
    groups = [parts[:1]]
    for before, part in pairwise(parts):
        may_begin = before.markers or part.has_header or not groups[-1][0].has_header
        if may_begin and part.moves and isinstance(replay(part), Record):
            _note_restart(before, part)
            groups.append([])
        groups[-1].append(part)
    if len(groups) > 1:
        yield from ((group[0].line, replay(_join(group))) for group in groups)
    else:
        yield from _split_bare_moves(joined, replay) or [(joined.line, whole)]


def _join(parts: list[RawGame]) -> RawGame:
    """Join parts into one game. It has an error if moves follow a marker or a later header."""
    first, *rest = parts
    if not rest:
        return first
    main = RawLine()  # a copy, since the parts may still be replayed separately
    main.add_comments(first.main.comments.get(0, ()))
    whole = replace(
        first,
        main=main.extend(first.main),
        tags=dict(first.tags),
        markers=list(first.markers),
        notes=list(first.notes),
    )
    for part in rest:
        if part.moves and whole.markers:
            move, marker = quote(part.moves[0].text, 40), quote(whole.markers[0].words, 40)
            whole.fail(part.line, f"{move} comes after the ending {marker}, and begins no game")
        elif part.moves and part.has_header:
            whole.fail(part.line, "a header stands among the moves, and begins no game")
        for name, value in part.tags.items():
            whole.add_tag(name, value, part.line)
        if main.moves:
            main.add_comments(part.main.comments.get(0, ()))
        main.extend(part.main)
        whole.markers += part.markers
        whole.notes += part.notes
        whole.error = whole.error or part.error
        check_length(whole)
    return whole


def _split_bare_moves(raw: RawGame, replay: Replay) -> list[ParsedGame]:
    """Try to read bare moves as one game per paragraph, or else one game per line.

    A split is accepted only if every part is a legal game of at least two moves. If neither is
    accepted, the list is empty.
    """
    if raw.has_header or raw.numbers or raw.error:
        return []
    lines = [move.line for move in raw.moves]
    for unit, gap in (("paragraph", 2), ("line", 1)):
        cuts = [ply for ply in range(1, len(lines)) if lines[ply] - lines[ply - 1] >= gap]
        spans = list(pairwise([0, *cuts, len(lines)]))
        if not cuts or any(stop - start < 2 for start, stop in spans):
            continue
        note = f"The moves are not one game, so each {unit} is read as one."
        parts = [RawGame(lines[start], notes=[note]) for start, _ in spans]
        parts[0].main.add_comments(raw.main.comments.get(0, ()))
        parts[0].notes += raw.notes
        parts[-1].markers = raw.markers
        found: list[ParsedGame] = []
        for part, span in zip(parts, spans, strict=True):
            part.main.extend(raw.main, *span)
            if not isinstance(record := replay(part), Record):
                break
            found.append((part.line, record))
        else:
            return found
    return []
