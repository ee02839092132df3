"""Compiling a solver in a process of its own, by building a tiny table there.

The compiler never gives back its memory, and a tight budget has none for it beside a solver's sets.
After a rehearsal the machine code is in the cache, and the build only has to load it.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from retrozoo.core.errors import ResourceError
from retrozoo.games.registry import table_family
from retrozoo.games.tables import Table
from retrozoo.retrograde.heap import keep_heap_small
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.machine import module_command
from retrozoo.storage.format import TableKey
from retrozoo.tablebase.one_table import build_one


def rehearse(tables: Iterable[Table]) -> None:
    keys = json.dumps(sorted({table.rehearsal().key for table in tables}))
    command, environment = module_command(__name__, keys)
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit code {done.returncode}"
        raise ResourceError(f"compiling the solver failed ({cause}); allow it more memory")


def _build_and_discard(keys: Iterable[TableKey]) -> None:
    keep_heap_small()
    with tempfile.TemporaryDirectory() as name, Job() as job:
        for key in keys:
            table = table_family(key.game).table(key)
            build_one(table, Path(name, "table"), job, Path(name), table.cost().useful)


if __name__ == "__main__":
    _build_and_discard(TableKey(*fields) for fields in json.loads(sys.argv[1]))
