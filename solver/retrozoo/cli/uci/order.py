"""What a `go` command asks for."""

import math
from contextlib import suppress
from itertools import pairwise, takewhile
from typing import NamedTuple

from retrozoo.cli.uci.protocol import USI
from retrozoo.core.board import Side
from retrozoo.engine.limits import MAX_DEPTH

_CLOCKS = ("wtime", "btime", "winc", "binc", "byoyomi", "movestogo", "movetime")
_NUMBERS = (*_CLOCKS, "depth", "nodes", "mate")
_KEYWORDS = (*_NUMBERS, "infinite", "ponder", "searchmoves")
_FROM_USI = {"btime": "wtime", "binc": "winc", "wtime": "btime", "winc": "binc"}  # Black is first
_MOVES_LEFT = 30  # to share the clock among, if the time control does not say


class Order(NamedTuple):
    seconds: float | None
    depth: int | None
    nodes: int | None
    moves: list[str]  # to choose among; none for all
    mate_plies: int  # 0 unless it asks for a mate
    is_problem: bool  # USI's `go mate`, which wants a solution and no move
    is_endless: bool  # it wants its answer only after `stop` or `ponderhit`
    is_pondering: bool = False


def read_order(words: list[str], protocol: str, mover: Side, overhead: int) -> Order:
    """USI's draft counts `mate` in plies, but its programs send milliseconds or `infinite`.

    No search goes deeper than MAX_DEPTH, and no program gives so few milliseconds.
    """
    numbers = {}
    for name, number in pairwise(words):
        with suppress(ValueError, OverflowError):  # lishogi's bot sends 1000.0
            if name in _NUMBERS:
                usual = _FROM_USI.get(name, name) if protocol == USI else name
                numbers[usual] = int(min(float(number), 1e15))
    listed = words[words.index("searchmoves") + 1 :] if "searchmoves" in words else []
    moves = list(takewhile(lambda word: word not in _KEYWORDS, listed))
    mate, depth, nodes = (numbers.get(name) for name in ("mate", "depth", "nodes"))
    if protocol == USI and "mate" in words and (mate is None or mate >= MAX_DEPTH):
        return Order(mate / 1000 if mate else math.inf, None, None, moves, MAX_DEPTH, True, False)
    plies = (mate or 0) if protocol == USI else 2 * (mate or 0) - 1
    return Order(
        thinking_time(numbers, mover, overhead),
        None if depth is None else min(max(depth, 1), MAX_DEPTH),
        None if nodes is None else max(nodes, 1),
        moves,
        min(max(plies, 0), MAX_DEPTH),
        is_problem=False,
        is_endless="infinite" in words or "ponder" in words,
        is_pondering="ponder" in words,
    )


def thinking_time(numbers: dict[str, int], mover: Side, overhead: int) -> float | None:
    """The seconds for this move, from the milliseconds of a `go` command."""
    colour, allowed = "w" if mover is Side.FIRST else "b", []
    if "movetime" in numbers:
        allowed.append(float(numbers["movetime"]))
    if f"{colour}time" in numbers or "byoyomi" in numbers:
        clock, grace = max(numbers.get(f"{colour}time", 0), 0), numbers.get("byoyomi", 0)
        share = clock / max(numbers.get("movestogo") or _MOVES_LEFT, 1)
        wanted = min(share + 0.75 * numbers.get(f"{colour}inc", 0), 0.8 * clock)
        allowed.append(min(wanted + grace, clock + grace - overhead))
    return max(min(allowed), 1) / 1000 if allowed else None
