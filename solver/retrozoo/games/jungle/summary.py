"""Adding up Jungle's statistics, and putting them into words."""

from collections import Counter
from dataclasses import replace

from retrozoo.core.board import SIDES
from retrozoo.core.errors import InvalidInputError, MissingTableError
from retrozoo.games.jungle.material import materials
from retrozoo.games.jungle.position import GAME
from retrozoo.games.jungle.selection import JungleSelection
from retrozoo.games.jungle.tables import JungleTable, read_selection, table_for
from retrozoo.games.tables import Stored
from retrozoo.storage.format import DTZ, Statistics

_COUNTS = ("positions", "wins", "losses", "draws")


def statistics(selection: JungleSelection, stored: Stored) -> Statistics:
    switches, named, pieces = read_selection(selection)
    rules = GAME.rule_book.name(switches)
    title = f"{GAME.title}, {named[0] if named else f'{pieces} pieces'}"
    title += f" ({rules} rules)" if switches else ""
    title += " under the 30-move rule" if selection.dtz else ""
    heading = {"game": GAME.name, "rules": rules, "title": title}
    heading |= {"metric": DTZ} if selection.dtz else {}
    if len(named) > 1 or (not named and selection.pieces is None):
        raise InvalidInputError("give one material, such as ERvLT, or --pieces N")
    if named:
        table = table_for(named[0], switches)
        return {**heading, "material": table.label, **_sides(table, selection.dtz, stored)}
    tables = [table_for(material, switches) for material in materials(pieces)]
    views = {(table.model, table.swapped): table for table in reversed(tables)}
    shares = Counter(views[table.model, table.swapped].material for table in tables)
    try:
        firsts = [
            (_sides(table_for(material, switches), selection.dtz, stored)["first"], share)
            for material, share in shares.items()
        ]
    except MissingTableError as error:
        command = JungleSelection(rules, pieces=pieces, dtz=selection.dtz).command("solve")
        raise error.with_command(command) from None
    return {**heading, "pieces": pieces, "materials": len(tables), **_total(firsts)}


def headline(selection: JungleSelection, stored: Stored) -> str:
    _, named, pieces = read_selection(selection)
    parts = [replace(selection, materials=(str(material),)) for material in named] or [
        replace(selection, pieces=size) for size in range(2, pieces + 1)
    ]
    return "\n".join(_headline(part, stored) for part in parts)


def describe(statistics: Statistics) -> list[tuple[str, ...]]:
    rows = _rows(statistics)
    longest = max((counts["longest_win"] for counts in rows.values()), key=_plies)
    is_dtz = statistics.get("metric") == DTZ
    columns = (*_COUNTS, "longest", *["changed"] * is_dtz)
    goal = " to a capture or the end" if is_dtz else ""
    return [
        (statistics["title"],),
        ("to move", *columns),
        *((side, *(f"{counts[name]:,}" for name in columns)) for side, counts in rows.items()),
        (f"The longest win takes {longest['plies']} plies{goal}: {longest['position']}",),
    ]


def _sides(table: JungleTable, dtz: bool, stored: Stored) -> Statistics:
    """The rule can only turn a win or a loss into a draw, so the new draws are all it changes."""
    if not dtz:
        return table.sides(stored(table))
    under_rule, plain = table.sides(stored(table.dtz)), table.sides(stored(table))
    return {
        side: counts | {"changed": counts["draws"] - plain[side]["draws"]}
        for side, counts in under_rule.items()
    }


def _total(parts: list[tuple[Statistics, int]]) -> Statistics:
    """The sum of several sides' statistics, each taken a number of times."""
    total: Statistics = {}
    for name in parts[0][0]:
        if name == "longest":
            total[name] = max(counts[name] for counts, _ in parts)
        elif name == "longest_win":
            total[name] = max((counts[name] for counts, _ in parts), key=_plies)
        elif name.endswith("by_plies"):
            by_plies: Counter[int] = Counter()
            for counts, times in parts:
                by_plies.update({int(plies): n * times for plies, n in counts[name].items()})
            total[name] = {str(plies): number for plies, number in sorted(by_plies.items())}
        else:
            total[name] = sum(counts[name] * times for counts, times in parts)
    return total


def _headline(selection: JungleSelection, stored: Stored) -> str:
    """The positions, and the outcomes that change, are those with the first player to move."""
    under_rule = statistics(selection, stored) if selection.dtz else None
    plain = statistics(replace(selection, dtz=False), stored)
    rows = list(_rows(plain).values())
    longest = max(_plies(counts["longest_win"]) for counts in rows)
    line = f"{plain['title']}: {rows[0]['positions']:,} positions; "
    line += f"the longest win takes {longest} plies"
    if under_rule:
        line += f"; the 30-move rule draws {_rows(under_rule)[SIDES[0]]['changed']:,}"
    return line


def _rows(statistics: Statistics) -> dict[str, Statistics]:
    if "material" in statistics:
        return {side: statistics[side] for side in SIDES}
    return {SIDES[0]: statistics}


def _plies(win: Statistics) -> int:
    return int(win["plies"])
