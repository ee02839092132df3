"""Text in and out: formatting numbers, decoding users' files, and lazily compiled regexes."""

import codecs
import io
import re
import sys
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from retrozoo.core.errors import InvalidInputError, quote


def format_count(number: int, noun: str) -> str:
    """Return a count with its noun, such as "1 ply" or "2,352 positions"."""
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def format_size(number: float) -> str:
    """Format a number of bytes in decimal units."""
    for unit in ("bytes", "kB", "MB", "GB"):
        if number < 999.5:
            return f"{number:.3g} {unit}"
        number /= 1000
    return f"{number:,.1f} TB"


def format_duration(seconds: float) -> str:
    """Format a duration in seconds, minutes, hours or days."""
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.1f} {unit}"
    return f"{seconds:.1f} s"


_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
_NARROW_ENCODINGS = ["utf_8", "cp932", "euc_jp", "gb2312", "cp950", "cp1252"]
_DISPLAY_NAMES = {"cp932": "cp932 (Shift_JIS)", "cp950": "cp950 (Big5)"}
_ESCAPE_CODECS = ("punycode", "raw-unicode-escape", "unicode-escape")
_ADVICE = "save it as UTF-8, or name its encoding with --encoding"
_MAX_PENDING_BYTES = 1 << 20  # held back while waiting for a line to end
_MAGIC_NUMBERS = {  # of files that users mistake for text
    b"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|....ftyp(?:hei|avif)|<svg": "a picture",
    b"PK\x03\x04|\x1f\x8b": "an archive or a workbook; unpack it, or save a spreadsheet as CSV",
    b"%PDF-": "a PDF document",
    b"\x89HDF": "a table; name its folder with --tables",
}
_BINARY = "[\x01-\x06]|\0\0"  # not a single NUL, which a database may leave after a name
_DASHES = str.maketrans(dict.fromkeys("‐‑‒–−", "-") | {"—": "--"})


def normalize_text(text: str) -> str:
    """Replace full-width characters, and the dashes that word processors make of hyphens."""
    return unicodedata.normalize("NFKC", text).translate(_DASHES)


@contextmanager
def open_input(name: str) -> Iterator[io.BufferedIOBase]:
    """Open a user's file for binary reading. "-" is standard input."""
    if name == "-":
        yield cast(io.BufferedIOBase, sys.stdin.buffer)
        return
    try:
        file = Path(name).open("rb")  # noqa: SIM115 - only errors in opening are caught
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InvalidInputError(f"cannot read {quote(name, 300)}: {cause.lower()}") from None
    with file:
        yield file


def read_text(name: str, limit: int, what: str, encoding: str | None = None) -> str:
    """Read and decode a file of at most `limit` bytes. `what` names its contents in errors."""
    with open_input(name) as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InvalidInputError(
            f"{quote(name, 300)} is over {format_size(limit)}, the limit for {what}"
        )
    return decode(data, quote(name, 300), encoding)


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    return Decoder(name, encoding).decode(data)


def _checked_encoding(name: str) -> str:
    """Return `name` if it is a text encoding. Reject other codecs, such as base64."""
    with suppress(LookupError, TypeError, ValueError):
        b"text".decode(name, "replace")
        if codecs.lookup(name).name not in _ESCAPE_CODECS:
            return name
    raise InvalidInputError(
        f"{quote(str(name))} is no text encoding; "
        "give one such as utf-8, cp932, euc-jp, gbk, big5 or cp1252"
    )


def _log(warning: str) -> None:
    import logging

    logging.getLogger("retrozoo").warning(warning)


