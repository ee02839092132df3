"""Reading and writing files that have no buffer, so that a failure shows where it happens."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path

from retrozoo.core.errors import ResourceError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """A context in which a failure of the system is reported as a failure to write `path`."""
    try:
        yield
    except OSError as error:
        raise ResourceError(f"cannot write to {path}: {error.strerror or error}") from error


def write_all(file: FileIO, data: bytes | bytearray | memoryview) -> None:
    """One write may take only some of the bytes, and the next then says why."""
    rest = memoryview(data).cast("B") if len(data) else memoryview(b"")
    while rest:
        rest = rest[file.write(rest) :]


def read_all(file: FileIO, offset: int, room: memoryview) -> None:
    """Fill `room` with the bytes from an offset."""
    file.seek(offset)
    rest = room.cast("B") if room.nbytes else room
    while rest.nbytes:
        if not (size := file.readinto(rest)):
            raise ResourceError("a scratch file was cut short while in use; run the command again")
        rest = rest[size:]
