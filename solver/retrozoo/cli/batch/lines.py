"""The numbered lines of a file or a pipe, in bounded memory.

A thread reads ahead, so that all that has arrived can be taken at once without waiting for more.
A big file then comes in big blocks, and a program that writes one line gets its answer at once.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from queue import Queue
from typing import TypeAlias

from retrozoo.core.errors import InvalidInputError
from retrozoo.core.text_files import Decoder, open_input

LONGEST_LINE = 100_000  # characters; a longer one may be cut short, but stays longer than this

Line: TypeAlias = tuple[int, str]

_READ_BYTES, _BLOCK_BYTES, _READS_AHEAD = 1 << 17, 1 << 21, 32


class Lines(Iterator[Line]):
    """`before_waiting` is called whenever the lines that have arrived are used up."""

    def __init__(
        self, name: str, before_waiting: Callable[[], None], encoding: str | None = None
    ) -> None:
        self._name, self._before_waiting = name, before_waiting
        self._reads: Queue[bytes | Exception] = Queue(_READS_AHEAD)
        self._decoder = Decoder(name, encoding)
        self._ready: deque[Line] = deque()
        self._unfinished, self._count, self._ended = "", 0, False
        threading.Thread(target=self._read_ahead, daemon=True).start()

    def __next__(self) -> Line:
        while not self._ready:
            if self._ended:
                raise StopIteration
            self._before_waiting()
            self._refill()
        return self._ready.popleft()

    def put_back(self, lines: Sequence[Line]) -> None:
        self._ready.extendleft(reversed(lines))

    def _read_ahead(self) -> None:
        try:
            with open_input(self._name) as file:
                while data := file.read1(_READ_BYTES):
                    self._reads.put(data)
            self._reads.put(b"")
        except (InvalidInputError, OSError, ValueError) as error:
            self._reads.put(error)

    def _refill(self) -> None:
        data, least = bytearray(), 1 if self._count or self._unfinished else 4  # enough for any BOM
        while not self._ended and len(data) < (least if self._reads.empty() else _BLOCK_BYTES):
            if isinstance(read := self._reads.get(), Exception):
                raise read
            data += read
            self._ended = not read
        lines = (self._unfinished + self._decoder.decode(bytes(data), self._ended)).split("\n")
        self._unfinished = "" if self._ended else lines.pop()[: LONGEST_LINE + 1]
        self._ready.extend(enumerate(lines, self._count + 1))
        self._count += len(lines)
