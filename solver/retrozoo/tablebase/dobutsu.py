"""Dōbutsu's tables, one for each variant, rule set and handicap.

Captured pieces return to play, so one table covers a whole game and has no dependencies. It stores
values only for the first part of the index. In the rest the lions touch or one has made a try, and
the rules give the value. A second dataset has one bit per index for "reachable from the start".
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self, cast

import numpy as np

from retrozoo.core.errors import InvalidInputError
from retrozoo.core.metrics import ALREADY_LOST, NO_POSITION, WIN_IN_1
from retrozoo.core.position import Position, game_of, state_of
from retrozoo.core.types import FIRST, RULE_FLAGS, SECOND, Bytes, Flags, Ints, Packed
from retrozoo.games.dobutsu import arrays
from retrozoo.games.dobutsu.index import (
    LANES,
    Placements,
    index_of,
    index_scheme,
    is_stored,
    placements_of,
    terminal_code,
)
from retrozoo.games.dobutsu.indexer import Indexer, group_by_table, index_packed
from retrozoo.games.dobutsu.position import GAME, load_variant, parse_definition, position_class
from retrozoo.games.dobutsu.position import Position as DobutsuPosition
from retrozoo.games.dobutsu.rules import NO_DROPS, SAFE_TRY
from retrozoo.games.dobutsu.variant import (
    RULE_BOOK,
    STANDARD_VARIANT,
    Material,
    Variant,
    count_pieces,
    parse_ownership,
)
from retrozoo.games.index import NO_INDEX
from retrozoo.storage.format import REACHABLE, VALUES, Statistics, TableKey
from retrozoo.tablebase.table import (
    HISTOGRAM,
    Location,
    Locations,
    PositionFilter,
    Selection,
    Table,
    TableFamily,
    file_stem,
)


@dataclass(frozen=True)
class DobutsuSelection(Selection):
    """Selects one table. A material such as GGEvECC only filters that table's positions."""

    game = GAME
    advice = "for a handicap game, use --without elephant"

    variant: Variant = STANDARD_VARIANT
    without: tuple[str, ...] = ()

    @classmethod
    def of(cls, *, variant: Any = None, **options: object) -> Self:
        return super().of(variant=load_variant(variant), **options)

    @property
    def material(self) -> Material:
        return self.variant.material.without(self.without)

    @property
    def rule_flags(self) -> int:
        return self.variant.rule_flags_with(self.rules)


