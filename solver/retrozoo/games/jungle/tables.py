"""Jungle's tables: one for each class of materials that play alike, under each rule set."""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from retrozoo.core import words
from retrozoo.core.arrays import Packed
from retrozoo.core.board import SIDES
from retrozoo.core.errors import InvalidInputError, MissingTableError, ResourceError
from retrozoo.core.position import Position, state_of
from retrozoo.core.scalar import SWITCHES, UNDECIDED
from retrozoo.core.value_code import ALREADY_LOST, ALREADY_WON
from retrozoo.games.indexer import NO_INDEX
from retrozoo.games.jungle.costs import MOST_PIECES, cost_of, least_memory
from retrozoo.games.jungle.equivalence import likeness
from retrozoo.games.jungle.index import index_of
from retrozoo.games.jungle.indexer import Indexer
from retrozoo.games.jungle.layout import layout
from retrozoo.games.jungle.material import Material, materials
from retrozoo.games.jungle.position import GAME
from retrozoo.games.jungle.rules import verdict
from retrozoo.games.jungle.selection import JungleSelection
from retrozoo.games.tables import (
    HISTOGRAM,
    Cost,
    Place,
    Places,
    Table,
    TableFamily,
    file_stem,
)
from retrozoo.storage.format import DTM, DTZ, VALUES, Statistics, TableKey

if TYPE_CHECKING:
    from retrozoo.retrograde.job import Job
    from retrozoo.retrograde.scratch import Scratch
    from retrozoo.storage.writer import Solution

USUAL_PIECES = 4

_SIDE_SHAPE = {
    **dict.fromkeys(("positions", "wins", "losses", "draws", "longest"), int),
    "longest_win": {"plies": int, "index": int},
    "by_plies": HISTOGRAM,
}


class JungleTable(Table):
    """A material's view of the table that it shares with its class."""

    metric: ClassVar[str] = DTM
    statistics_shape: ClassVar[Statistics] = dict.fromkeys(SIDES, _SIDE_SHAPE)

    def __init__(self, material: Material, switches: int) -> None:
        self.material, self.switches = material, switches
        self.model, self.swapped, _ = likeness(material, switches)
        self.key = TableKey(GAME.name, GAME.rule_book.name(switches), str(self.model), self.metric)
        is_dtz = self.metric == DTZ
        family = file_stem(GAME.name, self.key.rules, *[DTZ] * is_dtz)
        self.path = Path(family, f"{family}-{self.model}.h5")
        self.label = f"{material}'s DTZ" if is_dtz else str(material)
        self.selection = JungleSelection(self.key.rules, (str(material),))

    @property
    def dtz(self) -> "JungleTable":
        return table_for(self.material, self.switches, DTZ)

    @cached_property
    def indexer(self) -> Indexer:
        return Indexer(str(self.material), self.key.rules)

    def sizes(self) -> Mapping[str, int]:
        return {VALUES: self.indexer.size}

    def cost(self) -> Cost:
        return cost_of(self.material.size, self.indexer.size, self.metric == DTZ)

    def rehearsal(self) -> Table:
        return table_for(Material.parse("ELvT"), 0, self.metric)

    def solve(self, job: "Job", scratch: "Scratch") -> "Solution":
        from retrozoo.games.jungle.solver import solve

        return solve(self.model, self.switches, self.metric == DTZ, job, scratch.journal)

    def sides(self, stored: Statistics) -> Statistics:
        """The stored statistics as this material sees them, with a FEN for each longest win."""
        seen = {}
        for number, side in enumerate(SIDES):
            counts = stored[SIDES[number ^ self.swapped]]
            longest = counts["longest_win"]
            position = self.indexer.position(longest["index"]).fen()
            seen[side.value] = counts | {
                "longest_win": {"plies": longest["plies"], "position": position}
            }
        return seen


