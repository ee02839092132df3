"""A long computation's threads, progress and cancellation."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Self, TypeAlias, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

Listener: TypeAlias = Callable[[float, str], None]  # the fraction done, and what is going on


class Job:
    """Runs short tasks on threads, until its `with` block ends.

    Python sees Ctrl-C only between kernels, and the compiler can swallow it, so the caller runs
    no task itself: it waits, and when interrupted it abandons the tasks under way.
    """

    def __init__(self, threads: int = 1, listener: Listener | None = None) -> None:
        self.threads = threads
        self.seconds: dict[str, float] = {}  # by phase
        self._listener = listener
        self._pool = ThreadPoolExecutor(threads, "retrozoo")
        self._phase, self._done, self._share = "", 0.0, 1.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def part(self, listener: Listener | None) -> "Job":
        """A job with progress of its own that shares these threads, and ends when this one does."""
        part = Job(self.threads, listener)
        part._pool = self._pool
        return part

    @contextmanager
    def phase(self, name: str, share: float) -> Iterator[None]:
        """Time a part of the job that is expected to take `share` of the whole."""
        self._phase, self._share = name, share
        self.report(0)
        began = time.perf_counter()
        yield
        self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - began
        self.report(1)
        self._done += share

    def report(self, fraction: float, detail: str = "") -> None:
        """Tell the listener how much of the current phase is done."""
        if self._listener:
            self._listener(min(self._done + fraction * self._share, 1), detail or self._phase)

    def run(self, task: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """The results of a task on every item, in order."""
        return [future.result() for future in [self._pool.submit(task, item) for item in items]]

    def stream(
        self,
        task: Callable[[Item], Result],
        items: Iterable[Item],
        quiet: bool = False,
        held: int | None = None,
    ) -> Iterator[Result]:
        """Like `run`, but with few results `held` at a time, and progress unless quiet."""
        waiting, started = deque(items), deque[Future[Result]]()
        for done in range(1, (total := len(waiting)) + 1):
            while waiting and len(started) < (held or 2 * self.threads + 2):
                started.append(self._pool.submit(task, waiting.popleft()))
            yield started.popleft().result()
            if not quiet:
                self.report(done / total)
