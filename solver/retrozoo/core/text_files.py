"""Text as people save it: UTF-8 or UTF-16, with or without a BOM, Shift_JIS, Windows-1252."""

import codecs
import io
import re
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.words import size

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16's, which begins it
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_NO_TEXT = {  # by how such a file begins
    b"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|....ftyp(?:hei|avif)|<svg": "a picture",
    b"%PDF-": "a PDF document",
    b"\x89HDF": "a table; name its folder with --tables",
}
_BEYOND_ASCII = re.compile("[^\0-\x7f]+")
_SAMPLE = 1 << 17  # bytes that an encoding is told from
_FIRST_RARE_ROW = 0x99  # Shift_JIS has signs, kana and the everyday kanji before this lead byte
_DASHES = str.maketrans(dict.fromkeys("‐‑‒–−", "-") | {"—": "--"})


def normalized(text: str) -> str:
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


def read_text(name: str, limit: int, what: str, encoding: str | None = None) -> str:
    """All of a file that holds `what`, which has no need for more than `limit` bytes."""
    with open_input(name) as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InvalidInputError(f"{quote(name, 300)} is over {size(limit)}, the limit for {what}")
    return data.decode(encoding, "replace") if encoding else decode(data, name)


def decode(data: bytes, name: str) -> str:
    return decoder_for(data, name).decode(data, final=True)


def decoder_for(head: bytes, name: str) -> io.IncrementalNewlineDecoder:
    """A decoder for the file that begins with some bytes. It ends every line with a newline."""
    for signature, what in _NO_TEXT.items():
        if re.match(signature, head, re.DOTALL):
            raise InvalidInputError(f"{quote(name, 300)} is not text; it seems to be {what}")
    encoding = _wide_or_marked(head)
    decoder = codecs.getincrementaldecoder(encoding) if encoding else _AsciiSoFar
    if re.search("[\0-\x06]", decoder("replace").decode(head[:1024])):
        raise InvalidInputError(
            f"{quote(name, 300)} is not text; unpack an archive, and save a spreadsheet as CSV"
        )
    return io.IncrementalNewlineDecoder(decoder("replace"), translate=True)


class _AsciiSoFar(codecs.IncrementalDecoder):
    """Chooses an encoding when the first byte beyond ASCII comes, however late that is."""

    _chosen: codecs.IncrementalDecoder | None = None

    def decode(self, input: Any, final: bool = False) -> str:
        if not self._chosen and (found := re.search(b"[\x80-\xff]", input)):
            sample = bytes(input[max(found.start() - 1, 0) : found.start() + _SAMPLE])
            self._chosen = codecs.getincrementaldecoder(_narrow(sample))(self.errors)
        return self._chosen.decode(input, final) if self._chosen else str(input, "ascii")


def _wide_or_marked(head: bytes) -> str | None:
    for bom, encoding in _BOMS:
        if head.startswith(bom):
            return encoding
    even, odd = head[:1024:2].count(0), head[1:1024:2].count(0)
    if max(even, odd) > 2 * min(even, odd) + len(head[:1024]) // 20:  # ASCII's high bytes
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _narrow(sample: bytes) -> str:
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(sample)
    if 4 * text.count("\ufffd") <= sum(map(len, _BEYOND_ASCII.findall(text))):
        return "utf-8"
    words = list(_BEYOND_ASCII.finditer(sample.decode("cp932", "replace")))
    encoding = "cp932" if 2 * sum(map(_is_japanese, words)) > len(words) else "cp1252"
    if _looks_garbled(sample.decode(encoding, "replace"), encoding):
        import logging

        logging.getLogger("retrozoo").warning(
            "The text may not be in UTF-8, Shift_JIS or Windows-1252, so its letters beyond ASCII "
            "may be misread; save it as UTF-8."
        )
    return encoding


def _looks_garbled(text: str, encoding: str) -> bool:
    """Whether most of what is beyond ASCII is unusual, as it is if the text has a third encoding.

    Such a text turns into rare kanji and half-width kana, or into long runs of accented letters.
    """
    words = _BEYOND_ASCII.findall(text)
    if encoding == "cp932":
        unusual = sum(not _is_everyday(character) for character in "".join(words))
    else:
        unusual = sum(len(word) for word in words if len(word) > 2)
    return 2 * unusual > sum(map(len, words))


def _is_everyday(character: str) -> bool:
    return character != "\ufffd" and character.encode("cp932")[0] < _FIRST_RARE_ROW


def _is_japanese(word: re.Match[str]) -> bool:
    """Whether some characters that Shift_JIS has made of a text are likely to be meant.

    It makes a kanji of a Western accent and the letter after it too. But that one mostly stands
    alone, touches Latin letters, and is rare. Two of the three opposite signs are enough.
    """
    text, start, end = word.string, word.start(), word.end()
    if re.search("[\x80\ue000-\uf8ff\ufffd]", word[0]):
        return False
    everyday = sum(map(_is_everyday, word[0]))
    apart = not re.search("[A-Za-z]", text[start - 1 : start] + text[end : end + 1])
    return (end - start > 1) + apart + (2 * everyday > end - start) >= 2
