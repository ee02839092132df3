"""Checking tables: their digests, and unless the check is quick, their proof from the rules."""

import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from retrozoo.core.rule_sets import STANDARD
from retrozoo.games.registry import selected_tables, selection_of
from retrozoo.games.selection import Selection
from retrozoo.research.catalogue import committed_digests
from retrozoo.research.proof import dobutsu, jungle
from retrozoo.research.proof.findings import Verification, compare
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.machine import thread_count
from retrozoo.retrograde.progress import Progress
from retrozoo.storage.format import VALUES
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.listing import Found, Survey, survey_folder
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
    metric: str | Iterable[str] | None = None,
) -> list[Verification]:
    """Check tables as `retrozoo verify` does. Each file has a result, with no `failures` if sound.

    `quick` leaves out the proof from the rules, and only compares digests. `metric` is "dtm",
    "dtz" or both; without it, the DTM tables are checked, and those DTZ tables that are there.
    """
    selection = selection_of(
        game, materials, rules, without, variant, pieces=pieces, dtz=dtz, metric=metric
    )
    survey = survey_selection(files := files_of(tables), selection)
    for reason in survey.skipped.values():
        logging.getLogger("retrozoo").warning("Not checked: %s", reason)
    return verify_files(files, survey.tables, quick, threads, progress)


def survey_selection(files: TableFiles, selection: Selection) -> Survey:
    """Find every file that has the name of one of a selection's tables. Each must be that table."""
    files.close()  # check what is on the disk, and not what was read from it earlier
    for table in selected_tables(selection):
        files.statistics(table)  # a missing one is better found now than in ten minutes
    tables = selected_tables(selection.complete())
    order = {table.path.name.lower(): at for at, table in enumerate(tables)}
    survey = survey_folder(files.folder, lambda path: path.name.lower() in order)
    survey.require_undamaged()
    survey.require_readable()
    survey.tables.sort(key=lambda found: order[found.path.name.lower()])
    return survey


def survey_all(files: TableFiles, metrics: Collection[str]) -> Survey:
    """Find every table of some metrics, or of any if none is named, whatever its file is called."""
    (survey := survey_folder(files.folder)).require_undamaged()
    by_cost, survey.tables = sorted(survey.tables, key=lambda f: f.table.cost().seconds), []
    for found in by_cost:
        if metrics and found.table.key.metric not in metrics:
            survey.unselected.append(found.path)
        else:
            survey.tables.append(found)
    return survey


def verify_files(
    files: TableFiles,
    chosen: Sequence[Found],
    quick: bool,
    threads: int | None,
    progress: bool = True,
) -> list[Verification]:
    """Check each file. A copy with the same contents as another shares that one's proof."""
    renamed = [found.path for found in chosen if not files.path(found.table)]
    for path in renamed:  # the proofs of larger tables may need them
        files.adopt(path)
    results, digest_share = [], 1 if quick else _DIGEST_SHARE
    sizes = {found: found.table.sizes()[VALUES] for found in chosen}
    proofs: dict[str, Verification] = {}  # by the digest of the contents, which covers the key

    def folder_with(found: Found) -> TableFiles:
        """The folder, with this file in place of any other copy of its table."""
        if files.path(found.table) == found.path:
            return files
        other = TableFiles(files.folder, files.cache_bytes)
        for path in (*renamed, found.path):
            other.adopt(path)
        return other

    with (
        Job(thread_count(threads)) as job,
        Progress("Verifying", sum(sizes.values()), progress) as bar,
    ):

        def digest_of(found: Found) -> str:
            listen = bar.listener(found.table.label, digest_share * sizes[found])
            file = folder_with(found).open(found.table)
            return file.compute_digest(lambda done: listen(done, "digest"))

        for found, digest in zip(chosen, job.stream(digest_of, chosen), strict=True):
            table = found.table
            listen = bar.listener(table.label, (1 - digest_share) * sizes[found])
            if digest not in proofs:
                proofs[digest] = Verification(table.name)
                if not quick:
                    prove = PROVERS[table.key.game]
                    prove(folder_with(found), table, job.part(listen), proofs[digest])
            result = replace(proofs[digest], path=str(found.path))
            compare(result, "the file's digest", found.digest, digest)
            if committed := committed_digests().get(table.name):
                result.catalogued = True
                compare(result, "the committed digest", digest, committed)
            results.append(result)
    return results
