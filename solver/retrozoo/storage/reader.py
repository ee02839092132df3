"""Reading a table file, and naming the true cause when it cannot be read.

HDF5 is asked only for the header and for where the chunks lie. Each read then opens the file for
itself. So any number of tables can be in use without a descriptor or HDF5's half a megabyte each,
and threads and forked processes share no file offset.
"""

import errno
import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

import h5py
from isal.isal_zlib import crc32

from retrozoo.core.errors import CorruptTableError, ResourceError, RetrozooError
from retrozoo.core.types import Bytes
from retrozoo.runtime.fork import fork_safe_lock
from retrozoo.storage.cache import ByteReader, Cache, CachedBytes
from retrozoo.storage.format import (
    REACHABLE,
    VALUES,
    ChunkIndex,
    Digest,
    Statistics,
    TableKey,
    index_chunks,
    open_dataset,
    read_header,
    unpack_chunk,
)

_FRESH_SECONDS = 1.0  # how long a file is taken to be the same without a look
_WRONG_DIGEST = "its values do not match its digest"
_OUT_OF_DESCRIPTORS = (errno.EMFILE, errno.ENFILE)
_NOT_DAMAGE = (
    *(errno.EACCES, errno.EPERM, errno.ENOENT, errno.EISDIR, errno.ENOTDIR, errno.ELOOP),
    *(errno.EIO, errno.ESTALE, errno.ENOMEM, errno.ENOLCK, errno.ETIMEDOUT, errno.ENOTCONN),
)

_Stamp: TypeAlias = tuple[int, int, int]  # what changes when a file is replaced or written to

_lock = fork_safe_lock()  # HDF5 does one thing at a time in any case
_failed_digests: set[tuple[Path, _Stamp, int]] = set()  # so that a large table fails slowly once


class _Contents(NamedTuple):
    """Where the chunks lie in one state of a file."""

    stamp: _Stamp
    version: int
    chunks: dict[str, ChunkIndex]  # by dataset, in order of name
    crcs: dict[str, list[int]]  # of format 1's chunks, once the digest has vouched for them


