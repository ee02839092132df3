"""The standard streams, made safe to use whatever the shell has done with them."""

import io
import os
import sys
from typing import Any, TextIO

_INPUT, _OUTPUT, _ERRORS = range(3)


class _Forgiving(io.FileIO):
    """Messages that nobody reads any more must not cost the results theirs."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data) or 0
        except OSError:
            return len(data)


def prepare_streams() -> None:
    """A terminal keeps its encoding. A file or a pipe has UTF-8, whatever the locale says."""
    sys.stdin = sys.stdin or _stand_in(_INPUT, os.O_RDONLY, "r")
    sys.stdout = sys.stdout or _stand_in(_OUTPUT, os.O_RDONLY, "w")  # so that writing fails
    sys.stderr = sys.stderr or _stand_in(_ERRORS, os.O_WRONLY, "w")
    if not sys.stderr.isatty():
        sys.stderr = io.TextIOWrapper(
            io.BufferedWriter(_Forgiving(_ERRORS, "w", closefd=False)), "utf-8", line_buffering=True
        )
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def _stand_in(number: int, access: int, mode: str) -> TextIO:
    """For a closed stream, whose number the next file to be opened would otherwise get."""
    os.dup2(os.open(os.devnull, access), number)
    return io.TextIOWrapper(open(number, f"{mode}b", closefd=False), "utf-8")
