"""The replication report: each claim with its definition, its source and both figures."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from retrozoo.analysis.published.claim import FOLKLORE, PUBLICATIONS, SOURCES
from retrozoo.analysis.published.markup import DIFFERS, Markup
from retrozoo.analysis.published.reproduce import (
    TOPICS,
    Result,
    folklore_rows,
    format_figure,
    format_summary,
)
from retrozoo.core.text import format_count
from retrozoo.core.version import __version__
from retrozoo.runtime.machine import describe_machine

_TITLE = "The solution of Dōbutsu shōgi, reproduced"
_METHOD = (
    "retrozoo solved the game from its rules by retrograde analysis, and computed the figures "
    "below from its tables. A published figure is only compared with, and never used to compute."
)
_TERMS = (
    "A position is seen by the player to move, the mover, and counts once with its mirror image. "
    "A try brings one's lion to the far rank, and is safe if the lion is not attacked there. A "
    "position is terminal if the mover can capture the lion or, failing that, if the opponent has "
    "made a try. It is reachable if play from the start gets there without passing through a "
    "terminal position. Plies count to the end of the game, the capture of the lion included, "
    "which Tanaka's program leaves out. The files are a to c from the first player's left, and the "
    "ranks 1 to 4 from that player's side."
)
_STATUS = {True: "match", False: DIFFERS, None: "not compared"}


def format_report(results: Sequence[Result], digest: str, markup: Markup) -> str:
    return markup.document(_TITLE, "\n\n".join(_blocks(results, digest, markup)))


def _blocks(results: Sequence[Result], digest: str, markup: Markup) -> Iterator[str]:
    yield markup.heading(_TITLE, 1)
    differing = ", ".join(result.claim.name for result in results if result.matches is False)
    yield markup.paragraph(format_summary(results) + f" Differing: {differing}." * bool(differing))
    yield markup.paragraph(_METHOD)
    yield markup.table(_provenance(digest), "ll")
    yield markup.heading("Summary", 2)
    yield markup.paragraph("A figure in brackets has not been published; see its source below.")
    heading = ("claim", "source", "published", "computed", "result")
    yield markup.table([heading, *map(_summary_row, results)], "llrrl")
    yield markup.heading("Sources", 2)
    for source, citation in SOURCES.items():
        if any(result.claim.source == source for result in results):
            yield markup.paragraph(f"{source}: {citation}")
    yield markup.heading("Terms", 2)
    yield markup.paragraph(_TERMS)
    for topic, claims in TOPICS.items():
        if own := [result for result in results if result.claim in claims]:
            yield markup.heading(topic, 2)
        for result in own:
            yield from _details(result, markup)


def _provenance(digest: str) -> list[tuple[str, str]]:
    machine = describe_machine()
    cores = format_count(int(machine["cores"]), "core")
    versions = (f"{name} {machine[name.lower()]}" for name in ("Python", "numba", "numpy", "h5py"))
    return [
        ("this run", ""),
        ("version", f"retrozoo {__version__}"),
        ("table's digest", digest),
        ("machine", f"{machine['processor']}, {cores}, {machine['memory_gib']} GiB"),
        ("software", ", ".join([str(machine["system"]), *versions])),
        ("date", f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"),
    ]


def _summary_row(result: Result) -> tuple[str, ...]:
    claim = result.claim
    theirs, ours = (format_figure(each, brief=True) for each in (claim.published, result.computed))
    if claim.published is not None and claim.source not in PUBLICATIONS:
        theirs = f"({theirs})"
    return claim.name, claim.source or "none", theirs, ours, _STATUS[result.matches]


def _details(result: Result, markup: Markup) -> Iterator[str]:
    claim, parts = result.claim, result.parts()
    yield markup.heading(claim.name, 3)
    yield markup.paragraph(claim.definition)
    if claim.source == FOLKLORE:
        yield markup.table(folklore_rows(result), "lrrrr")
        return
    label = "published" if claim.source in PUBLICATIONS else "expected"
    if result.matches is not None:
        theirs, ours = format_figure(claim.published), format_figure(result.computed)
        figures = "" if parts else f"{label.title()}: {theirs}; computed: {ours}. "
        agreement = "The figures match." if result.matches else "The figures DIFFER."
        yield markup.paragraph(f"Source: {claim.source}. {figures}{agreement}")
    if claim.is_plotted and result.computed:
        positions = {int(plies): number for plies, number in result.computed.items()}
        yield markup.plot(positions, f"{claim.name}: the computed number of positions by plies")
    if parts and result.matches is None:
        rows = [(name, format_figure(computed)) for name, _, computed in parts]
        yield markup.table([(claim.parts, "computed"), *rows], "lr")
    elif parts:
        compared = [
            (name, format_figure(theirs), format_figure(ours), _STATUS[theirs == ours])
            for name, theirs, ours in parts
        ]
        yield markup.table([(claim.parts, label, "computed", "result"), *compared], "lrrl")
