"""Jungle's tables and their statistics.

Only which animal can capture which matters, and how each moves, so many materials play alike: cat
against dog is the same endgame as wolf against leopard. Each such equivalence class has one file
per rule set and metric, named after a representative material, called `canonical`. Other members
map their animals onto that material's, with the players exchanged if `swapped`.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from retrozoo.core.errors import InvalidInputError, MissingTableError, ResourceError, with_command
from retrozoo.core.metrics import ALREADY_LOST, ALREADY_WON, DTM, DTZ, METRICS, WDL, Metric
from retrozoo.core.position import Position, state_of
from retrozoo.core.text import format_size
from retrozoo.core.types import ONGOING, RULE_FLAGS, SIDES, Packed
from retrozoo.games.index import NO_INDEX
from retrozoo.games.jungle.index import index_of, index_scheme
from retrozoo.games.jungle.indexer import Indexer
from retrozoo.games.jungle.material import MAX_PIECES, Material, equivalence_of, materials
from retrozoo.games.jungle.position import GAME
from retrozoo.games.jungle.rules import allowed_squares, game_result
from retrozoo.storage.format import VALUES, Statistics, TableKey
from retrozoo.tablebase.table import (
    HISTOGRAM,
    Location,
    Locations,
    Selection,
    StatisticsReader,
    Table,
    TableFamily,
    file_stem,
)


@dataclass(frozen=True)
class JungleSelection(Selection):
    """Selects materials by name, or all materials up to a number of pieces."""

    game = GAME
    advice = "name a material such as ERvLT"
    metrics = (DTM, DTZ, WDL)

    pieces: int | None = None
    each: bool = False  # report statistics for each material, not their total


DEFAULT_PIECES = 4

_COUNTS = ("positions", "wins", "losses", "draws")
_SIDE_SHAPE = {
    **dict.fromkeys((*_COUNTS, "longest"), int),
    "longest_win": {"plies": int, "index": int},
    "by_plies": HISTOGRAM,
}
_SIDE_SHAPES = {
    DTM: _SIDE_SHAPE,
    DTZ: _SIDE_SHAPE | {"wins_by_plies": HISTOGRAM},
    WDL: dict.fromkeys((*_COUNTS, "changed"), int),
}


class JungleTable(Table):
    """One material's view of the table that its equivalence class shares."""

    def __init__(self, material: Material, rule_flags: int, metric: Metric) -> None:
        self.material, self.rule_flags, self.metric = material, rule_flags, metric
        self.canonical, self.swapped, _ = equivalence_of(material, rule_flags)
        self.key = TableKey(
            GAME.name, GAME.rule_book.name(rule_flags), str(self.canonical), metric.name
        )
        family = file_stem(GAME.name, self.key.rules, metric.file_tag)
        self.path = Path(family, f"{family}-{self.canonical}.h5")
        self.label = str(material) if metric is DTM else f"{material}'s {metric.name.upper()}"
        self.statistics_shape = dict.fromkeys(SIDES, _SIDE_SHAPES[metric])
        self.selection = JungleSelection(self.key.rules, (str(material),), _to_build(metric))

    def with_metric(self, metric: Metric) -> "JungleTable":
        return table_for(self.material, self.rule_flags, metric)

    @cached_property
    def indexer(self) -> Indexer:
        return Indexer(str(self.material), self.key.rules)

    def sizes(self) -> Mapping[str, int]:
        return {VALUES: self.indexer.size}

    def statistics_by_side(self, stored: Statistics) -> Statistics:
        """Translate the file's statistics to this material, with a FEN for each longest win."""
        seen = {}
        for number, side in enumerate(SIDES):
            counts = stored[SIDES[number ^ self.swapped]]
            if longest := counts.get("longest_win"):
                position = self.indexer.position(longest["index"]).fen()
                counts = counts | {"longest_win": {"plies": longest["plies"], "position": position}}
            seen[side.value] = counts
        return seen


def _to_build(metric: Metric) -> tuple[Metric, ...]:
    """Return the metrics that a `solve` command must name. It builds DTM and DTZ by default."""
    return (WDL,) if metric is WDL else ()


@cache
def table_for(material: Material, rule_flags: int, metric: Metric = DTM) -> JungleTable:
    return JungleTable(material, rule_flags, metric)


def _require_table(material: Material, rule_flags: int) -> JungleTable:
    if material.size > MAX_PIECES:
        raise MissingTableError(
            f"the position has {material.size} pieces, and Jungle tables go up to {MAX_PIECES}; "
            "use retrozoo bestmove to search it"
        )
    return table_for(material, rule_flags)


