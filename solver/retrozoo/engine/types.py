"""When a search must stop.

A search's scores, which belong to the player to move. A forced result counts its plies.

How hard the engine tries.

A move that the engine has chosen, and what it knows about it.
"""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, NamedTuple

from retrozoo.core.errors import InvalidInputError, require_text, unknown_name
from retrozoo.core.position import Move
from retrozoo.core.values import DRAW, LOSS, WIN, Clock, Value, clock_fields

MAX_DEPTH = 100


class Limits:
    """Plies, positions and seconds, and an event that another thread may set."""

    def __init__(
        self,
        seconds: float | None = None,
        depth: int | None = None,
        nodes: int | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        for name, given in (("time", seconds), ("depth", depth), ("limit of nodes", nodes)):
            if not isinstance(given, Real | None):
                raise InvalidInputError(f"the {name} is {given!r:.100}; it must be a number")
        if seconds is not None and not 0 < seconds <= math.inf:
            raise InvalidInputError(f"the time is {seconds:g} seconds; it must be more than 0")
        if depth is not None and not 1 <= depth <= MAX_DEPTH:
            raise InvalidInputError(f"the depth is {depth} plies; it must be from 1 to {MAX_DEPTH}")
        if nodes is not None and nodes < 1:
            raise InvalidInputError(f"the limit is {nodes} nodes; it must be at least 1")
        self.seconds, self.nodes = seconds or math.inf, nodes or math.inf
        self.depth, self.stop = depth or MAX_DEPTH, stop or threading.Event()
        self._began = time.perf_counter()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop the clock for the length of a `with` block."""
        spent = self.elapsed
        yield
        self._began = time.perf_counter() - spent

    @contextmanager
    def cut_to(self, share: float) -> Iterator[None]:
        """Allow only a share of the time and nodes, for the length of a `with` block."""
        whole = self.seconds, self.nodes
        self.seconds, self.nodes = share * self.seconds, share * self.nodes
        yield
        self.seconds, self.nodes = whole

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._began

    def reached(self, nodes: int = 0) -> bool:
        return self.stop.is_set() or nodes >= self.nodes or self.elapsed >= self.seconds


MATE = 30_000  # a win in n plies scores MATE - n
FORCED = MATE - 1_000  # no guess comes near this
INFINITE = MATE + 1
UNKNOWN, NOT_LOADED = INFINITE + 1, INFINITE + 2  # in place of a score


def forced_value(score: int) -> Value | None:
    """The win or loss that a score stands for, if it is more than a guess."""
    if abs(score) < FORCED:
        return None
    return Value(WIN if score > 0 else LOSS, MATE - abs(score))


def score_of(value: Value) -> int:
    return 0 if value.outcome is DRAW else value.outcome.sign * (MATE - (value.plies or 0))


class Level(NamedTuple):
    depth: int | None  # plies
    nodes: int | None  # when no other limit is given
    selective: bool  # whether it follows captures and checks beyond its depth
    bold: bool  # whether it judges by the pieces and their advance alone
    noise: int  # how far off its judgement of a position can be, which varies its games
    contempt: int  # how much worse than even it must stand before it is content to draw
    uses_tables: bool


LEVELS = {
    "easy": Level(2, None, selective=False, bold=True, noise=40, contempt=120, uses_tables=False),
    "medium": Level(4, None, selective=True, bold=True, noise=15, contempt=120, uses_tables=False),
    "hard": Level(None, 10**6, selective=True, bold=False, noise=0, contempt=0, uses_tables=True),
}
HARD = LEVELS["hard"]


def level_named(name: str) -> Level:
    require_text("the level", name)
    if name not in LEVELS:
        raise unknown_name("level", name, LEVELS)
    return LEVELS[name]


@dataclass(frozen=True)
class Choice:
    """A move from `Engine.choose`, and what is known of it for the player who makes it.

    `value` is None unless a table gives it or the search has found it forced, and has plies only if
    they are exact. It takes no account of Jungle's 30-move rule: `clock` is the value under that
    rule, or None if it is unknown. `line` is the play that is expected, from `move` on, and `notes`
    are sentences for the user.

    `depth` and `nodes` come only from a search. So does `score`, unless the rule draws a table's
    value or may. A score heeds the rule: the least piece is worth about 100, and a win in n plies
    30,000 - n.
    """

    move: Move
    source: Literal["table", "search"]
    value: Value | None = None
    score: int | None = None
    depth: int | None = None
    nodes: int | None = None
    notes: tuple[str, ...] = ()
    line: tuple[Move, ...] = ()
    seconds: float = 0.0
    clock: Clock | None = None
    has_clock: bool = False  # whether the game has the 30-move rule

    def report(self) -> dict[str, Any]:
        """What `retrozoo bestmove --json` prints."""
        searched = {"score": self.score, "depth": self.depth, "nodes": self.nodes}
        return {
            "move": self.move,
            "source": self.source,
            "outcome": self.value.outcome.value if self.value else None,
            "plies": self.value.plies if self.value else None,
            **({"clock": clock_fields(self.clock)} if self.has_clock else {}),
            **(searched if self.source == "search" else {}),
            "line": list(self.line),
            "notes": list(self.notes),
        }
