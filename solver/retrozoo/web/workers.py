"""Threads for long work, apart from those that serve lookups."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fastapi import Request

Answer = TypeVar("Answer")


class Workers:
    """So many jobs run at once, and the rest wait their turn."""

    def __init__(self, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads)

    async def run(self, request: Request, job: Callable[[threading.Event], Answer]) -> Answer:
        """Run `job(stop)`. The event is set when the client no longer waits for the answer."""
        stop = threading.Event()
        watcher = asyncio.create_task(_watch(request, stop))
        try:
            return await asyncio.wrap_future(self._pool.submit(job, stop))
        finally:
            stop.set()
            watcher.cancel()


async def _watch(request: Request, stop: threading.Event) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    stop.set()