class _DtzTable(JungleTable):
    """The same positions at the same indices, with their values under the 30-move rule."""

    metric = DTZ
    statistics_shape: ClassVar[Statistics] = dict.fromkeys(
        SIDES, _SIDE_SHAPE | {"wins_by_plies": HISTOGRAM}
    )


@cache
def table_for(material: Material, switches: int, metric: str = DTM) -> JungleTable:
    return (_DtzTable if metric == DTZ else JungleTable)(material, switches)


def _covering(material: Material, switches: int) -> JungleTable:
    if material.size > MOST_PIECES:
        raise MissingTableError(
            f"the position has {material.size} pieces, and Jungle tables go up to {MOST_PIECES}; "
            "use retrozoo bestmove to search it"
        )
    return table_for(material, switches)


def read_selection(selection: JungleSelection) -> tuple[int, list[Material], int]:
    """A selection's switches, its named materials, and the most pieces in it."""
    if selection.materials and selection.pieces is not None:
        raise InvalidInputError("give materials or --pieces, not both")
    named = [Material.parse(name) for name in selection.materials]
    usual = USUAL_PIECES if selection.pieces is None else selection.pieces
    pieces = max((material.size for material in named), default=usual)
    if not 2 <= pieces <= 16:
        raise InvalidInputError(f"--pieces is {pieces}; a Jungle position has 2 to 16")
    if pieces > MOST_PIECES:
        memory = words.size(least_memory(pieces))
        raise ResourceError(
            f"one table of {pieces} pieces would need {memory} of memory; "
            f"retrozoo builds Jungle tables of up to {MOST_PIECES} pieces"
        )
    return GAME.rule_book.parse(selection.rules), named, pieces


class _Family(TableFamily[JungleSelection]):
    has_dtz = True

    def select(self, selection: JungleSelection) -> list[Table]:
        switches, named, pieces = read_selection(selection)
        wanted = [ending for material in named for ending in material.endings()] or [
            material for size in range(2, pieces + 1) for material in materials(size)
        ]
        by_size = sorted(wanted, key=lambda material: material.size)
        metrics = selection.metric or (DTM,)
        tables = (table_for(each, switches, metric) for each in by_size for metric in metrics)
        return list(dict.fromkeys(tables))

    def narrow(self, selection: JungleSelection) -> tuple[Table, None]:
        switches, named, _ = read_selection(selection)
        if not named:
            raise InvalidInputError("give a material, such as ERvLT")
        return _covering(named[0], switches), None

    def table(self, key: TableKey) -> Table:
        table = _covering(Material.parse(key.material), GAME.rule_book.parse(key.rules))
        return table.dtz if key.metric == DTZ else table

    def locate(self, position: Position) -> Place | None:
        state = state_of(position)
        if verdict(state) != UNDECIDED:
            return None
        table = _covering(Material.of(state), state[SWITCHES])
        return Place(table, index_of(layout(table.material, table.switches), state))

    def locate_many(self, packed: Packed) -> Iterator[Places]:
        from retrozoo.games.jungle import sorting

        numbers = sorting.material_numbers(packed)
        for over, code in (
            (sorting.OVER_AND_LOST, ALREADY_LOST),
            (sorting.OVER_AND_WON, ALREADY_WON),
        ):
            if size := (rows := np.flatnonzero(numbers == over)).size:
                yield Places(rows, None, np.full(size, NO_INDEX), np.full(size, code, np.uint8))
        for switches in np.flatnonzero(np.bincount(packed["rules"])).tolist():
            own = numbers * (packed["rules"] == switches)
            wanted = sorting.numbers_among(own)
            if wanted:  # refuse too many pieces before looking for their class
                _covering(sorting.material_of(max(wanted, key=int.bit_count)), switches)
            for material, rows, at in sorting.index_by_class(packed, own, wanted, switches):
                yield Places(rows, table_for(material, switches), at, np.zeros(at.size, np.uint8))


FAMILY = _Family()
