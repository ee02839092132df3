"""The public `dobutsu.Indexer`, and indexing of arrays. `index` describes the numbering."""

from collections.abc import Iterable, Iterator

import numpy as np

from retrozoo.core import position
from retrozoo.core.game import STANDARD
from retrozoo.core.position import from_state, state_of
from retrozoo.core.types import RULE_FLAGS, Bytes, Flags, Ints, Packed
from retrozoo.games.dobutsu.arrays import bounds_of, dtype_of, new_state, variant_in, words_of
from retrozoo.games.dobutsu.index import (
    LANES,
    IndexScheme,
    decode_index,
    index_of,
    index_scheme,
    placements_of,
)
from retrozoo.games.dobutsu.packed import GROUP_SHAPE, ILLEGAL
from retrozoo.games.dobutsu.position import Position, VariantLike, load_variant, position_class
from retrozoo.games.dobutsu.rules import NO_DROPS
from retrozoo.games.dobutsu.variant import Material, count_pieces
from retrozoo.games.index import NO_INDEX, group_rows, not_a_position
from retrozoo.games.index import Indexer as BaseIndexer


class Indexer(BaseIndexer[Position]):
    """Numbers the positions of the whole game or a variant, or of either `without` some pieces.

    A number stands for a position as the mover sees it, so it comes back with the first player
    to move, and perhaps mirrored. Under no-drops, every smaller material is numbered too.
    """

    def __init__(
        self, without: Iterable[str] = (), rules: str = STANDARD, *, variant: VariantLike = None
    ) -> None:
        self._variant = load_variant(variant)
        self._rule_flags = self._variant.rule_flags_with(rules)
        self._material = self._variant.material.without(without)
        self._scheme = index_scheme(self._variant, self._material, self._rule_flags)
        self.size = len(self._scheme.lions) * self._scheme.placements * LANES

    def indices(self, packed: Packed) -> Ints:
        found = np.full(len(packed), NO_INDEX, np.int64)
        for rule_flags, material, rows in group_by_table(packed):
            if variant_in(packed) == self._variant and self._covers(rule_flags, material):
                found[rows] = index_packed(self._scheme, packed[rows])[0]
        return found

    def _index(self, position: position.Position) -> int:
        if not isinstance(position, Position) or position.variant != self._variant:
            return NO_INDEX
        state = state_of(position)
        covered = self._covers(state[RULE_FLAGS], Material(*count_pieces(state)))
        return index_of(self._scheme, state) if covered else NO_INDEX

    def _covers(self, rule_flags: int, material: Material) -> bool:
        if self._rule_flags & NO_DROPS:
            return bool(rule_flags & NO_DROPS) and material.is_within(self._material)
        return material == self._material

    def _position(self, index: int) -> Position | None:
        state = self._variant.new_state(self._rule_flags)
        decode_index(placements_of(self._scheme, self._material), index, state)
        is_position = index_of(self._scheme, state) == index
        return from_state(position_class(self._variant), state) if is_position else None

    def _positions(self, indices: Ints) -> tuple[Packed, Flags]:
        from retrozoo.games.dobutsu.kernels import decode_indices

        packed = np.zeros(indices.size, dtype_of(self._variant))
        valid, state = np.zeros(indices.size, np.bool_), new_state(self._variant, self._rule_flags)
        table = placements_of(self._scheme, self._material)
        decode_indices(table, indices, state, words_of(packed), valid)
        return packed, valid


def index_packed(scheme: IndexScheme, packed: Packed) -> tuple[Ints, Bytes]:
    """Return each position's index, and its code if the table does not store it."""
    from retrozoo.games.dobutsu.kernels import index_rows

    indices, codes = np.empty(len(packed), np.int64), np.empty(len(packed), np.uint8)
    index_rows(scheme, words_of(packed), new_state(variant_in(packed)), indices, codes)
    return indices, codes


def group_by_table(packed: Packed) -> Iterator[tuple[int, Material, Ints | slice]]:
    """Yield each combination of rule flags and material in an array, with the rows that have it."""
    from retrozoo.games.dobutsu.kernels import classify

    words = words_of(packed)
    groups = np.empty(len(words), np.int16)
    classify(words, bounds_of(variant_in(packed)), groups)
    if ILLEGAL in groups:
        raise not_a_position(int(np.argmax(groups == ILLEGAL)))
    for group, rows in group_rows(groups):
        rule_flags, *material = map(int, np.unravel_index(group, GROUP_SHAPE))
        yield rule_flags, Material(*material), rows
