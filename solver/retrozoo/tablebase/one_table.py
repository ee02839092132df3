"""Building one table: the task of a thread here, of a cluster's worker, and of a rehearsal."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from retrozoo.core.errors import ResourceError
from retrozoo.games.tables import WRITING_SHARE, Table
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.loop import TooLongError
from retrozoo.retrograde.scratch import Scratch
from retrozoo.retrograde.sources import source_digest
from retrozoo.storage.writer import write_table


class Built(NamedTuple):
    """A table that a build made."""

    name: str
    path: Path
    digest: str
    seconds: dict[str, float]  # by phase


def build_one(table: Table, path: Path, job: Job, scratch_folder: Path, allowance: int) -> Built:
    """Solve and write a table, with `allowance` bytes of memory in place of scratch files."""
    deflate = table.cost().deflated
    # Only the solver's source says what the entries of a journal mean.
    owner = f"{table.key!r} {source_digest(type(table).__module__)}"
    try:
        with Scratch(scratch_folder, table.name, owner, allowance, deflate) as scratch:
            solution = table.solve(job, scratch)
            with job.phase("writing", WRITING_SHARE):
                stream = partial(job.stream, held=job.threads + 1)
                digest = write_table(path, table.key, solution, stream)
    except TooLongError as error:
        raise TooLongError(f"{table.label} cannot be built: {error}") from None
    except MemoryError:
        raise ResourceError(f"ran out of memory while solving {table.label}") from None
    return Built(table.name, path, digest, job.seconds)
