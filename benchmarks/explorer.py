"""The explorer server's latency for a probe with all its moves, alone and under load."""

import random
import statistics
import subprocess
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from time import perf_counter
from urllib.parse import urlencode, urlsplit

from retrozoo import parse_position
from retrozoo.runtime.stopwatch import RETROZOO

_CLIENTS = 20
_STARTS = {"dobutsu": "dobutsu", "jungle": "7/2t4/7/1r5/7/L6/7/4E2/7 w"}


def measure(folder: Path, quick: bool) -> dict[str, float]:
    number = 100 if quick else 1000
    mixed = [fen for start in _STARTS.values() for fen in _positions(start, number // 2, seed=1)]
    figures: dict[str, float] = {}
    with _server(folder) as host:
        for title, start in _STARTS.items():
            _probe(host, [start])
            figures |= _summary(title, _probe(host, _positions(start, number, seed=0)))

        began = perf_counter()
        with ThreadPoolExecutor(_CLIENTS) as clients:
            shares = clients.map(lambda n: _probe(host, mixed[n::_CLIENTS]), range(_CLIENTS))
            times = [time for share in shares for time in share]
        figures["twenty_clients_per_s"] = len(times) / (perf_counter() - began)
        figures |= _summary("twenty_clients", times)

        with _engine_thinking(host):
            figures |= _summary("while_thinking", _probe(host, mixed))
    return figures


def _summary(label: str, seconds: list[float]) -> dict[str, float]:
    percentiles = statistics.quantiles(seconds, n=100, method="inclusive")
    return {
        f"{label}_median_ms": 1000 * percentiles[49],
        f"{label}_p99_ms": 1000 * percentiles[98],
    }


def _positions(start: str, number: int, seed: int) -> list[str]:
    """Return the FENs of unfinished positions from random games."""
    choose, position = random.Random(seed).choice, parse_position(start)
    found: list[str] = []
    while len(found) < number:
        position = position.play(choose(position.legal_moves()))
        if position.result():
            position = parse_position(start)
        else:
            found.append(position.fen())
    return found


def _probe(host: str, positions: list[str]) -> list[float]:
    """Probe positions over one connection, and return each request's seconds."""
    with closing(HTTPConnection(host)) as connection:
        return [_timed_get(connection, "probe", position=position) for position in positions]


def _timed_get(connection: HTTPConnection, route: str, **parameters: object) -> float:
    began = perf_counter()
    connection.request("GET", f"/api/{route}?{urlencode(parameters)}")
    answer = connection.getresponse()
    body = answer.read()
    if answer.status != 200:
        raise RuntimeError(f"the server refused {route}: {body.decode()}")
    return perf_counter() - began


@contextmanager
def _engine_thinking(host: str) -> Iterator[None]:
    done = threading.Event()

    def think() -> None:
        while not done.is_set():
            _timed_get(connection, "bestmove", position="jungle", time=1)

    with closing(HTTPConnection(host)) as connection, ThreadPoolExecutor(1) as thinker:
        _timed_get(connection, "bestmove", position="jungle", time=0.01)  # JIT warm-up
        thinking = thinker.submit(think)
        try:
            yield
        finally:
            done.set()
        thinking.result()


@contextmanager
def _server(folder: Path) -> Iterator[str]:
    command = [*RETROZOO, "serve", "--port", "0", "--tables", str(folder)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=subprocess.STDOUT, text=True) as process:
        try:
            assert process.stdout is not None
            if not (line := process.stdout.readline().strip()).startswith("http://"):
                raise RuntimeError(f"the server did not start: {line}")
            yield urlsplit(line).netloc
        finally:
            process.kill()
