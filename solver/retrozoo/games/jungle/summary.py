"""Adding up Jungle's statistics, and putting them into words."""

from collections import Counter
from dataclasses import replace

from retrozoo.core.board import SIDES
from retrozoo.core.errors import InvalidInputError, MissingTableError, with_command
from retrozoo.games.jungle.material import Material, materials
from retrozoo.games.jungle.position import GAME
from retrozoo.games.jungle.selection import JungleSelection
from retrozoo.games.jungle.tables import JungleTable, read_selection, table_for
from retrozoo.games.tables import Stored
from retrozoo.storage.format import DTZ, Statistics

_COUNTS = ("positions", "wins", "losses", "draws")


def statistics(selection: JungleSelection, stored: Stored) -> Statistics:
    switches, named, pieces = read_selection(selection)
    rules = GAME.rule_book.name(switches)
    if not named and selection.pieces is None:
        raise InvalidInputError("give materials, such as ERvLT, or --pieces N")
    if len(selection.metric) > 1:
        raise InvalidInputError("stats counts one metric at a time; give --metric once")
    dtz = DTZ in selection.metric
    several = f"{len(named)} materials" if named else f"{pieces} pieces"
    title = f"{GAME.title}, {named[0] if len(named) == 1 else several}"
    title += f" ({rules} rules)" if switches else ""
    title += " under the 30-move rule" if dtz else ""
    heading: Statistics = {"game": GAME.name, "rules": rules, "title": title}
    heading |= {"metric": DTZ} if dtz else {}
    if named:
        tables = [table_for(material, switches) for material in named]
        each = [_of_material(table, dtz, stored) for table in tables]
        return heading | ({"each": each} if len(each) > 1 or selection.each else each[0])
    tables = [table_for(material, switches) for material in materials(pieces)]
    heading |= {"pieces": pieces, "materials": len(tables)}
    try:
        if selection.each:
            each = [_of_material(table, dtz, stored) for table in tables]
            return heading | {"each": each}
        return heading | _of_all(tables, dtz, stored)
    except MissingTableError as error:
        command = JungleSelection(rules, pieces=pieces).command("solve")
        raise with_command(error, command) from None


def headline(selection: JungleSelection, stored: Stored) -> str:
    _, named, pieces = read_selection(selection)
    parts = [replace(selection, materials=(str(material),)) for material in named] or [
        replace(selection, pieces=size) for size in range(2, pieces + 1)
    ]
    return "\n".join(_headline(part, stored) for part in parts)


def figures(statistics: Statistics) -> list[Statistics]:
    """Among all materials, the second player of one is the first of another, so has no row."""
    columns = (*_COUNTS, "longest", *["changed"] * (statistics.get("metric") == DTZ))
    return [
        {"material": part.get("material", "all"), "to_move": side}
        | {name: counts[name] for name in columns}
        for part in statistics.get("each", [statistics])
        for side, counts in _rows(part).items()
        if side == SIDES[0] or "pieces" not in statistics
    ]


def describe(statistics: Statistics) -> list[tuple[str, ...]]:
    parts, rows = statistics.get("each", [statistics]), figures(statistics)
    wins = (counts["longest_win"] for part in parts for counts in _rows(part).values())
    longest = max(wins, key=_plies)
    columns = [name for name in rows[0] if name != "material" or "each" in statistics]
    length = f"{longest['plies']} plies{_goal(statistics)}"
    return [
        (statistics["title"],),
        tuple(name.replace("_", " ") for name in columns),
        *(tuple(_cell(row[name]) for name in columns) for row in rows),
        (f"The longest win takes {length}: {longest['position']}",),
    ]


def _of_material(table: JungleTable, dtz: bool, stored: Stored) -> Statistics:
    return {"material": table.label, **_sides(table, dtz, stored)}


def _of_all(tables: list[JungleTable], dtz: bool, stored: Stored) -> Statistics:
    """The total of many materials, with the first player to move.

    Materials that see one table from the same side have the same figures. So only the first of
    them is read, and it is counted once for each.
    """
    alike: dict[tuple[Material, bool], list[JungleTable]] = {}
    for table in tables:
        alike.setdefault((table.model, table.swapped), []).append(table)
    return _total([(_sides(each[0], dtz, stored)["first"], len(each)) for each in alike.values()])


def _sides(table: JungleTable, dtz: bool, stored: Stored) -> Statistics:
    """The rule can only turn a win or a loss into a draw, so the new draws are all it changes.

    Their number is unknown, and so None, if only the DTZ table has been built.
    """
    if not dtz:
        return table.sides(stored(table))
    under_rule = table.sides(stored(table.dtz))
    try:
        plain = table.sides(stored(table))
    except MissingTableError:
        return {side: counts | {"changed": None} for side, counts in under_rule.items()}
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
        elif any(counts[name] is None for counts, _ in parts):
            total[name] = None
        else:
            total[name] = sum(counts[name] * times for counts, times in parts)
    return total


def _headline(selection: JungleSelection, stored: Stored) -> str:
    """The positions, and the outcomes that change, are those with the first player to move."""
    metrics = selection.complete().metric
    shown, *others = (statistics(replace(selection, metric=(each,)), stored) for each in metrics)
    rows = list(_rows(shown).values())
    longest = max(_plies(counts["longest_win"]) for counts in rows)
    line = f"{shown['title']}: {rows[0]['positions']:,} positions; "
    line += f"the longest win takes {longest} plies{_goal(shown)}"
    for under_rule in others:
        line += f"; the 30-move rule draws {_rows(under_rule)[SIDES[0]]['changed']:,}"
    return line


def _goal(statistics: Statistics) -> str:
    return " to a capture or the end" if statistics.get("metric") == DTZ else ""


def _rows(statistics: Statistics) -> dict[str, Statistics]:
    if "material" in statistics:
        return {side: statistics[side] for side in SIDES}
    return {SIDES[0]: statistics}


def _plies(win: Statistics) -> int:
    return int(win["plies"])


def _cell(figure: int | str | None) -> str:
    return f"{figure:,}" if isinstance(figure, int) else figure or "unknown"
