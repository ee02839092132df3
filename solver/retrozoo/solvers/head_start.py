"""Compiling on a second core, during the first Dōbutsu solve.

numba compiles on one thread, and only when a kernel is first called. So while the solve compiles
and runs its first two phases, this module runs as a second process and solves a tiny table without
the second phase. That puts the kernels for the plies and the output into the cache before the solve
wants them. The solve never waits for this process: whatever it does not find, it compiles itself.
"""

import gc
import os
import shutil
import sys
import tempfile
import threading
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import chain
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, NoReturn

import numpy as np

from retrozoo.runtime.files import remove_partial_files
from retrozoo.runtime.jobs import Job
from retrozoo.runtime.resources import can_cache_kernels, module_command, usable_cores
from retrozoo.solvers.checkpoint import Scratch
from retrozoo.solvers.overhead import is_cached
from retrozoo.solvers.plan import Plan


def head_start(plan: Plan) -> AbstractContextManager[Any]:
    """Start the second process if it helps and memory is plentiful. It ends with the block."""
    is_wanted = any(table.key.game == "dobutsu" for table in plan.to_build)
    has_core = plan.allocation.threads > 1 and usable_cores() > 1
    has_memory = plan.budget.memory is None and not plan.allocation.is_tight
    is_first = is_wanted and not is_cached("dobutsu.sweep")
    if is_first and has_core and has_memory and can_cache_kernels():
        command, environment = module_command(__name__)
        with suppress(OSError):
            return Popen(command, env=environment, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL)
    return nullcontext()


def _compile_late_kernels(folder: Path) -> None:
    from retrozoo.solvers.dobutsu.cost import cost, warm_up_table
    from retrozoo.solvers.dobutsu.graph import PositionSpace
    from retrozoo.solvers.dobutsu.reachability import REACHED
    from retrozoo.solvers.dobutsu.solver import solve

    table = warm_up_table()
    space = PositionSpace(table.placements, table.variant, table.rule_flags)
    with Job() as job, Scratch(folder, table.name, "", 2 * cost(table).useful) as scratch:
        for span in chain(*space.spans):  # as if an earlier run had found nothing reachable
            words = np.zeros(span.placements.stop - span.placements.start, np.int64)
            scratch.log.put((REACHED, span.number), words)
        for dataset in solve(table, job, scratch).datasets.values():
            dataset.produce(0, 0)


def _exit_with_parent(folder: Path) -> NoReturn:
    """Wait for standard input to close, as it does however the parent ends."""
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(folder, ignore_errors=True)
    remove_partial_files()
    os._exit(0)


if __name__ == "__main__":
    gc.disable()  # the compiler makes many objects, and this process is short
    with tempfile.TemporaryDirectory() as name:
        threading.Thread(target=_exit_with_parent, args=[Path(name)], daemon=True).start()
        _compile_late_kernels(Path(name))
