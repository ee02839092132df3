"""The bytes of one dataset, straight from the file."""

from collections.abc import Callable

import numpy as np

from retrozoo.core.arrays import Bytes
from retrozoo.storage.handle import Handle


class PackedBytes:
    """Unpacks what is read, and keeps nothing. Many threads may read at once."""

    def __init__(
        self, handle: Handle, name: str, size: int, check: Callable[[Bytes], None] | None = None
    ) -> None:
        """`check` judges all the bytes, for a dataset whose chunks cannot vouch for themselves."""
        self.size = size
        self._handle, self._name, self._check = handle, name, check
        self._chunk_size = handle.chunk_size(name, size)

    def read(self, start: int, stop: int, out: Bytes | None = None) -> Bytes:
        """A fresh copy of a range of bytes, which ends where the dataset does."""
        stop, size = min(stop, self.size), self._chunk_size
        data = np.empty(max(stop - start, 0), np.uint8) if out is None else out
        with self._handle.guard():
            for first in range(start - start % size, stop if data.size else 0, size):
                chunk = self._handle.read_chunk(self._name, first, size)
                low, high = max(start, first), min(stop, first + size)
                data[low - start : high - start] = chunk[low - first : high - first]
        return data

    def vouch(self) -> None:
        """Make the check, if one is still due. Lookups do; the verifier reports for itself."""
        if check := self._check:
            check(self.read(0, self.size))
            self._check = None
