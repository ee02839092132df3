"""One progress bar for work in many parts."""

import sys
import threading
from collections.abc import Callable, Hashable
from typing import Any, Self, TypeAlias

from retrozoo.retrograde.job import Listener

_FORMAT = "{desc}{percentage:3.0f}%|{bar}| {elapsed}, {remaining} left{postfix}"
_WITHOUT_TOTAL = "{desc}{elapsed}{postfix}"

Shown: TypeAlias = bool | Callable[[float], None]


class Progress:
    """A bar on standard error, if it is `shown` and that is a terminal. Threads may share it.

    If `shown` is a function, it hears of the fraction that is done, and there is no bar.
    """

    def __init__(self, title: str, total: float | None, shown: Shown = True) -> None:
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