def _parse_selection(selection: JungleSelection) -> tuple[int, list[Material], int]:
    """Return a selection's rule flags, its named materials, and its largest number of pieces."""
    if selection.materials and selection.pieces is not None:
        raise InvalidInputError("give materials or --pieces, not both")
    named = [Material.parse(name) for name in selection.materials]
    default = DEFAULT_PIECES if selection.pieces is None else selection.pieces
    pieces = max((material.size for material in named), default=default)
    if not 2 <= pieces <= 16:
        raise InvalidInputError(f"--pieces is {pieces}; a Jungle position has 2 to 16")
    if pieces > MAX_PIECES:
        memory = format_size(math.perm(len(allowed_squares(False)), pieces) / 4)  # two bits each
        raise ResourceError(
            f"one table of {pieces} pieces would need over {memory} of memory; "
            f"retrozoo builds Jungle tables of up to {MAX_PIECES} pieces"
        )
    return GAME.rule_book.parse(selection.rules), named, pieces


class _Family(TableFamily[JungleSelection]):
    selection = JungleSelection

    def select(self, selection: JungleSelection) -> list[Table]:
        rule_flags, named, pieces = _parse_selection(selection)
        wanted = [subtable for material in named for subtable in material.subtables()] or [
            material for size in range(2, pieces + 1) for material in materials(size)
        ]
        by_size = sorted(wanted, key=lambda material: material.size)
        metrics = selection.metric or (DTM,)
        tables = (table_for(each, rule_flags, metric) for each in by_size for metric in metrics)
        return list(dict.fromkeys(tables))

    def table_and_filter(self, selection: JungleSelection) -> tuple[Table, None]:
        rule_flags, named, _ = _parse_selection(selection)
        if not named:
            raise InvalidInputError("give a material, such as ERvLT")
        return _require_table(named[0], rule_flags), None

    def table(self, key: TableKey) -> Table:
        table = _require_table(Material.parse(key.material), GAME.rule_book.parse(key.rules))
        return table.with_metric(METRICS.get(key.metric, DTM))

    def locate(self, position: Position) -> Location | None:
        state = state_of(position)
        if game_result(state) != ONGOING:
            return None
        table = _require_table(Material.of(state), state[RULE_FLAGS])
        return Location(table, index_of(index_scheme(table.material, table.rule_flags), state))

    def locate_many(self, packed: Packed) -> Iterator[Locations]:
        from retrozoo.games.jungle import kernels

        numbers = kernels.material_keys(packed)
        for marker, code in (
            (kernels.LOST_KEY, ALREADY_LOST),
            (kernels.WON_KEY, ALREADY_WON),
        ):
            if size := (rows := np.flatnonzero(numbers == marker)).size:
                yield Locations(rows, None, np.full(size, NO_INDEX), np.full(size, code, np.uint8))
        for rule_flags in np.flatnonzero(np.bincount(packed["rules"])).tolist():
            own = numbers * (packed["rules"] == rule_flags)
            wanted = kernels.distinct_keys(own)
            if wanted:  # reject too many pieces before computing their equivalence class
                _require_table(
                    kernels.material_from_key(max(wanted, key=int.bit_count)), rule_flags
                )
            for material, rows, offsets in kernels.index_by_class(packed, own, wanted, rule_flags):
                table = table_for(material, rule_flags)
                yield Locations(rows, table, offsets, np.zeros(offsets.size, np.uint8))


FAMILY = _Family()


def statistics(selection: JungleSelection, read_stats: StatisticsReader) -> Statistics:
    rule_flags, named, pieces = _parse_selection(selection)
    rules = GAME.rule_book.name(rule_flags)
    if not named and selection.pieces is None:
        raise InvalidInputError("give materials, such as ERvLT, or --pieces N")
    if len(selection.metric) > 1:
        raise InvalidInputError("stats counts one metric at a time; give --metric once")
    (metric,) = selection.metric or (DTM,)
    several = f"{len(named)} materials" if named else f"{pieces} pieces"
    title = f"{GAME.title}, {named[0] if len(named) == 1 else several}"
    title += f" ({rules} rules)" if rule_flags else ""
    title += " under the 30-move rule" if metric is DTZ else ""
    heading: Statistics = {"game": GAME.name, "rules": rules, "title": title}
    heading |= {} if metric is DTM else {"metric": metric.name}
    tables = [table_for(material, rule_flags) for material in named or materials(pieces)]
    each = ({"material": t.label, **_side_statistics(t, metric, read_stats)} for t in tables)
    if named:
        return heading | ({"each": list(each)} if len(named) > 1 or selection.each else next(each))
    heading |= {"pieces": pieces, "materials": len(tables)}
    try:
        if selection.each:
            return heading | {"each": list(each)}
        return heading | _total_statistics(tables, metric, read_stats)
    except MissingTableError as error:
        command = JungleSelection(rules, metric=_to_build(metric), pieces=pieces).command("solve")
        raise with_command(error, command) from None


