"""Adding up Jungle's statistics, and putting them into words."""

from collections import Counter
from dataclasses import replace

from retrozoo.core.board import SIDES
from retrozoo.core.errors import InvalidInputError, MissingTableError
from retrozoo.games.jungle.material import materials
from retrozoo.games.jungle.position import GAME
from retrozoo.games.jungle.selection import JungleSelection
from retrozoo.games.jungle.tables import MOST_PIECES, read_selection, table_for
from retrozoo.games.tables import Stored
from retrozoo.storage.format import Statistics

_COUNTS = ("positions", "wins", "losses", "draws")


def statistics(selection: JungleSelection, stored: Stored) -> Statistics:
    switches, named, pieces = read_selection(selection)
    rules = GAME.rule_book.name(switches)
    title = f"{GAME.title}, {named[0] if named else f'{pieces} pieces'}"
    title += f" ({rules} rules)" if switches else ""
    heading = {"game": GAME.name, "rules": rules, "title": title}
    if len(named) > 1 or (not named and selection.pieces is None):
        raise InvalidInputError("give one material, such as ERvLT, or --pieces N")
    if pieces > MOST_PIECES:
        raise MissingTableError(f"Jungle tables go up to {MOST_PIECES} pieces")
    if named:
        table = table_for(named[0], switches)
        return {**heading, "material": table.label, **table.sides(stored(table))}
    tables = [table_for(material, switches) for material in materials(pieces)]
    views = {(table.model, table.swapped): table for table in reversed(tables)}
    shares = Counter(views[table.model, table.swapped].material for table in tables)
    try:
        firsts = [
            ((table := table_for(material, switches)).sides(stored(table))["first"], share)
            for material, share in shares.items()
        ]
    except MissingTableError as error:
        command = JungleSelection(rules, pieces=pieces).command("solve")
        raise MissingTableError(error.problem, command) from None
    return {**heading, "pieces": pieces, "materials": len(tables), **_total(firsts)}


def headline(selection: JungleSelection, stored: Stored) -> str:
    _, named, pieces = read_selection(selection)
    parts = [replace(selection, materials=(str(material),)) for material in named] or [
        replace(selection, pieces=size) for size in range(2, pieces + 1)
    ]
    return "\n".join(_headline(statistics(part, stored)) for part in parts)


def describe(statistics: Statistics) -> list[tuple[str, ...]]:
    rows = _rows(statistics)
    longest = max((counts["longest_win"] for counts in rows.values()), key=_plies)
    return [
        (statistics["title"],),
        ("to move", *_COUNTS, "longest"),
        *(
            (side, *(f"{counts[n]:,}" for n in (*_COUNTS, "longest")))
            for side, counts in rows.items()
        ),
        (f"The longest win takes {longest['plies']} plies: {longest['position']}",),
    ]


def _total(parts: list[tuple[Statistics, int]]) -> Statistics:
    """The sum of several sides' statistics, each taken a number of times."""
    by_plies: Counter[int] = Counter()
    for counts, times in parts:
        by_plies.update({int(plies): n * times for plies, n in counts["by_plies"].items()})
    return {
        **{name: sum(counts[name] * times for counts, times in parts) for name in _COUNTS},
        "longest": max(by_plies),
        "longest_win": max((counts["longest_win"] for counts, _ in parts), key=_plies),
        "by_plies": {str(plies): number for plies, number in sorted(by_plies.items())},
    }


def _headline(statistics: Statistics) -> str:
    rows = _rows(statistics).values()
    positions = next(iter(rows))["positions"]
    longest = max(_plies(counts["longest_win"]) for counts in rows)
    title = statistics["title"]
    return f"{title}: {positions:,} positions; the longest win takes {longest} plies"


def _rows(statistics: Statistics) -> dict[str, Statistics]:
    if "material" in statistics:
        return {side: statistics[side] for side in SIDES}
    return {SIDES[0]: statistics}


def _plies(win: Statistics) -> int:
    return int(win["plies"])
