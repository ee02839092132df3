"""A long computation's threads, progress and cancellation."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Self, TypeAlias, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

Listener: TypeAlias = Callable[[float, str], None]  # the fraction done, and what is going on


class CancelledError(Exception):
    """Unwinds a job that was told to stop."""


class Job:
    """Runs short tasks on threads.

    Python sees Ctrl-C only between kernels, and the compiler can swallow it, so the main thread
    runs no task itself: it waits, and when interrupted it abandons the tasks under way.
    """

    def __init__(
        self,
        threads: int = 1,
        listener: Listener | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        self.threads = threads
        self.seconds: dict[str, float] = {}  # by phase
        self._listener = listener
        self._stop = stop or threading.Event()
        self._pool = ThreadPoolExecutor(threads, "retrozoo")
        self._phase, self._done, self._share = "", 0.0, 1.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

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
        items = list(items)
        return list(self._results(task, items, len(items)))

    def stream(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Like `run`, but with few results held at a time, and with progress reported."""
        items = list(items)
        for done, result in enumerate(self._results(task, items, 2 * self.threads + 2), 1):
            yield result
            self.report(done / len(items))

    def _results(
        self, task: Callable[[Item], Result], items: list[Item], ahead: int
    ) -> Iterator[Result]:
        def checked(item: Item) -> Result:
            if self._stop.is_set():
                raise CancelledError
            return task(item)

        if self.threads == 1 and threading.current_thread() is not threading.main_thread():
            yield from map(checked, items)
            return
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(self._pool.submit(checked, item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
