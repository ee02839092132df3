"""Checking tables: their digests, and unless the check is quick, their proof from the rules."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from retrozoo.core.rule_sets import STANDARD
from retrozoo.games.registry import selected_tables, selection_of
from retrozoo.games.tables import Table
from retrozoo.research.catalogue import committed_digests
from retrozoo.research.proof import dobutsu, jungle
from retrozoo.research.proof.findings import Verification, compare
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.machine import thread_count
from retrozoo.retrograde.progress import Progress
from retrozoo.storage.format import VALUES
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.tablebase import Tablebase, files_of

_DIGEST_SHARE = 0.1  # of the time that a proof takes

# Each checks one of its game's tables against the rules, and enters what it finds.
PROVERS: dict[str, Callable[[TableFiles, Any, Job, Verification], None]] = {
    "dobutsu": dobutsu.prove,
    "jungle": jungle.prove,
}


def verify(
    tables: Tablebase,
    game: str,
    *materials: str,
    pieces: int | None = None,
    rules: str = STANDARD,
    without: Iterable[str] = (),
    variant: object = None,
    quick: bool = False,
    threads: int | None = None,
    progress: bool = True,
    dtz: bool = False,
) -> list[Verification]:
    """Check tables as `retrozoo verify` does. A sound one has no `failures`.

    `quick` leaves out the proof from the rules, and only compares digests.
    """
    selection = selection_of(game, materials, rules, without, variant, pieces=pieces, dtz=dtz)
    return verify_tables(files_of(tables), selected_tables(selection), quick, threads, progress)


def verify_tables(
    files: TableFiles,
    tables: Sequence[Table],
    quick: bool,
    threads: int | None,
    progress: bool = True,
) -> list[Verification]:
    for table in tables:  # a missing one is better found now than in ten minutes
        files.open(table)
    results, digest_share = [], 1 if quick else _DIGEST_SHARE
    sizes = {table: table.sizes()[VALUES] for table in tables}
    with (
        Job(thread_count(threads)) as job,
        Progress("Verifying", sum(sizes.values()), progress) as bar,
    ):

        def digest_of(table: Table) -> str:
            listen = bar.listener(table.label, digest_share * sizes[table])
            return files.open(table).compute_digest(lambda done: listen(done, "digest"))

        for table, digest in zip(tables, job.stream(digest_of, tables), strict=True):
            result, file = Verification(table.name), files.open(table)
            if not quick:
                part = job.part(bar.listener(table.label, (1 - digest_share) * sizes[table]))
                PROVERS[table.key.game](files, table, part, result)
            compare(result, "the file's digest", file.digest, digest)
            if committed := committed_digests().get(table.name):
                result.catalogued = True
                compare(result, "the committed digest", digest, committed)
            results.append(result)
    return results
