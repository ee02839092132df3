"""Building tables for the page: one job at a time, in a process of its own.

A process can be ended in the middle of a kernel, and takes its memory with it. It reads the tables'
keys from standard input, writes each percent that it has done, and ends when that input closes, so
that it never outlives the server.
"""

import json
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NoReturn

from retrozoo.core.errors import ResourceError, RetrozooError
from retrozoo.runtime.files import discard_unfinished
from retrozoo.runtime.resources import module_command
from retrozoo.solvers.plan import Budget
from retrozoo.storage.folder import clear_leftovers
from retrozoo.storage.format import TableKey
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.registry import table_family
from retrozoo.tablebase.table import Table


@dataclass
class Build:
    tables: frozenset[Table]
    process: "subprocess.Popen[str]"
    state: Literal["running", "done", "cancelled", "failed"] = "running"
    percent: int = 0
    error: str | None = None


class Builder:
    def __init__(self, folder: Path) -> None:
        self.latest: Build | None = None
        self._folder, self._lock = folder, threading.Lock()

    def start(self, tables: Sequence[Table]) -> None:
        with self._lock:
            if self.latest and self.latest.state == "running":
                if self.latest.tables >= set(tables):
                    return
                raise ResourceError("another table is being built; wait for it, or cancel it")
            command, environment = module_command(__name__, os.fspath(self._folder))
            process = subprocess.Popen(
                command,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,  # Ctrl-C is the server's to hear
            )
            self.latest = build = Build(frozenset(tables), process)
            threading.Thread(target=self._follow, args=[build, tables], daemon=True).start()

    def cancel(self) -> None:
        """Tables that are finished stay."""
        with self._lock:
            if (build := self.latest) and build.state == "running":
                build.state = "cancelled"
                build.process.kill()
                build.process.wait()
                clear_leftovers(self._folder)

    def _follow(self, build: Build, tables: Sequence[Table]) -> None:
        """Give the process its tables, and note its progress until it ends.

        A line of digits is a percent. Others are logged; the last is the error, should it fail.
        """
        process, last_line = build.process, ""
        assert process.stdin and process.stdout
        with suppress(OSError), process:  # its input is broken if it has been cancelled already
            print(json.dumps([table.key for table in tables]), file=process.stdin, flush=True)
            for line in map(str.strip, process.stdout):
                if line.isdecimal():
                    build.percent = int(line)
                elif line:
                    logging.getLogger("retrozoo").warning(last_line := line)
        with self._lock:
            if build.state == "cancelled":
                return
            if code := process.wait():
                build.error = last_line or f"the build ended with exit code {code}"
            build.state = "failed" if code else "done"


def _work(folder: str) -> None:
    """What the process runs."""
    from retrozoo.solvers.build import build

    keys = [TableKey(*fields) for fields in json.loads(sys.stdin.readline())]
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    try:
        tables = [table_family(key.game).table(key) for key in keys]
        build(TableFiles(Path(folder)), tables, Budget(), progress=_report)
    except (RetrozooError, OSError) as error:
        print(error, flush=True)
        _exit(RetrozooError.exit_code)
    _exit(0)


def _report(fraction: float) -> None:
    print(int(100 * fraction), flush=True)


def _end_with_the_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    _exit(1)


def _exit(code: int) -> NoReturn:
    discard_unfinished()
    os._exit(code)  # an orderly exit would wait for standard input


if __name__ == "__main__":
    _work(sys.argv[1])
