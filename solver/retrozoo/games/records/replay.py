"""Playing a draft out under the rules, from whichever start it fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from retrozoo.core.board import Side
from retrozoo.core.errors import InvalidInputError, at_place, unknown_name
from retrozoo.core.history import History, advance
from retrozoo.core.move import Move
from retrozoo.core.position import Position, game_of
from retrozoo.core.rule_sets import STANDARD
from retrozoo.games.parse import game_named, parse_position, with_rules
from retrozoo.games.records.draft import RESULTS, Draft
from retrozoo.games.registry import GAME_NAMES
from retrozoo.notation.move_list import MoveList

_NO_VARIANT = ("", "?", "standard", "from position")


class Defaults(NamedTuple):
    """What a user says of the games in a record."""

    rules: str = STANDARD  # other rules than these prevail over a Rules tag
    without: Sequence[str] = ()
    notation: str | None = None
    start: str | None = None  # a position or a game's name, for the games that give neither


@dataclass(frozen=True)
class Record:
    """A game whose moves are all legal."""

    history: History
    result: str  # as PGN writes it
    tags: Mapping[str, str]
    comments: Mapping[int, list[str]]  # by the plies before them

    @property
    def start(self) -> Position:
        return self.history.start

    @property
    def moves(self) -> list[Move]:
        """The main line."""
        return self.history.moves


def replay(draft: Draft, defaults: Defaults) -> Record:
    """Where a record does not name its game, it is the first in which all its moves are legal."""
    if draft.problem:
        raise draft.problem
    failures: list[tuple[int, InvalidInputError]] = []  # each with how far it got
    for text in _possible_starts(draft, defaults):
        try:
            starts = _set_up(text, draft, defaults)
        except InvalidInputError as error:
            failures.append((0, at_place(error, f"line {(draft.position or draft).line}")))
            continue
        for start in starts:
            history, moves = History(start), MoveList()
            try:
                for move in draft.moves:
                    advance(history, *moves.read(history.position, move.text))
            except InvalidInputError as error:
                ply = len(history.moves) + 1
                failures.append((ply, at_place(error, f"line {move.line}, ply {ply}")))
            else:
                return Record(history, _result(draft, history), draft.tags, draft.comments)
    raise max(failures, key=lambda failure: failure[0])[1]


def _variant(draft: Draft) -> str | None:
    variant = draft.tags.get("Variant", "")
    if not (game := game_named(variant)) and variant.lower() not in _NO_VARIANT:
        raise at_place(unknown_name("variant", variant, GAME_NAMES), f"line {draft.line}")
    return game


def _possible_starts(draft: Draft, defaults: Defaults) -> Sequence[str]:
    game = _variant(draft)
    given = draft.position.text if draft.position else defaults.start or game
    return [given] if given else GAME_NAMES


def _set_up(text: str, draft: Draft, defaults: Defaults) -> list[Position]:
    """What a position or a game's name stands for in a draft, the likeliest first."""
    tagged = draft.tags.get("Handicap", "").lower().replace(",", " ").split()
    without = (defaults.without or tagged) if game_named(text) else ()
    start = parse_position(text, without=without, notation=defaults.notation)
    if _variant(draft) not in (None, start.game):
        raise InvalidInputError(
            f"the variant is {_variant(draft)}, but the position is one of {game_of(start).title}"
        )
    if (start := with_rules(start, defaults.rules)).rules == STANDARD:
        start = with_rules(start, draft.tags.get("Rules") or STANDARD)
    return [start.swapped(), start] if without and draft.top_gives_handicap else [start]


def _result(draft: Draft, history: History) -> str:
    winner: Side | None
    if ending := history.ending():
        winner = ending.winner
    elif draft.resigned is None or draft.result != "*":
        return draft.result
    else:
        winner = history.position.to_move.opponent if draft.resigned else history.position.to_move
    return RESULTS[winner]
