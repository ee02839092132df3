"""Dōbutsu's tables: one for the whole game, and one for each handicap."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from retrozoo.core.arrays import Bytes, Flags, Ints, Packed
from retrozoo.core.errors import InvalidInputError
from retrozoo.core.position import Position, state_of
from retrozoo.core.scalar import SWITCHES
from retrozoo.core.value_code import ALREADY_LOST, NO_POSITION, WIN_IN_1
from retrozoo.games.dobutsu import packing, position
from retrozoo.games.dobutsu.index import index_of, is_stored, terminal_code
from retrozoo.games.dobutsu.indexer import Indexer, group_by_table, locate_packed
from retrozoo.games.dobutsu.layout import LANES, LIVE_PAIRS, PAIRS, placements
from retrozoo.games.dobutsu.material import Material, count_pieces, parse_ownership
from retrozoo.games.dobutsu.position import GAME
from retrozoo.games.dobutsu.rules import SAFE_TRY
from retrozoo.games.dobutsu.selection import DobutsuSelection
from retrozoo.games.indexer import NO_INDEX
from retrozoo.games.tables import (
    HISTOGRAM,
    Cost,
    Place,
    Places,
    Table,
    TableFamily,
    file_stem,
)
from retrozoo.storage.format import REACHABLE, VALUES, Statistics, TableKey

if TYPE_CHECKING:
    from retrozoo.retrograde.job import Job
    from retrozoo.retrograde.scratch import Scratch
    from retrozoo.storage.writer import Solution

# Measured on the whole game, for each placement.
_SECONDS, _MEMORY, _DISK = 5.5e-5, 2700, 420


class DobutsuTable(Table):
    statistics_shape: ClassVar[Statistics] = {
        **dict.fromkeys(("reachable", "wins", "losses", "draws", "longest"), int),
        "start": {"outcome": str, "plies": int | None},
        "terminal": dict.fromkeys(("wins", "losses"), int),
        "non_terminal": dict.fromkeys(("positions", "wins", "losses", "draws"), int),
        "by_plies": HISTOGRAM,
    }
    unstored_codes = (ALREADY_LOST, WIN_IN_1)  # lost to a try; can capture the lion

    def __init__(self, material: Material, switches: int) -> None:
        self.material, self.switches = material, switches
        self.placements = placements(material)
        missing = list(material.missing())
        handicap = ["without", *missing] if missing else []
        self.key = TableKey(GAME.name, GAME.rule_book.name(switches), str(material))
        self.path = Path(file_stem(GAME.name, self.key.rules, *handicap) + ".h5")
        self.label = GAME.title + (f" without {', '.join(missing)}" if missing else "")
        self.selection = DobutsuSelection(self.key.rules, without=tuple(missing))

    @cached_property
    def indexer(self) -> Indexer:
        return Indexer(self.material.missing(), self.key.rules)

    @property
    def start(self) -> position.Position:
        return position.Position.start(self.key.rules, self.material.missing())

    def sizes(self) -> Mapping[str, int]:
        lanes = self.placements.slots.size * LANES
        return {VALUES: LIVE_PAIRS * lanes, REACHABLE: PAIRS * lanes // 8}

    def codes_by_rule(self, indices: Ints) -> Bytes:
        from retrozoo.games.dobutsu.array_kernels import new_state, terminal_codes

        codes = np.empty(indices.size, np.uint8)
        terminal_codes(self.placements, indices, new_state(), codes)
        return codes

    def cost(self) -> Cost:
        size = self.placements.slots.size
        return Cost(_SECONDS * size, _MEMORY * size, _DISK * size)

    def solve(self, job: "Job", scratch: "Scratch") -> "Solution":
        from retrozoo.games.dobutsu.solver import solve

        return solve(self.placements, self.switches, self.indexer.index(self.start), job)


_table = cache(DobutsuTable)


def table_for(material: Material, switches: int) -> DobutsuTable:
    """The table that answers for some rules.

    Under safe-try, play goes on from an attacked lion on the far rank only if the opponent has
    passed over its capture. That is never the best move, so every indexed position keeps its value,
    and the others are one move from indexed ones.
    """
    return _table(material, switches & ~SAFE_TRY)


class _Family(TableFamily[DobutsuSelection]):
    has_reachable = True

    def select(self, selection: DobutsuSelection) -> list[Table]:
        if selection.materials:
            raise InvalidInputError(f"Dōbutsu's tables take no material; {selection.advice}")
        return [
            table_for(Material.without(selection.without), GAME.rule_book.parse(selection.rules))
        ]

    def narrow(self, selection: DobutsuSelection) -> tuple[Table, Callable[[Packed], Flags] | None]:
        if not selection.materials:
            return self.select(selection)[0], None
        mover, opponent = parse_ownership(selection.materials[0])
        material = Material(*map(sum, zip(mover, opponent, strict=True)))
        if selection.without and material != Material.without(selection.without):
            raise InvalidInputError(f"{selection.materials[0]} is not what --without leaves")
        table = table_for(material, GAME.rule_book.parse(selection.rules))
        return table, lambda packed: (packing.first_players_pieces(packed) == mover).all(axis=1)

    def table(self, key: TableKey) -> Table:
        material = Material(*(min(key.material.count(letter), 2) for letter in "CEG"))
        return table_for(material, GAME.rule_book.parse(key.rules))

    def locate(self, position: Position) -> Place | None:
        state = state_of(position)
        table = table_for(Material(*count_pieces(state)), state[SWITCHES])
        if (at := index_of(table.placements, state)) == NO_INDEX and position.result():
            return None
        return Place(
            table, at, NO_POSITION if is_stored(table.placements, at) else terminal_code(state)
        )

    def locate_many(self, packed: Packed) -> Iterator[Places]:
        for switches, material, rows in group_by_table(packed):
            table = table_for(material, switches)
            yield Places(rows, table, *locate_packed(table.placements, packed[rows]))


FAMILY = _Family()
