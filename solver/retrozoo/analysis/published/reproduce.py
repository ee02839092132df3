"""Recomputing the published claims about Dōbutsu, and comparing the results."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from retrozoo.analysis.published import counts, mates, tactics
from retrozoo.analysis.published.claim import CATALOGUE, FOLKLORE, WHOLE_GAME, Claim, Finding, Study
from retrozoo.analysis.scan import Rows
from retrozoo.core.errors import InvalidInputError, unknown_name
from retrozoo.core.metrics import decode_values
from retrozoo.core.text import format_count
from retrozoo.core.version import __version__
from retrozoo.games.dobutsu.index import LANES
from retrozoo.runtime.jobs import Job, Progress
from retrozoo.runtime.resources import thread_count
from retrozoo.solvers.build import build
from retrozoo.solvers.plan import Budget
from retrozoo.tablebase.catalogue import catalogue_digests
from retrozoo.tablebase.tablebase import Tablebase, files_of

_MAX_BRIEF_WIDTH = 28

_DIGEST = Claim(
    "digest",
    "The SHA-256 of the table as it is now, which any change to any position would alter.",
    catalogue_digests().get(WHOLE_GAME.name),
    lambda study: Finding(files_of(study.tables).open(WHOLE_GAME).compute_digest()),
    source=CATALOGUE,
)
TOPICS = {
    "The solution": [_DIGEST, *counts.SOLUTION_CLAIMS],
    "Arrangements and moves": counts.MOBILITY_CLAIMS,
    "Zugzwangs": counts.ZUGZWANG_CLAIMS,
    "Chick drops on the far rank": tactics.FAR_DROP_CLAIMS,
    "Mates": mates.MATE_CLAIMS,
    "Handicaps": tactics.HANDICAP_CLAIMS,
    "Folklore": tactics.FOLKLORE_CLAIMS,
}
CLAIMS = {claim.name: claim for claims in TOPICS.values() for claim in claims}


class Result(NamedTuple):
    """A claim with the figure that was computed for it."""

    claim: Claim
    computed: Any

    @property
    def matches(self) -> bool | None:
        """None if there is no figure to compare with."""
        return None if self.claim.published is None else self.computed == self.claim.published

    def parts(self) -> list[tuple[str, Any, Any]]:
        """List each part of a list or dictionary: its name, and the published and computed figures.

        A part that one side lacks is None there. A single figure has no parts.
        """
        if not isinstance(self.computed, list | dict):
            return []
        published, computed = (
            dict(enumerate(figure)) if isinstance(figure, list) else figure or {}
            for figure in (self.claim.published, self.computed)
        )
        return [(str(n), published.get(n), computed.get(n)) for n in published | computed]


def reproduce(
    tables: Tablebase, *names: str, threads: int | None = None, progress: bool = True
) -> dict[str, Any]:
    """Check the named claims, or all, and return what `retrozoo reproduce --json` prints.

    Any tables that the claims need are built first.
    """
    claims = prepare_claims(tables, names, threads, progress)
    return as_json(tables, compute_claims(tables, claims, threads, progress))


def prepare_claims(
    tables: Tablebase, names: Iterable[str], threads: int | None, progress: bool = True
) -> list[Claim]:
    """Look up claims by name, or take all if none is named, and build the tables that they need."""
    for name in names:
        if name not in CLAIMS:
            raise unknown_name("claim", name, CLAIMS)
    claims = [CLAIMS[name] for name in names or CLAIMS]
    needed = dict.fromkeys([WHOLE_GAME, *(table for claim in claims for table in claim.needs)])
    build(files_of(tables), list(needed), Budget(threads), progress=progress)
    return claims


def compute_claims(
    tables: Tablebase, claims: Iterable[Claim], threads: int | None, progress: bool = True
) -> Iterator[Result]:
    """Yield each result as soon as it is known. No progress bar is showing at that moment."""
    with Job(thread_count(threads)) as job:
        study = Study(tables, job)
        for claim in claims:
            yield Result(claim, _compute(claim, study, progress).value)


def _compute(claim: Claim, study: Study, progress: bool) -> Finding:
    with Progress(f"Reproducing {claim.name}", None, progress):
        return claim.compute(study)


def as_json(tables: Tablebase, results: Iterable[Result]) -> dict[str, Any]:
    found: dict[str, Any] = {"version": __version__, "claims": [], "uncompared": [], "folklore": []}
    for result in results:
        claim = result.claim
        entry = {"name": claim.name, "definition": claim.definition, "computed": result.computed}
        if result.matches is None:
            found["folklore" if claim.source == FOLKLORE else "uncompared"].append(entry)
        else:
            comparison = {"published": claim.published, "matches": result.matches}
            found["claims"].append({**entry, "source": claim.source, **comparison})
    return found | {"digest": stored_digest(tables)}


def stored_digest(tables: Tablebase) -> str:
    return files_of(tables).open(WHOLE_GAME).digest


def format_figure(figure: object, brief: bool = False) -> str:
    """A figure with parts is shown as their number. `brief` shortens a digest."""
    if isinstance(figure, list | dict):
        return format_count(len(figure), "row")
    if figure is None or isinstance(figure, bool):
        return {None: "none", True: "yes", False: "no"}[figure]
    text = f"{figure:,}" if isinstance(figure, int) else str(figure)
    return text[:16] + "..." if brief and len(text) > _MAX_BRIEF_WIDTH else text


def format_summary(results: Iterable[Result]) -> str:
    compared = [result.matches for result in results if result.matches is not None]
    if not compared:
        return "There is no figure to compare with."
    return f"{sum(compared)} of {format_count(len(compared), 'claim')} match."


def folklore_rows(result: Result) -> list[tuple[str, ...]]:
    """Return the table of a saying: its heading, and the percentages of each comparison."""
    changes = ("better", "same", "worse")
    rows = [
        (name, f"{n['pairs']:,}", *(f"{n[change] / n['pairs']:.2%}" for change in changes))
        for name, n in result.computed.items()
    ]
    return [("", "pairs", *changes), *rows]


def claim_positions(tables: Tablebase, name: str, threads: int | None = None) -> Iterator[Rows]:
    """Yield the positions that a claim counts."""
    (claim,) = prepare_claims(tables, [name], threads)
    with Job(thread_count(threads)) as job:
        study = Study(tables, job)
        blocks = _compute(claim, study, progress=True).positions
        if blocks is None:
            raise InvalidInputError(f"the claim {name} counts no positions; try zugzwangs")
        for indices in blocks:
            reachable = (study.reachable[indices // LANES] >> indices % LANES & 1).astype(bool)
            packed, values = WHOLE_GAME.indexer.positions(indices), study.codes_at(indices)
            yield Rows(WHOLE_GAME.key.game, indices, packed, *decode_values(values), reachable)
