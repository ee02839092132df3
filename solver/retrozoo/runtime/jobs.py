"""A long computation's threads, progress and cancellation.

One progress bar for work in many parts.
"""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Self, TypeAlias, TypeVar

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


_FORMAT = "{desc}{percentage:3.0f}%|{bar}| {elapsed}, {remaining} left{postfix}"
_WITHOUT_TOTAL = "{desc}{elapsed}{postfix}"

ProgressOutput: TypeAlias = bool | Callable[[float], None]


class Progress:
    """A bar on standard error, if it is `shown` and that is a terminal. Threads may share it.

    If `shown` is a function, it hears of the fraction that is done, and there is no bar.
    """

    def __init__(self, title: str, total: float | None, shown: ProgressOutput = True) -> None:
        self._total, self._watcher = total or 1, shown if callable(shown) else None
        self._lock = threading.Lock()
        self._done: dict[Hashable, float] = {}
        self._bar: Any = None
        if shown and not self._watcher and sys.stderr.isatty():
            from tqdm import tqdm

            tqdm.set_lock(threading.RLock())  # its own lock is a semaphore that a quick exit leaks
            self._bar = tqdm(
                desc=f"{title} ",
                total=total or 1,
                bar_format=_WITHOUT_TOTAL if total is None else _FORMAT,
                leave=False,
                dynamic_ncols=True,
                miniters=0,
                smoothing=0,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            if self._bar is not None:
                self._bar.close()
            self._bar = None

    def listener(self, name: str, weight: float) -> Listener:
        """What one part, worth `weight` of the total, reports to."""
        part = object()

        def listen(fraction: float, detail: str) -> None:
            with self._lock:
                gained = max(fraction * weight - self._done.get(part, 0), 0)
                self._done[part] = self._done.get(part, 0) + gained
                if self._watcher:
                    self._watcher(min(sum(self._done.values()) / self._total, 1))
                if self._bar is not None:
                    self._bar.set_postfix_str(f"{name}: {detail}"[:34].ljust(34), refresh=False)
                    self._bar.update(min(gained, self._bar.total - self._bar.n))

        return listen