class TableFile:
    """An open table. Many threads may read it at once, and may go on after `close`."""

    def __init__(self, path: Path, rebuild_command: str | None = None) -> None:
        self.path, self._absolute = path, path.absolute()  # the process may move to another folder
        self.datasets: dict[str, ByteReader] = {}
        self._remedy = f"; to build it again, run: {rebuild_command}" if rebuild_command else ""
        self._contents: _Contents | None = None
        self._failed, self._looked = False, time.monotonic()
        with self.guard():
            self._stamp = _stamp(path.stat())
            with _open_hdf5(self._absolute) as file:
                self._header = read_header(file)
            self.version, self.key, statistics, self.digest = self._header
            self.statistics: Statistics = json.loads(statistics)

    @property
    def values(self) -> ByteReader:
        """One code for each index."""
        return self.datasets[VALUES]

    @property
    def reachable(self) -> ByteReader:
        """One bit for each index, the lowest first."""
        return self.datasets[REACHABLE]

    def expect(self, key: TableKey, sizes: Mapping[str, int], cache: Cache | None = None) -> None:
        """Insist that this is the table for `key`, and open its datasets."""
        if self.key != key:
            held = str(self.key).encode("unicode_escape").decode()[:200]
            raise self._refusal(f"holds {held}, not {key}")
        with self.guard(), self._reopen() as (file, version):
            for name, size in sorted(sizes.items()):
                open_dataset(file, version, name, size)
                unpack = partial(self._unpack, name)
                self.datasets[name] = CachedBytes(size, unpack, cache or Cache(0))

    def read_whole(self) -> dict[str, Bytes]:
        """Every dataset, held to the digest."""
        stored = {name: dataset.read(0, dataset.size) for name, dataset in self.datasets.items()}
        if self._digest_of(stored.values()) != self.digest:
            raise self.damaged(_WRONG_DIGEST)
        return stored

    def compute_digest(self, report: Callable[[float], None] = lambda _: None) -> str:
        """The digest of what the file really holds. `report` hears of the fraction that is done."""
        with self.guard(), self._absolute.open("rb", buffering=0) as file:
            return self._survey(file, self._contents_of(file), report)[0]

    def is_stale(self) -> bool:
        """Whether the path is worth opening afresh: reading failed, or the file has changed."""
        if (now := time.monotonic()) > self._looked + _FRESH_SECONDS:
            self._looked = now
            self._failed |= self._stamp_now() != self._stamp
        return self._failed

    def close(self) -> None:
        """Forget where the chunks lie."""
        self._contents = None

    def damaged(self, cause: str, verdict: str = "is damaged") -> CorruptTableError:
        return self._refusal(f"{verdict} ({cause})")

    @contextmanager
    def guard(self) -> Iterator[None]:
        """HDF5 reports damage through nearly every built-in exception, and other trouble too."""
        try:
            yield
        except Exception as error:
            self._failed = True
            if isinstance(error, RetrozooError | MemoryError):
                raise
            if cause := _other_than_damage(error):
                raise ResourceError(f"cannot read {self.path}: {cause}") from error
            cause = re.sub(r"^[^(]*synchronously[^(]*\((.*)\)\W*$", r"\1", str(error))
            raise self.damaged(cause, "is damaged or is no retrozoo table") from error

    def _unpack(self, name: str, start: int, out: Bytes) -> Bytes:
        """Fill an array with a dataset's bytes from `start` on. Every value is read here."""
        with self.guard(), self._absolute.open("rb", buffering=0) as file:
            contents = self._contents_of(file)
            if contents.version == 1 and not contents.crcs:
                self._verify_digest_once(file, contents)
            index, stop = contents.chunks[name], start + out.size
            size = index.chunk_size
            for first in range(start - start % size, stop if out.size else 0, size):
                packed = index.read(file, first // size)
                if contents.version == 1 and crc32(packed) != contents.crcs[name][first // size]:
                    raise ValueError("a chunk fails its checksum")
                chunk = unpack_chunk(packed, size, has_checksum=contents.version > 1)
                low, high = max(start, first), min(stop, first + size)
                out[low - start : high - start] = chunk[low - first : high - first]
        return out

    def _verify_digest_once(self, file: BinaryIO, contents: _Contents) -> None:
        """Check a format-1 table's SHA-256 on first use, since its chunks have no checksum.

        The CRC-32 of each chunk as it was then will show any bit that flips later.
        """
        changed = os.fstat(file.fileno()).st_ctime_ns
        state = self._absolute, contents.stamp, changed
        is_settled = time.time() - changed / 1e9 > _FRESH_SECONDS  # so a repair changes the state
        with _lock:
            if not contents.crcs and state not in _failed_digests:
                digest, crcs = self._survey(file, contents)
                if digest == self.digest:
                    contents.crcs.update(crcs)
                elif is_settled:
                    _failed_digests.add(state)
        if not contents.crcs:
            raise self.damaged(_WRONG_DIGEST)

    def _survey(
        self, file: BinaryIO, contents: _Contents, report: Callable[[float], None] = lambda _: None
    ) -> tuple[str, dict[str, list[int]]]:
        """The digest of all the chunks, and the CRC-32 of each."""
        crcs: dict[str, list[int]] = {name: [] for name in contents.chunks}
        total = sum(len(index.places) for index in contents.chunks.values())

        def unpacked() -> Iterator[Bytes]:
            for name, index in contents.chunks.items():
                for number, first in enumerate(range(0, index.size, index.chunk_size)):
                    crcs[name].append(crc32(packed := index.read(file, number)))
                    chunk = unpack_chunk(packed, index.chunk_size, contents.version > 1)
                    yield chunk[: index.size - first]
                    if number % 64 == 0:
                        report(sum(map(len, crcs.values())) / total)
            report(1)

        return self._digest_of(unpacked()), crcs

    def _digest_of(self, blocks: Iterable[Bytes]) -> str:
        digest = Digest()
        for data in blocks:
            digest.add(data)
        return digest.finish(self.key, self._header.statistics)

    def _contents_of(self, opened: BinaryIO) -> _Contents:
        stamp = _stamp(os.fstat(opened.fileno()))
        if (contents := self._contents) and contents.stamp == stamp:
            return contents
        with self._reopen() as (file, version):
            if (contents := self._contents) and contents.stamp == stamp:  # by another thread
                return contents
            chunks = {
                name: index_chunks(open_dataset(file, version, name, dataset.size))
                for name, dataset in self.datasets.items()
            }
            if self._stamp_now() != stamp:
                raise self._replaced()
            self._contents = contents = _Contents(stamp, version, chunks, {})
        return contents

    @contextmanager
    def _reopen(self) -> Iterator[tuple[h5py.File, int]]:
        """The file and its format. It may have been built again meanwhile, in a newer one."""
        with _open_hdf5(self._absolute) as file:
            header = self._header if self._stamp_now() == self._stamp else read_header(file)
            if header.digest != self.digest:
                raise self._replaced()
            yield file, header.version

    def _stamp_now(self) -> _Stamp | None:
        try:
            return _stamp(self._absolute.stat())
        except OSError:
            return None

    def _replaced(self) -> ResourceError:
        return ResourceError(f"{self.path} was replaced while it was being read; try again")

    def _refusal(self, problem: str) -> CorruptTableError:
        self._failed = True
        return CorruptTableError(f"{self.path} {problem}{self._remedy}")


@contextmanager
def _open_hdf5(path: Path) -> Iterator[h5py.File]:
    """HDF5 opens a file twice in a process only if both times agree on locking.

    So each setting is tried in turn, in case the user's own h5py has the table open too.
    """
    with _lock:
        for locking in (None, False, "best-effort", True):
            try:
                file = h5py.File(path, "r", locking=locking)
                break
            except OSError as error:
                is_about_locks = "file locking" in str(error) or error.errno == errno.ENOLCK
                if locking is True or not is_about_locks:
                    raise
        with file:
            yield file


def _other_than_damage(error: Exception) -> str | None:
    number = error.errno if isinstance(error, OSError) else None
    if number == errno.EAGAIN:
        return "another program has it open for writing"
    if "already open for write" in str(error):
        return "another program has it open for writing, or stopped without closing it"
    if number in _OUT_OF_DESCRIPTORS:
        return "too many files are open; raise the limit with: ulimit -n 1024"
    return os.strerror(number).lower() if number in _NOT_DAMAGE else None


def _stamp(status: os.stat_result) -> _Stamp:
    return status.st_ino, status.st_size, status.st_mtime_ns
