"""When a search must stop."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real

from retrozoo.core.errors import InvalidInputError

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
