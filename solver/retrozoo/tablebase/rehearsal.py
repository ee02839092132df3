"""Compiling a solver in a process of its own, by building a tiny table there.

The compiler never gives back its memory, and a tight budget has none for it beside a solver's sets.
After a rehearsal the machine code is in the cache, and the build only has to load it.
"""

import json
import subprocess
import sys
from collections.abc import Iterable

from retrozoo.core.errors import ResourceError
from retrozoo.games.tables import Table

_PROGRAM = "import sys; from retrozoo.tablebase.build import build_and_discard as b; b(sys.argv[1])"


def rehearse(tables: Iterable[Table]) -> None:
    keys = json.dumps(sorted({table.rehearsal().key for table in tables}))
    done = subprocess.run([sys.executable, "-c", _PROGRAM, keys], capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit code {done.returncode}"
        raise ResourceError(f"compiling the solver failed ({cause}); allow it more memory")
