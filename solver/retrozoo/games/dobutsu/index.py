"""From a state to its index and back, as scalar functions. `layout` explains the numbering."""

import numpy as np

from retrozoo.core.scalar import EMPTY, FIRST, SWITCHES, TIED, TURN, WON, State, piece_of
from retrozoo.core.value_code import ALREADY_LOST, ALREADY_WON, DRAWN, NO_POSITION, WIN_IN_1
from retrozoo.games.dobutsu.layout import (
    ABSENT,
    FREE,
    FREE_SQUARES,
    IN_HAND,
    KINDS,
    LANES,
    LIONS,
    LIVE_PAIRS,
    MIRROR,
    PAIR_OF,
    PIECES,
    SLOT_BITS,
    Placements,
)
from retrozoo.games.dobutsu.rules import (
    CHICK,
    HANDS,
    HEN,
    LION,
    SQUARES,
    attacks_lion,
    has_arrived,
    lion_square,
    lowest_square,
    verdict,
)
from retrozoo.games.indexer import NO_INDEX

_SLOT = (1 << SLOT_BITS) - 1
_TWO_SLOTS = (1 << 2 * SLOT_BITS) - 1
_SQUARE_SET = (1 << FREE_SQUARES) - 1

# _VIEW[turn, mirrored, square] is the real square that the mover sees there, and the reverse.
_VIEW = np.array([[np.arange(SQUARES), MIRROR], [np.arange(SQUARES)[::-1], MIRROR[::-1]]])

# One integer holds five sets of free squares: each kind's, the hens', and the second player's.
_HENS, _SECONDS = KINDS * FREE_SQUARES, (KINDS + 1) * FREE_SQUARES
_SETS_OF = np.zeros(32, np.int64)
for _side in range(2):
    for _kind in range(KINDS):
        _SETS_OF[piece_of(CHICK + _kind, _side)] = 1 << _kind * FREE_SQUARES | _side << _SECONDS
    _SETS_OF[piece_of(HEN, _side)] = _SETS_OF[piece_of(CHICK, _side)] | 1 << _HENS


def slot_of(slots: int, piece: int) -> int:
    return slots >> SLOT_BITS * piece & _SLOT


def with_slot(slots: int, piece: int, slot: int) -> int:
    return slots & ~(_SLOT << SLOT_BITS * piece) | slot << SLOT_BITS * piece


def placement_of(table: Placements, slots: int) -> tuple[int, int]:
    """The placement with these slots, and a bit for each kind whose two are out of order."""
    total = int(
        table.offsets[0, slots & _TWO_SLOTS]
        + table.offsets[1, slots >> 2 * SLOT_BITS & _TWO_SLOTS]
        + table.offsets[2, slots >> 4 * SLOT_BITS & _TWO_SLOTS]
    )
    return int(table.numbers[total >> KINDS]), total & (1 << KINDS) - 1


def index_of(table: Placements, state: State) -> int:
    """The index of a state of the table's material; NO_INDEX if a lion is taken, or the mover's
    is on the far rank.
    """
    turn = state[TURN]
    if state[HANDS + piece_of(LION, 0)] or state[HANDS + piece_of(LION, 1)]:
        return NO_INDEX
    if has_arrived(state, turn):
        return NO_INDEX
    mine, theirs = lion_square(state, turn), lion_square(state, 1 - turn)
    smallest = NO_INDEX
    for mirrored in range(2):
        pair = int(PAIR_OF[_VIEW[turn, mirrored, mine], _VIEW[turn, mirrored, theirs]])
        if pair >= 0:
            spelling = _spell(table, state, pair, mirrored)
            smallest = spelling if smallest == NO_INDEX else min(smallest, spelling)
    return smallest


def _spell(table: Placements, state: State, pair: int, mirrored: int) -> int:
    turn, sets = state[TURN], 0
    for free in range(FREE_SQUARES):
        sets |= int(_SETS_OF[state[_VIEW[turn, mirrored, FREE[pair, free]]]]) << free
    slots = lane = 0
    for kind in range(KINDS):
        on_board = sets >> kind * FREE_SQUARES & _SQUARE_SET
        theirs_held = state[HANDS + piece_of(CHICK + kind, 1 - turn)]
        held = theirs_held + state[HANDS + piece_of(CHICK + kind, turn)]
        for piece in range(2 * kind, 2 * kind + 2):
            if on_board:
                free = lowest_square(on_board)
                on_board &= on_board - 1
                slot = 2 * free + (sets >> _HENS + free & 1)
                is_theirs = sets >> _SECONDS + free & 1 ^ turn
            else:
                slot, is_theirs = IN_HAND if held > 0 else ABSENT, int(theirs_held > 0)
                held, theirs_held = held - 1, theirs_held - 1
            slots |= slot << SLOT_BITS * piece
            lane |= is_theirs << piece
    return (pair * table.slots.size + placement_of(table, slots)[0]) * LANES + lane


def set_up(table: Placements, index: int, state: State) -> None:
    """Make a state the position that an index spells, with the first player to move.

    The index belongs to that position only if `index_of` gives it back.
    """
    word, lane = index // LANES, index % LANES
    pair, slots = word // table.slots.size, int(table.slots[word % table.slots.size])
    for entry in range(len(state) + SWITCHES):
        state[entry] = EMPTY
    state[TURN] = FIRST
    for side in range(2):
        state[LIONS[pair, side]] = piece_of(LION, side)
    for piece in range(PIECES):
        slot, kind, side = slot_of(slots, piece), CHICK + piece // 2, lane >> piece & 1
        if slot == IN_HAND:
            state[HANDS + piece_of(kind, side)] += 1
        elif slot != ABSENT:
            state[FREE[pair, slot // 2]] = piece_of(HEN if slot & 1 else kind, side)


def is_stored(table: Placements, at: int) -> bool:
    return at != NO_INDEX and at < LIVE_PAIRS * table.slots.size * LANES


def terminal_code(state: State) -> int:
    """The value's code if the game is over or the mover can take the lion; else NO_POSITION."""
    result = verdict(state)
    if result:
        return ALREADY_WON if result == WON else DRAWN if result == TIED else ALREADY_LOST
    return WIN_IN_1 if attacks_lion(state, state[TURN]) else NO_POSITION
