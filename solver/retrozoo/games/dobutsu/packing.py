"""Positions in numpy arrays. `bits` gives the encoding.

On the usual board a position is a uint64. On a variant it is a record of two, whose one field is
named by the variant's whole definition. So an array keeps its meaning in a file or another process.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

import numpy as np

from retrozoo.core.arrays import Bytes, Ints, Packed
from retrozoo.core.errors import InvalidInputError, InvalidPositionError
from retrozoo.core.game import Game
from retrozoo.core.position import from_state, game_of, state_of
from retrozoo.core.scalar import piece_of
from retrozoo.games.dobutsu.bits import ILLEGAL, Bounds, from_bits, group_of, to_bits
from retrozoo.games.dobutsu.pieces import CHICK, ELEPHANT, GIRAFFE, HEN
from retrozoo.games.dobutsu.position import Position, position_class, variant_of
from retrozoo.games.dobutsu.rules import HANDS
from retrozoo.games.dobutsu.variant import USUAL, Variant
from retrozoo.games.dobutsu.variant_file import variant_from
from retrozoo.games.indexer import Successors, as_packed, not_a_position

_WORDS = np.dtype(("<u8", 2))


@lru_cache
def dtype_of(variant: Variant) -> np.dtype:
    return np.dtype(np.uint64 if variant == USUAL else [(variant.definition, _WORDS)])


def variant_in(packed: Packed) -> Variant:
    """The variant of an array from `pack`."""
    if (variant := _variant_named_by(getattr(packed, "dtype", None))) is None:
        raise InvalidInputError("expected a one-dimensional array from dobutsu.pack()")
    return variant


def game_in(packed: Packed) -> Game | None:
    variant = _variant_named_by(packed.dtype)
    return game_of(position_class(variant)) if variant else None


def _variant_named_by(dtype: np.dtype | None) -> Variant | None:
    if isinstance(dtype, np.dtype) and dtype.names and dtype.names[0].startswith('{"name": '):
        variant = variant_from(dtype.names[0])
        return variant if dtype == dtype_of(variant) else None
    return USUAL if dtype == np.uint64 else None


def words_of(packed: Packed) -> Ints:
    """An array as kernels take it."""
    checked = as_packed(packed, dtype_of(variant_in(packed)), "dobutsu")
    return checked.view(np.int64).reshape(len(packed), packed.itemsize // 8)


def bounds_of(variant: Variant) -> Bounds:
    chicks, elephants, giraffes = variant.material
    return Bounds(variant.squares, variant.switches, (chicks, elephants, giraffes))


def new_state(variant: Variant, switches: int = 0) -> Ints:
    """A state for a kernel to work in."""
    return np.array(variant.new_state(switches), np.int64)


def pack(positions: Iterable[Position]) -> Packed:
    """An array of positions of one variant, rules included."""
    rest = iter(positions)
    first = [position for _, position in zip(range(1), rest, strict=False)]
    variant = first[0].variant if first and isinstance(first[0], Position) else USUAL
    bits = map(to_bits, _states_of(chain(first, rest), variant))
    if variant == USUAL:
        return np.fromiter((low for low, _ in bits), np.uint64)
    return np.fromiter(chain.from_iterable(bits), _WORDS.base).view(dtype_of(variant))


def _states_of(positions: Iterable[Position], variant: Variant) -> Iterator[tuple[int, ...]]:
    expected = position_class(variant)
    for position in positions:
        if type(position) is not expected:
            if not isinstance(position, Position):
                raise InvalidPositionError(f"{position!r} is no Dōbutsu position")
            if position.variant != variant:
                raise InvalidPositionError(
                    f"{position!r} is not of the variant {variant.name}; an array holds only one"
                )
        yield state_of(position)


def unpack(packed: Packed) -> list[Position]:
    """The positions in an array."""
    variant, positions = variant_in(packed), []
    kind, bounds, state = position_class(variant), bounds_of(variant), variant.new_state()
    for row, words in enumerate(words_of(packed).tolist()):
        low, high = words if len(words) > 1 else (words[0], 0)
        if group_of(low, high, bounds) == ILLEGAL:
            raise not_a_position(row)
        from_bits(low, high, state)
        positions.append(from_state(kind, state))
    return positions


def states(packed: Packed) -> Bytes:
    from retrozoo.games.dobutsu.array_kernels import unpack_states

    state = new_state(variant_in(packed))
    rows = np.empty((len(packed), state.size), np.uint8)
    unpack_states(words_of(packed), state, rows)
    return rows


def from_states(states: Bytes, game: Game) -> Packed:
    from retrozoo.games.dobutsu.array_kernels import pack_states

    variant = variant_of(game)
    packed = np.empty(len(states), dtype_of(variant))
    if (row := pack_states(states, bounds_of(variant), new_state(variant), words_of(packed))) >= 0:
        raise not_a_position(row)
    return packed


def successors(packed: Packed) -> Successors:
    from retrozoo.games.dobutsu.array_kernels import list_successors

    variant = variant_in(packed)
    most = len(packed) * (7 * 8 + 3 * variant.squares)  # seven pieces step; three kinds drop
    (rows, moves), after = np.empty((2, most), np.int64), np.empty(most, packed.dtype)
    size = list_successors(words_of(packed), new_state(variant), rows, moves, words_of(after))
    return Successors(rows[:size], moves[:size], after[:size])


def owned_pieces(packed: Packed, side: int) -> Ints:
    """[row]: how many chicks (hens included), elephants and giraffes a player owns."""
    rows = states(packed)
    board = rows[:, :HANDS]
    board = np.where(board == piece_of(HEN, side), piece_of(CHICK, side), board)
    pieces = (piece_of(kind, side) for kind in (CHICK, ELEPHANT, GIRAFFE))
    return np.column_stack([(board == each).sum(axis=1) + rows[:, HANDS + each] for each in pieces])
