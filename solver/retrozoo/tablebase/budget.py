"""What a build may use, and how that is shared out among threads and tables."""

import math
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.games.tables import Cost
from retrozoo.retrograde import machine
from retrozoo.storage.folder import user_path

# What numba adds to a process: by being imported, by loading a solver's kernels, and by compiling.
_IMPORTING, _LOADING, _COMPILING = 70_000_000, 60_000_000, 95_000_000
_REHEARSAL = 275_000_000  # a whole process that does all three
_NUMBA_ADDRESSES = 150_000_000  # more again, for the parts of its library that are never read
_STACK_ADDRESSES = 10_000_000  # of a thread
_THREADS_A_TABLE = 2  # one hands out its tasks, and one computes its digest

_SIZE = re.compile(r"(\d{1,20}(?:\.\d*)?|\.\d+)\s*(?:([kmgt])(i?))?b?", re.IGNORECASE)


class Budget(NamedTuple):
    """A user's limits. Those left out are the machine's."""

    threads: int | None = None
    memory: int | None = None  # the peak of the whole process
    scratch: Path | None = None  # by default, the tables' folder

    @classmethod
    def of(
        cls, threads: int | None, memory: int | str | None, scratch: str | os.PathLike[str] | None
    ) -> "Budget":
        """From a caller's arguments."""
        size = None if memory is None else parse_size(memory)
        return cls(threads, size, None if scratch is None else user_path(scratch, "scratch"))


class Shares(NamedTuple):
    """How a build keeps to its budget."""

    threads: int
    at_once: int  # tables
    allowance: int  # the memory that each may use in place of scratch files
    memory: int  # the peak of the whole process
    lacking: int  # how much more memory it would take to work at all
    is_tight: bool = False  # whether memory that lies idle in the heap could break the budget
    compiles_apart: bool = False  # see `rehearsal`


def parse_size(size: str | int, noun: str = "memory") -> int:
    """Bytes from text such as "350M", "8G" or "1.5GiB". M is 1000², and Mi is 1024²."""
    if isinstance(size, int) and not isinstance(size, bool) and size > 0:
        return size
    if not (match := _SIZE.fullmatch(str(size).strip())) or not float(match[1]):
        raise InvalidInputError(
            f"the {noun} {quote(str(size))} should be a size such as 350M or 8G"
        )
    power = " kmgt".index((match[2] or " ").lower())
    return round(float(match[1]) * math.pow(1024 if match[3] else 1000, power))


def share_out(costs: Sequence[Cost], budget: Budget) -> Shares:
    """Compile in this process if all the threads then fit, or else wherever leaves more room."""
    threads = machine.thread_count(budget.threads)
    if not costs:
        return Shares(threads, 0, 0, 0, 0)
    here = _share_out(costs, budget, threads, apart=False)
    if (here.threads == threads and not here.lacking) or not machine.can_keep_machine_code():
        return here
    apart = _share_out(costs, budget, threads, apart=True)
    return min(here, apart, key=lambda shares: (shares.lacking, -shares.threads))


def _share_out(costs: Sequence[Cost], budget: Budget, threads: int, apart: bool) -> Shares:
    """As many threads as asked for and as fit, then as many tables at once, then the allowance.

    The peak is numba, the sets of the largest tables that are under way together, and each thread's
    buffers. Under `ulimit -v`, stacks and libraries count as well. What is left is shared among
    those tables, to spare their scratch files.
    """
    largest = sorted((cost.memory for cost in costs), reverse=True)
    per_thread, useful = max(cost.per_thread for cost in costs), max(cost.useful for cost in costs)
    importing = "numba" not in sys.modules
    numba = importing * _IMPORTING + _LOADING + (0 if apart else _COMPILING)
    resident, addresses = machine.resident_memory(), machine.free_addresses()
    room = machine.usable_memory()
    if budget.memory is not None:
        room = min(room, budget.memory - resident)

    def need(threads: int, at_once: int) -> int:
        return numba + sum(largest[:at_once]) + threads * per_thread

    def spare(threads: int, at_once: int) -> int:
        if addresses is None:
            return room - need(threads, at_once)
        stacks = _STACK_ADDRESSES * (threads + _THREADS_A_TABLE * at_once)
        return min(room, addresses - stacks - importing * _NUMBA_ADDRESSES) - need(threads, at_once)

    threads = next((n for n in range(threads, 1, -1) if spare(n, 1) >= 0), 1)
    at_once = next((n for n in range(min(threads, len(costs)), 1, -1) if spare(threads, n) >= 0), 1)
    left = spare(threads, at_once)
    allowance = min(max(left, 0) // at_once, useful)
    peak = need(threads, at_once) + at_once * allowance
    if apart:
        rehearsal = _REHEARSAL + (0 if addresses is None else _NUMBA_ADDRESSES)
        peak, left = max(peak, _REHEARSAL), min(left, room - rehearsal)
    is_tight = left < at_once * useful + peak // 2
    return Shares(threads, at_once, allowance, resident + peak, max(-left, 0), is_tight, apart)