class DobutsuTable(Table):
    statistics_shape: Statistics = {  # noqa: RUF012
        **dict.fromkeys(("reachable", "wins", "losses", "draws", "longest"), int),
        "start": {"outcome": str, "plies": int | None},
        "terminal": dict.fromkeys(("wins", "losses"), int),
        "non_terminal": dict.fromkeys(("positions", "wins", "losses", "draws"), int),
        "by_plies": HISTOGRAM,
    }
    unstored_codes = (ALREADY_LOST, WIN_IN_1)  # the opponent has made a try; a lion can be taken

    def __init__(self, variant: Variant, material: Material, rule_flags: int) -> None:
        self.variant, self.material, self.rule_flags = variant, material, rule_flags
        self.scheme = index_scheme(variant, material, rule_flags)
        self._missing = missing = tuple(material.missing_from(variant.material))
        is_standard = variant == STANDARD_VARIANT
        added = RULE_BOOK.name(rule_flags & ~variant.rule_flags)  # to the variant's own rules
        definition = "" if is_standard else variant.definition
        self.key = TableKey(
            GAME.name, RULE_BOOK.name(rule_flags), str(material), variant=definition
        )
        parts = [*[variant.stem] * (not is_standard), added, *["without"] * bool(missing), *missing]
        self.path = Path(file_stem(GAME.name, *parts) + ".h5")
        self.label = game_of(position_class(variant)).title
        self.label += f" without {', '.join(missing)}" if missing else ""
        self.selection = DobutsuSelection(added, variant=variant, without=missing)

    @property
    def placements(self) -> Placements:
        return placements_of(self.scheme, self.material)

    @cached_property
    def indexer(self) -> Indexer:
        return Indexer(self._missing, self.key.rules, variant=self.variant)

    @property
    def start(self) -> DobutsuPosition:
        return DobutsuPosition.start(self.key.rules, self._missing, variant=self.variant)

    def new_state(self) -> Ints:
        """Return a scratch state for a kernel."""
        return arrays.new_state(self.variant, self.rule_flags)

    def sizes(self) -> Mapping[str, int]:
        scheme, lanes = self.scheme, self.scheme.placements * LANES
        return {VALUES: scheme.live_pairs * lanes, REACHABLE: len(scheme.lions) * lanes // 8}

    def codes_by_rule(self, indices: Ints) -> Bytes:
        """Compute the codes of indices past those that the table stores."""
        from retrozoo.games.dobutsu.kernels import terminal_codes

        codes = np.empty(indices.size, np.uint8)
        terminal_codes(self.placements, indices, self.new_state(), codes)
        return codes


_table = cache(DobutsuTable)


def table_for(
    material: Material, rule_flags: int, variant: Variant = STANDARD_VARIANT
) -> DobutsuTable:
    """Return the table that covers a material under some rules.

    Under no-drops, captured pieces leave the game, so the variant's full table covers every
    material.

    Safe-try shares the standard table. Play goes on from an attacked lion on the far rank only if
    the opponent has declined to capture it. That is never the best move, so every indexed position
    keeps its value, and the other positions are one move away from indexed ones.
    """
    material = variant.material if rule_flags & NO_DROPS else material
    return _table(variant, material, rule_flags & ~SAFE_TRY)


def require_own_table(selection: DobutsuSelection) -> None:
    """Reject a handicap under no-drops, which has no table, and so no statistics, of its own."""
    if selection.without and selection.rule_flags & NO_DROPS:
        raise InvalidInputError(
            "under no-drops one table holds every smaller material, and it counts from the whole "
            "start; leave out --without, or give the smaller start as a --variant"
        )


class _Family(TableFamily[DobutsuSelection]):
    selection = DobutsuSelection
    has_reachable = True

    def select(self, selection: DobutsuSelection) -> list[Table]:
        if selection.materials:
            raise InvalidInputError(f"Dōbutsu's tables take no material; {selection.advice}")
        DobutsuPosition.start(selection.rules, variant=selection.variant)  # validates the rules
        return [table_for(selection.material, selection.rule_flags, selection.variant)]

    def table_and_filter(self, selection: DobutsuSelection) -> tuple[Table, PositionFilter | None]:
        require_own_table(selection)
        if not selection.materials:
            return self.select(selection)[0], None
        text, variant = selection.materials[0], selection.variant
        owned = parse_ownership(text)
        material = Material(*map(sum, zip(*owned, strict=True)))
        if selection.without and material != selection.material:
            raise InvalidInputError(f"{text} is not what --without leaves")
        if not material.is_within(variant.material):
            raise InvalidInputError(f"{text} has more pieces than the start, {variant.start}")
        sides = (FIRST, SECOND) if selection.rule_flags & NO_DROPS else (FIRST,)

        def matches(packed: Packed) -> Flags:
            same = [arrays.owned_pieces(packed, side) == owned[side] for side in sides]
            return np.asarray(np.all(same, axis=(0, 2)))

        return table_for(material, selection.rule_flags, variant), matches

    def table(self, key: TableKey) -> Table:
        variant = parse_definition(key.variant)
        material = Material(*map(min, map(key.material.count, "CEG"), variant.material))
        return table_for(material, variant.rule_flags_with(key.rules), variant)

    def locate(self, position: Position) -> Location | None:
        state, variant = state_of(position), cast(DobutsuPosition, position).variant
        table = table_for(Material(*count_pieces(state)), state[RULE_FLAGS], variant)
        if (offset := index_of(table.scheme, state)) == NO_INDEX and position.result():
            return None
        code = NO_POSITION if is_stored(table.scheme, offset) else terminal_code(state)
        return Location(table, offset, code)

    def locate_many(self, packed: Packed) -> Iterator[Locations]:
        for rule_flags, material, rows in group_by_table(packed):
            table = table_for(material, rule_flags, arrays.variant_in(packed))
            yield Locations(rows, table, *index_packed(table.scheme, packed[rows]))


FAMILY = _Family()
