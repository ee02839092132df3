"""Recomputing the published claims about Dōbutsu, and comparing the results."""

from collections.abc import Iterable, Iterator
from typing import Any

from retrozoo.analysis.published import counts, tactics
from retrozoo.analysis.published.claim import FOLKLORE, WHOLE_GAME, Claim, Finding, Study
from retrozoo.analysis.scan import Rows
from retrozoo.core.errors import InvalidInputError, unknown_name
from retrozoo.core.metrics import decode_values
from retrozoo.core.version import __version__
from retrozoo.runtime.jobs import Job, Progress
from retrozoo.runtime.resources import thread_count
from retrozoo.solvers.build import build
from retrozoo.solvers.plan import Budget
from retrozoo.tablebase.tablebase import Tablebase, files_of
from retrozoo.verifier.verify import catalogue_digests

_DIGEST = Claim(
    "digest",
    "The SHA-256 of the table as it is now, which any change to any position would alter.",
    catalogue_digests().get(WHOLE_GAME.name),
    lambda study: Finding(files_of(study.tables).open(WHOLE_GAME).compute_digest()),
    source="retrozoo's catalogue",
)
CLAIMS = {
    claim.name: claim
    for claim in (
        _DIGEST,
        *counts.SOLUTION_CLAIMS,
        *counts.MOBILITY_CLAIMS,
        *counts.ZUGZWANG_CLAIMS,
        *tactics.FAR_DROP_CLAIMS,
        *tactics.MATE_CLAIMS,
        *tactics.FOLKLORE_CLAIMS,
    )
}


def reproduce(
    tables: Tablebase, *names: str, threads: int | None = None, progress: bool = True
) -> dict[str, Any]:
    """Check the named claims, or all, and return what `retrozoo reproduce --json` prints.

    Any tables that the claims need are built first.
    """
    claims = _prepare(tables, names or CLAIMS, threads, progress)
    report: dict[str, Any] = {"version": __version__, "claims": [], "folklore": []}
    total = sum(claim.effort + 1 for claim in claims)
    with Job(thread_count(threads)) as job, Progress("Reproducing", total, progress) as bar:
        study = Study(tables, job)
        for claim in claims:
            study.job = job.subjob(bar.listener(claim.name, claim.effort + 1))
            computed = claim.compute(study).value
            study.job.report(1)
            entry = {"name": claim.name, "definition": claim.definition, "computed": computed}
            if claim.source == FOLKLORE:
                report["folklore"].append(entry)
            else:
                comparison = {"published": claim.published, "matches": computed == claim.published}
                report["claims"].append({**entry, "source": claim.source, **comparison})
    return report | {"digest": files_of(tables).open(WHOLE_GAME).digest}


def claim_positions(tables: Tablebase, name: str, threads: int | None = None) -> Iterator[Rows]:
    """Yield the positions that a claim counts."""
    (claim,) = _prepare(tables, [name], threads, progress=True)
    with Job(thread_count(threads)) as job:
        with Progress("Reproducing", 1) as bar:
            study = Study(tables, job.subjob(bar.listener(name, 1)))
            blocks = claim.compute(study).positions
        if blocks is None:
            raise InvalidInputError(f"the claim {name} counts no positions; try zugzwangs")
        for indices in blocks:
            reachable = (study.reachable[indices >> 3] >> (indices & 7) & 1).astype(bool)
            packed, values = WHOLE_GAME.indexer.positions(indices), study.codes_at(indices)
            yield Rows(WHOLE_GAME.key.game, indices, packed, *decode_values(values), reachable)


def _prepare(
    tables: Tablebase, names: Iterable[str], threads: int | None, progress: bool
) -> list[Claim]:
    """Look up claims by name, and build the tables that they need."""
    for name in names:
        if name not in CLAIMS:
            raise unknown_name("claim", name, CLAIMS)
    claims = [CLAIMS[name] for name in names]
    needed = dict.fromkeys([WHOLE_GAME, *(table for claim in claims for table in claim.needs)])
    build(files_of(tables), list(needed), Budget(threads), progress=progress)
    return claims