def headline(selection: JungleSelection, read_stats: StatisticsReader) -> str:
    _, named, pieces = _parse_selection(selection)
    parts = [replace(selection, materials=(str(material),)) for material in named] or [
        replace(selection, pieces=size) for size in range(2, pieces + 1)
    ]
    return "\n".join(_headline(part, read_stats) for part in parts)


def summary_rows(statistics: Statistics) -> list[Statistics]:
    """Return a row per material and side. With --pieces, the second side would be a duplicate."""
    return [
        {"material": part.get("material", "all"), "to_move": side}
        | {name: counts[name] for name in (*_COUNTS, "longest", "changed") if name in counts}
        for part in statistics.get("each", [statistics])
        for side, counts in _by_side(part).items()
        if side == SIDES[0] or "pieces" not in statistics
    ]


def format_rows(statistics: Statistics) -> list[tuple[str, ...]]:
    parts, rows = statistics.get("each", [statistics]), summary_rows(statistics)
    columns = [name for name in rows[0] if name != "material" or "each" in statistics]
    lines = [
        (statistics["title"],),
        tuple(name.replace("_", " ") for name in columns),
        *(tuple(_format_cell(row[name]) for name in columns) for row in rows),
    ]
    if "longest" in columns:
        wins = (counts["longest_win"] for part in parts for counts in _by_side(part).values())
        longest = max(wins, key=_plies)
        length = f"{longest['plies']} plies{_distance_suffix(statistics)}"
        lines.append((f"The longest win takes {length}: {longest['position']}",))
    return lines


def _total_statistics(
    tables: list[JungleTable], metric: Metric, read_stats: StatisticsReader
) -> Statistics:
    """Sum the statistics of many materials, with the first player to move.

    Materials that see one table from the same side have equal statistics. So only the first of them
    is read, and it is weighted by their number.
    """
    alike: dict[tuple[Material, bool], list[JungleTable]] = {}
    for table in tables:
        alike.setdefault((table.canonical, table.swapped), []).append(table)
    parts = [(_side_statistics(each[0], metric, read_stats), len(each)) for each in alike.values()]
    return _weighted_sum([(sides["first"], times) for sides, times in parts])


def _side_statistics(
    table: JungleTable, metric: Metric, read_stats: StatisticsReader
) -> Statistics:
    """Return a material's statistics by side, and for DTZ the number of `changed` outcomes.

    The 30-move rule can only turn a win or a loss into a draw, so that is the number of new draws.
    It is None if the DTM table has not been built.
    """
    if metric is not DTZ:
        return table.statistics_by_side(read_stats(table.with_metric(metric)))
    under_rule = table.statistics_by_side(read_stats(table.with_metric(DTZ)))
    try:
        dtm = table.statistics_by_side(read_stats(table))
    except MissingTableError:
        return {side: counts | {"changed": None} for side, counts in under_rule.items()}
    return {
        side: counts | {"changed": counts["draws"] - dtm[side]["draws"]}
        for side, counts in under_rule.items()
    }


def _weighted_sum(parts: list[tuple[Statistics, int]]) -> Statistics:
    """Add up statistics, each taken a number of times. Longest wins take the maximum."""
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


def _headline(selection: JungleSelection, read_stats: StatisticsReader) -> str:
    """Summarise one material or piece count. The totals are with the first player to move."""
    by_metric = (replace(selection, metric=(m,)) for m in selection.with_default_metrics().metric)
    parts = [statistics(each, read_stats) for each in by_metric]
    shown, sides = parts[0], _by_side(parts[0])
    line = f"{shown['title']}: {sides[SIDES[0]]['positions']:,} positions"
    if "longest_win" in sides[SIDES[0]]:
        longest = max(_plies(counts["longest_win"]) for counts in sides.values())
        line += f"; the longest win takes {longest} plies{_distance_suffix(shown)}"
    if len(parts) > 1 or shown.get("metric") == WDL.name:
        line += f"; the 30-move rule draws {_by_side(parts[-1])[SIDES[0]]['changed']:,}"
    return line


def _distance_suffix(statistics: Statistics) -> str:
    return " to a capture or the end" if statistics.get("metric") == DTZ.name else ""


def _by_side(statistics: Statistics) -> dict[str, Statistics]:
    if "material" in statistics:
        return {side: statistics[side] for side in SIDES}
    return {SIDES[0]: statistics}


def _plies(win: Statistics) -> int:
    return int(win["plies"])


def _format_cell(value: int | str | None) -> str:
    return f"{value:,}" if isinstance(value, int) else value or "unknown"
