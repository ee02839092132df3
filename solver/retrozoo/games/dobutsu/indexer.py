"""Dōbutsu's index, for users."""

from collections.abc import Iterable, Iterator

import numpy as np

from retrozoo.core import position
from retrozoo.core.arrays import Bytes, Flags, Ints, Packed
from retrozoo.core.position import from_state, state_of
from retrozoo.core.rule_sets import STANDARD
from retrozoo.core.scalar import SWITCHES
from retrozoo.games import indexer
from retrozoo.games.dobutsu.index import index_of, set_up
from retrozoo.games.dobutsu.layout import LANES, PAIRS, Placements, placements
from retrozoo.games.dobutsu.material import Material, count_pieces
from retrozoo.games.dobutsu.packing import DTYPE
from retrozoo.games.dobutsu.position import GAME, Position
from retrozoo.games.dobutsu.rules import STATE_SIZE
from retrozoo.games.indexer import NO_INDEX, as_packed, group_rows, not_a_position


class Indexer(indexer.Indexer[Position]):
    """Numbers the positions of the whole game, or of the game `without` some pieces.

    A number stands for a position as the mover sees it, so it comes back with the first player
    to move, and perhaps mirrored.
    """

    def __init__(self, without: Iterable[str] = (), rules: str = STANDARD) -> None:
        self._material = Material.without(without)
        self._switches = GAME.rule_book.parse(rules)
        self._placements = placements(self._material)
        self.size = PAIRS * self._placements.slots.size * LANES

    def indices(self, packed: Packed) -> Ints:
        found = np.full(len(packed), NO_INDEX, np.int64)
        for _, material, rows in group_by_table(packed):
            if material == self._material:
                found[rows] = locate_packed(self._placements, packed[rows])[0]
        return found

    def _index(self, position: position.Position) -> int:
        if not isinstance(position, Position) or count_pieces(state_of(position)) != self._material:
            return NO_INDEX
        return index_of(self._placements, state_of(position))

    def _position(self, index: int) -> Position | None:
        state = [0] * STATE_SIZE
        state[SWITCHES] = self._switches
        set_up(self._placements, index, state)
        return from_state(Position, state) if index_of(self._placements, state) == index else None

    def _positions(self, indices: Ints) -> tuple[Packed, Flags]:
        from retrozoo.games.dobutsu.array_kernels import new_state, spell_out

        bits, valid = np.zeros(indices.size, np.int64), np.zeros(indices.size, np.bool_)
        spell_out(self._placements, indices, new_state(self._switches), bits, valid)
        return bits.view(DTYPE), valid


def locate_packed(table: Placements, packed: Packed) -> tuple[Ints, Bytes]:
    from retrozoo.games.dobutsu.array_kernels import locate, new_state

    bits = as_packed(packed, DTYPE, GAME.name).view(np.int64)
    indices, codes = np.empty(bits.size, np.int64), np.empty(bits.size, np.uint8)
    locate(table, bits, new_state(), indices, codes)
    return indices, codes


def group_by_table(packed: Packed) -> Iterator[tuple[int, Material, Ints | slice]]:
    """The switches and materials in an array of positions, each with its rows."""
    from retrozoo.games.dobutsu.array_kernels import GROUP_SHAPE, ILLEGAL, classify, new_state

    bits = as_packed(packed, DTYPE, GAME.name).view(np.int64)
    groups = np.empty(bits.size, np.uint8)
    classify(bits, new_state(), groups)
    if ILLEGAL in groups:
        raise not_a_position(int(np.argmax(groups == ILLEGAL)))
    for group, rows in group_rows(groups):
        switches, *material = map(int, np.unravel_index(group, GROUP_SHAPE))
        yield switches, Material(*material), rows
