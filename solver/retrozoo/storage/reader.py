"""Reading a table file."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from retrozoo.core.arrays import Bytes
from retrozoo.storage.cache import Cache, StoredBytes
from retrozoo.storage.datasets import PackedBytes
from retrozoo.storage.format import Digest, Statistics, TableKey
from retrozoo.storage.handle import Handle

_QUICK_TO_DIGEST = 1 << 20  # bytes, which take about a millisecond
_BLOCK_BYTES = 1 << 22
_NO_CACHE = Cache(lambda: 0)


class TableFile:
    """An open table. Many threads may read it at once, and may go on after `close`.

    Its datasets refer to the handle and not to this, so a table that is let go is freed at once.
    """

    def __init__(self, path: Path, rebuild_command: str | None = None) -> None:
        remedy = f"; to build it again, run: {rebuild_command}" if rebuild_command else ""
        self._handle = handle = Handle(path, remedy)
        self.path = path
        self.version, self.key, _, self.digest = handle.header
        self.guard, self.damaged = handle.guard, handle.damaged
        self.is_stale, self.close = handle.is_stale, handle.close
        self.datasets: dict[str, StoredBytes] = {}
        with self.guard():
            self.statistics: Statistics = json.loads(handle.header.statistics)

    def expect(self, key: TableKey, sizes: Mapping[str, int], cache: Cache = _NO_CACHE) -> None:
        """Insist that this is the table for `key`, and open its datasets."""
        if self.key != key:
            held = str(self.key).encode("unicode_escape").decode()[:200]
            raise self._handle.refusal(f"holds {held}, not {key}")
        for name, size in sorted(sizes.items()):
            # Format 1's chunks can pass their check when damaged, but its digest cannot.
            by_digest = self.version == 1 and len(sizes) == 1 and size <= _QUICK_TO_DIGEST
            check = partial(_check_digest, self._handle) if by_digest else None
            self.datasets[name] = StoredBytes(PackedBytes(self._handle, name, size, check), cache)

    def read_whole(self) -> dict[str, Bytes]:
        """Every dataset, held to the digest."""
        stored = {name: dataset.read(0, dataset.size) for name, dataset in self.datasets.items()}
        _check_digest(self._handle, *stored.values())
        return stored

    def compute_digest(self, report: Callable[[float], None] = lambda _: None) -> str:
        """The digest of what the file really holds. `report` hears of the fraction that is done."""
        blocks = [
            (dataset, start)
            for dataset in self.datasets.values()
            for start in range(0, dataset.size, _BLOCK_BYTES)
        ]

        def read() -> Iterator[Bytes]:
            for done, (dataset, start) in enumerate(blocks, 1):
                yield dataset.read(start, start + _BLOCK_BYTES)
                report(done / len(blocks))

        return _digest_of(self._handle, read())


def _digest_of(handle: Handle, blocks: Iterable[Bytes]) -> str:
    digest = Digest()
    for data in blocks:
        digest.add(data)
    return digest.finish(handle.header.key, handle.header.statistics)


def _check_digest(handle: Handle, *datasets: Bytes) -> None:
    if _digest_of(handle, datasets) != handle.header.digest:
        raise handle.damaged("its values do not match its digest")