class Decoder:
    """Decodes a file, whole or block by block, and converts all line endings to newlines.

    ASCII says nothing about the encoding, so detection waits for the first block with another byte
    in it, however late that comes. A warning is logged if the text may be garbled. Messages call
    the text `name`.
    """

    def __init__(
        self, name: str, encoding: str | None = None, warn: Callable[[str], None] = _log
    ) -> None:
        self._name, self._warn = name, warn
        self._encoding = None if encoding is None else _checked_encoding(encoding)
        self._codec: codecs.IncrementalDecoder | None = None
        self._newlines = io.IncrementalNewlineDecoder(None, translate=True)
        self._pending, self._is_at_start, self._has_bad_bytes = b"", True, False

    def decode(self, data: bytes, final: bool = True) -> str:
        """Decode the next block. The first must have four bytes for a BOM, unless it is final."""
        data, self._pending = self._pending + data, b""
        if self._is_at_start:
            self._inspect_start(data)
        if not self._encoding and not data.isascii():
            lines = [line for line in data.splitlines(keepends=True) if not line.isascii()]
            complete = [line for line in lines if line.endswith((b"\n", b"\r"))]
            if not (complete or final or len(data) > _MAX_PENDING_BYTES):  # may end mid-character
                self._pending = data
                return ""
            self._encoding = self._detect(b"".join(complete or lines), _NARROW_ENCODINGS)
        text = self._convert(data, final)
        if self._is_at_start:
            self._is_at_start, text = False, text.removeprefix("\ufeff")
            if re.search(_BINARY, text[:1024]):
                raise self._not_text_error()
        if "\ufffd" in text and not self._has_bad_bytes:
            self._has_bad_bytes = True
            self._warn(
                f"{self._name} has characters that cannot be read as {self._encoding}; {_ADVICE}."
            )
        return self._newlines.decode(text, final)

    def _inspect_start(self, data: bytes) -> None:
        """Reject binary files, and detect UTF-16 and UTF-32 by their BOM or their zero bytes."""
        for signature, what in _MAGIC_NUMBERS.items():
            if re.match(signature, data, re.DOTALL):
                raise InvalidInputError(f"{self._name} is not text; it seems to be {what}")
        if self._encoding:
            return
        head = data[:1024]
        if head[:2] in (codecs.BOM_LE, codecs.BOM_BE) or head.count(0) > len(head) // 20:
            self._encoding = self._detect(data[: len(data) // 2 * 2], _WIDE_ENCODINGS)
        elif re.search(_BINARY.encode(), head):
            raise self._not_text_error()

    def _detect(self, sample: bytes, encodings: list[str]) -> str:
        """Ask charset-normalizer for the encoding, and warn if others fit about as well."""
        from charset_normalizer import from_bytes

        # Its default threshold is for prose, and would reject moves and positions as noise.
        matches = from_bytes(sample, cp_isolation=encodings, threshold=9)
        # Prefer UTF-8, which is rarely valid by chance. Do not take ½-½ for half-width kana.
        plausible = [m for m in matches if m.multi_byte_usage or m.encoding == "cp1252"]
        best = min(plausible, key=lambda m: (m.encoding != "utf_8", m), default=None)
        if best is None:
            raise self._not_text_error()
        is_sure = best.encoding.startswith("utf") or (best.coherence and best.multi_byte_usage)
        close = [m.encoding for m in matches if m is not best and m.chaos <= best.chaos + 0.02]
        if not is_sure and (close or best.chaos > 0.2):
            chosen, *others = (_DISPLAY_NAMES.get(name, name) for name in (best.encoding, *close))
            self._warn(
                f"{self._name} is read as {chosen}, but could be in "
                f"{' or '.join(others) or 'another encoding'}. If its text is garbled, {_ADVICE}."
            )
        return best.encoding

    def _convert(self, data: bytes, final: bool) -> str:
        if not self._encoding:
            return data.decode("ascii")
        self._codec = self._codec or codecs.getincrementaldecoder(self._encoding)("replace")
        try:
            return self._codec.decode(data, final)
        except UnicodeError as error:  # UTF-16 without its byte order mark
            raise InvalidInputError(
                f"{self._name} is not in the encoding {self._encoding}: {error}"
            ) from None

    def _not_text_error(self) -> InvalidInputError:
        return InvalidInputError(
            f"{self._name} is not text in a known encoding; unpack an archive, "
            "save a spreadsheet as CSV, or name the encoding with --encoding"
        )


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self._source = pattern, flags

    def __getattr__(self, name: str) -> Any:
        """Fetch an attribute of the compiled pattern, and cache it on this object."""
        setattr(self, name, found := getattr(re.compile(*self._source), name))
        return found


def lazy_regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, but compile on first use.

    A probe imports every notation and uses one. Compiling all their patterns would take a quarter
    of its import time.
    """
    return cast("re.Pattern[str]", _LazyPattern(pattern, flags))
