"""From a state to its index and back, as scalar functions. `layout` explains the numbering."""

from retrozoo.core.scalar import TURN, MutableState, State
from retrozoo.games.jungle.layout import MIDDLE, VIEW, Layout
from retrozoo.games.jungle.rules import CAPTURED, FILES, WHERE, place, remove


def index_of(layout: Layout, state: State) -> int:
    """The index of a state of the layout's material, with no animal in a den.

    A digit is the place of its animal's square, less one for each earlier animal on a lower square.
    """
    mirrored = 0
    for digit in range(layout.pieces.size):
        file = state[WHERE + layout.pieces[digit]] % FILES
        if file != MIDDLE:
            mirrored = int(file > MIDDLE)
            break
    index = state[TURN] ^ layout.swapped
    for digit in range(layout.pieces.size):
        square = VIEW[layout.swapped, mirrored, state[WHERE + layout.pieces[digit]]]
        index = index * layout.radices[digit] + layout.digits[digit, square]
        for earlier in range(digit):
            index -= VIEW[layout.swapped, mirrored, state[WHERE + layout.pieces[earlier]]] < square
    return int(index)


def _square_at(layout: Layout, index: int, digit: int, taken: int) -> int:
    """The square that one digit of an index stands for, given the earlier digits' squares."""
    value = index // layout.weights[digit] % layout.radices[digit]
    while taken:
        lowest = taken & -taken
        taken ^= lowest
        value += lowest <= 1 << int(layout.squares[digit, value])
    return int(layout.squares[digit, value])


def half_size(layout: Layout) -> int:
    """The number of indices for one player to move."""
    return int(layout.radices[0] * layout.weights[0])


def set_up(layout: Layout, index: int, state: MutableState) -> bool:
    """Make a state the position that an index spells, and say whether the index is its own.

    The state must hold no animals but the layout's.
    """
    for digit in range(layout.pieces.size):
        if state[WHERE + layout.pieces[digit]] != CAPTURED:
            remove(state, int(layout.pieces[digit]))
    taken = lean = 0
    for digit in range(layout.pieces.size):
        square = _square_at(layout, index, digit, taken)
        taken |= 1 << square
        lean = lean if lean else square % FILES - MIDDLE
        place(state, int(layout.pieces[digit]), int(VIEW[layout.swapped, 0, square]))
    state[TURN] = index // half_size(layout) ^ layout.swapped
    return lean <= 0
