"""Writing the files that a user names. Each is what its name says, and is whole or absent."""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.position import Position
from retrozoo.storage.atomic import file_to_replace, output_file

# Formats of data and of games that Python's own list lacks, or has only in some versions.
_FORMATS = """
    7z arrow avro bod br bz2 csa db docx duckdb epd feather fen gz hdf hdf5 ipc jkf joblib jsonl
    ki2 ki2u kif kifu lz4 mat md ndjson npy npz ods odt orc parquet pgn pickle pkl pq psn pt rar rds
    safetensors sfen sgf sql sqlite sqlite3 svgz tfrecord tgz toml usi webp xlsb xlsm xlsx xz yaml
    yml zarr zst
""".split()  # noqa: SIM905 - a list would take a line for each
_PLAIN = ("text/plain", "application/octet-stream")


@contextmanager
def saving(path: object) -> Iterator[None]:
    """A context in which the system's errors are about a file that the user has named."""
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise InvalidInputError(f"cannot write {quote(str(path), 300)}: {cause}") from None


def save(path: str, data: bytes) -> None:
    """Write a file that the user has named, where - is standard output."""
    if path == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        return
    with saving(path), output_file(Path(path)) as file:
        file.write(data)


def save_svg(path: str | None, position: Position) -> None:
    """Obey --svg."""
    if path is not None:
        format_in_name(path, ["svg"])
        with saving(path), output_file(Path(path)) as file:
            file.write(position.svg().encode())


def format_in_name(path: str | os.PathLike[str], offered: Collection[str]) -> str | None:
    """Which of the `offered` suffixes, such as "csv", a name has. Another format's is refused.

    A name that promises no format, such as out.txt or /dev/stdout, gives None.
    """
    suffix = Path(path).suffix[1:].lower()
    if suffix in offered:
        return suffix
    if suffix in _FORMATS or _is_registered(suffix):
        *others, last = (f".{each}" for each in offered)
        choices = f"{', '.join(others)} or {last}" if others else last
        raise InvalidInputError(
            f"cannot write {quote(str(path), 300)}: its name promises another format; "
            f"end it in {choices}"
        )
    return None


def check_output(path: str | None, offered: Collection[str], has_json: bool) -> str | None:
    """`format_in_name` for an --output. What could not be saved is refused before any work."""
    if path is None:
        return None
    if path == "-" and has_json:
        raise InvalidInputError("--output - and --json both want standard output; keep one")
    if path != "-":
        with saving(path):
            file_to_replace(Path(path))
    return format_in_name(path, offered)


def _is_registered(suffix: str) -> bool:
    from mimetypes import MimeTypes

    return MimeTypes().types_map[True].get(f".{suffix}", _PLAIN[0]) not in _PLAIN
