"""Text as people save it: UTF-8 or UTF-16, with or without a BOM, Shift_JIS, Windows-1252."""

import codecs
import io
import re
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.words import size

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16's, which begins it
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_JAPANESE = re.compile("[\u3000-\u30ff\uff01-\uff5e手局▲△]")
_DASHES = str.maketrans(dict.fromkeys("‐‑‒–−", "-") | {"—": "--"})


def plain(text: str) -> str:
    """Text without full-width forms, or the dashes that a word processor makes of hyphens."""
    return unicodedata.normalize("NFKC", text).translate(_DASHES)


@contextmanager
def open_input(name: str) -> Iterator[io.BufferedIOBase]:
    """A user's file, or standard input for "-"."""
    if name == "-":
        yield cast(io.BufferedIOBase, sys.stdin.buffer)
        return
    try:
        file = Path(name).open("rb")  # noqa: SIM115 - only the opening is the name's fault
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InvalidInputError(f"cannot read {quote(name, 300)}: {cause.lower()}") from None
    with file:
        yield file


def read_text(name: str, limit: int, what: str) -> str:
    """All of a file that holds `what`, which has no need for more than `limit` bytes."""
    with open_input(name) as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InvalidInputError(f"{quote(name, 300)} is over {size(limit)}, the limit for {what}")
    return decode(data, name)


def decode(data: bytes, name: str) -> str:
    return decoder_for(data, name).decode(data, final=True)


def decoder_for(head: bytes, name: str) -> io.IncrementalNewlineDecoder:
    """A decoder for the file that begins with some bytes. It ends every line with a newline."""
    decoder = codecs.getincrementaldecoder(_encoding(head))
    if re.search("[\0-\x06]", decoder("replace").decode(head[:1024])):
        raise InvalidInputError(
            f"{quote(name, 300)} is not text; unpack an archive, and save a spreadsheet as CSV"
        )
    return io.IncrementalNewlineDecoder(decoder("replace"), translate=True)


def _encoding(head: bytes) -> str:
    for bom, encoding in _BOMS:
        if head.startswith(bom):
            return encoding
    even, odd = head[:1024:2].count(0), head[1:1024:2].count(0)
    if max(even, odd) > 2 * min(even, odd) + len(head[:1024]) // 20:  # ASCII's high bytes
        return "utf-16-le" if odd > even else "utf-16-be"
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(head)
    damaged = text.count("\ufffd")
    if 4 * damaged <= len(re.findall("[^\0-\x7f]", text)):
        return "utf-8"
    return "cp932" if _JAPANESE.search(head.decode("cp932", "replace")) else "cp1252"
