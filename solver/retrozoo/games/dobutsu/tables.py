"""Dōbutsu's tables: one for each variant, rule set and handicap."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, cast

import numpy as np

from retrozoo.core.arrays import Bytes, Flags, Ints, Packed
from retrozoo.core.errors import InvalidInputError
from retrozoo.core.position import Position, game_of, state_of
from retrozoo.core.scalar import FIRST, SECOND, SWITCHES
from retrozoo.core.value_code import ALREADY_LOST, NO_POSITION, WIN_IN_1
from retrozoo.games.dobutsu import packing
from retrozoo.games.dobutsu.game import GAME
from retrozoo.games.dobutsu.index import index_of, is_stored, terminal_code
from retrozoo.games.dobutsu.indexer import Indexer, group_by_table, locate_packed
from retrozoo.games.dobutsu.layout import LANES, Placements, layout_of, placements_of
from retrozoo.games.dobutsu.material import Material, count_pieces, parse_ownership
from retrozoo.games.dobutsu.position import Position as DobutsuPosition
from retrozoo.games.dobutsu.position import position_class
from retrozoo.games.dobutsu.rules import NO_DROPS, SAFE_TRY
from retrozoo.games.dobutsu.selection import DobutsuSelection
from retrozoo.games.dobutsu.solver.cost import cost_of
from retrozoo.games.dobutsu.variant import RULE_BOOK, USUAL, Variant
from retrozoo.games.dobutsu.variant_file import variant_from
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
    from retrozoo.games.dobutsu.solver.terminal import TerminalCodes
    from retrozoo.retrograde.job import Job
    from retrozoo.retrograde.scratch import Scratch
    from retrozoo.storage.writer import Solution


class DobutsuTable(Table):
    statistics_shape: ClassVar[Statistics] = {
        **dict.fromkeys(("reachable", "wins", "losses", "draws", "longest"), int),
        "start": {"outcome": str, "plies": int | None},
        "terminal": dict.fromkeys(("wins", "losses"), int),
        "non_terminal": dict.fromkeys(("positions", "wins", "losses", "draws"), int),
        "by_plies": HISTOGRAM,
    }
    unstored_codes = (ALREADY_LOST, WIN_IN_1)  # lost to a try; can capture the lion

    def __init__(self, variant: Variant, material: Material, switches: int) -> None:
        self.variant, self.material, self.switches = variant, material, switches
        self.layout = layout_of(variant, material, switches)
        self._missing = missing = tuple(material.missing_from(variant.material))
        usual, added = variant == USUAL, RULE_BOOK.name(switches & ~variant.switches)
        definition = "" if usual else variant.definition
        self.key = TableKey(GAME.name, RULE_BOOK.name(switches), str(material), variant=definition)
        parts = [*[variant.stem] * (not usual), added, *["without"] * bool(missing), *missing]
        self.path = Path(file_stem(GAME.name, *parts) + ".h5")
        self.label = game_of(position_class(variant)).title
        self.label += f" without {', '.join(missing)}" if missing else ""
        self.selection = DobutsuSelection(added, variant=variant, without=missing)

    @property
    def placements(self) -> Placements:
        return placements_of(self.layout, self.material)

    @cached_property
    def indexer(self) -> Indexer:
        return Indexer(self._missing, self.key.rules, variant=self.variant)

    @property
    def start(self) -> DobutsuPosition:
        return DobutsuPosition.start(self.key.rules, self._missing, variant=self.variant)

    def new_state(self) -> Ints:
        """A state for a kernel to work in."""
        return packing.new_state(self.variant, self.switches)

    def sizes(self) -> Mapping[str, int]:
        layout, lanes = self.layout, self.layout.placements * LANES
        return {VALUES: layout.live_pairs * lanes, REACHABLE: len(layout.lions) * lanes // 8}

    def terminal_codes(self, start: int, stop: int, stored: Bytes) -> Bytes:
        """As Tanaka counts: the mover can capture the lion, or else has lost to a try."""
        return self._terminal.between(start, stop)

    @cached_property
    def _terminal(self) -> "TerminalCodes":
        from retrozoo.games.dobutsu.solver.terminal import TerminalCodes

        return TerminalCodes(self.placements, self.variant, self.switches)

    def codes_by_rule(self, indices: Ints) -> Bytes:
        """The codes of some indices beyond those that the table stores."""
        from retrozoo.games.dobutsu.array_kernels import terminal_codes

        codes = np.empty(indices.size, np.uint8)
        terminal_codes(self.placements, indices, self.new_state(), codes)
        return codes

    def cost(self) -> Cost:
        return cost_of(self.layout, self.material)

    def rehearsal(self) -> Table:
        return table_for(Material(chicks=2, elephants=1, giraffes=1), 0)  # long enough for a tail

    def solve(self, job: "Job", scratch: "Scratch") -> "Solution":
        from retrozoo.games.dobutsu.solver.phases import solve

        start = self.indexer.index(self.start)
        return solve(self.placements, self.variant, self.switches, start, job, scratch)


_table = cache(DobutsuTable)


def table_for(material: Material, switches: int, variant: Variant = USUAL) -> DobutsuTable:
    """The table that answers for some pieces and rules.

    Under no-drops, it is that of all the variant's pieces.

    Under safe-try, play goes on from an attacked lion on the far rank only if the opponent has
    passed over its capture. That is never the best move, so every indexed position keeps its value,
    and the others are one move from indexed ones.
    """
    material = variant.material if switches & NO_DROPS else material
    return _table(variant, material, switches & ~SAFE_TRY)


def insist_on_own_table(selection: DobutsuSelection) -> None:
    """Refuse to count from a handicap start for which no table has counted."""
    if selection.without and selection.switches & NO_DROPS:
        raise InvalidInputError(
            "under no-drops one table holds every smaller material, and it counts from the whole "
            "start; leave out --without, or give the smaller start as a --variant"
        )


class _Family(TableFamily[DobutsuSelection]):
    has_reachable = True

    def select(self, selection: DobutsuSelection) -> list[Table]:
        if selection.materials:
            raise InvalidInputError(f"Dōbutsu's tables take no material; {selection.advice}")
        DobutsuPosition.start(selection.rules, variant=selection.variant)  # they must agree
        return [table_for(selection.material, selection.switches, selection.variant)]

    def narrow(self, selection: DobutsuSelection) -> tuple[Table, Callable[[Packed], Flags] | None]:
        insist_on_own_table(selection)
        if not selection.materials:
            return self.select(selection)[0], None
        text, variant = selection.materials[0], selection.variant
        owned = parse_ownership(text)
        material = Material(*map(sum, zip(*owned, strict=True)))
        if selection.without and material != selection.material:
            raise InvalidInputError(f"{text} is not what --without leaves")
        if not material.is_within(variant.material):
            raise InvalidInputError(f"{text} has more pieces than the start, {variant.start}")
        sides = (FIRST, SECOND) if selection.switches & NO_DROPS else (FIRST,)

        def keeps(packed: Packed) -> Flags:
            same = [packing.owned_pieces(packed, side) == owned[side] for side in sides]
            return np.asarray(np.all(same, axis=(0, 2)))

        return table_for(material, selection.switches, variant), keeps

    def table(self, key: TableKey) -> Table:
        variant = variant_from(key.variant)
        material = Material(*map(min, map(key.material.count, "CEG"), variant.material))
        return table_for(material, variant.switches_with(key.rules), variant)

    def locate(self, position: Position) -> Place | None:
        state, variant = state_of(position), cast(DobutsuPosition, position).variant
        table = table_for(Material(*count_pieces(state)), state[SWITCHES], variant)
        if (at := index_of(table.layout, state)) == NO_INDEX and position.result():
            return None
        code = NO_POSITION if is_stored(table.layout, at) else terminal_code(state)
        return Place(table, at, code)

    def locate_many(self, packed: Packed) -> Iterator[Places]:
        for switches, material, rows in group_by_table(packed):
            table = table_for(material, switches, packing.variant_in(packed))
            yield Places(rows, table, *locate_packed(table.layout, packed[rows]))


FAMILY = _Family()
