"""How a compiled search finds a Jungle position in its table, or guesses from smaller ones."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.core.scalar import FIRST, SECOND, SWITCHES, TURN, MutableState, State, piece_of
from retrozoo.core.value_code import plies_of, sign_of
from retrozoo.games.directory import ABSENT, NO_TABLE, PLIES, REQUESTED, Directory, stored_code
from retrozoo.games.jungle import weights
from retrozoo.games.jungle.costs import MOST_PIECES
from retrozoo.games.jungle.index import index_of
from retrozoo.games.jungle.layout import Layout, layout
from retrozoo.games.jungle.material import Material
from retrozoo.games.jungle.rules import (
    ALIVE,
    CAPTURED,
    ELEPHANT,
    RAT,
    SQUARES,
    WHERE,
    place,
    remove,
)
from retrozoo.games.jungle.weights import weight

GUIDE_SIZE = 2 + MOST_PIECES * (2 + SQUARES)

_ANIMALS = np.bitwise_count(np.arange(2 << ELEPHANT)).astype(np.int64)
_MATERIAL = re.compile(r"([ELTPWDCR]+)v([ELTPWDCR]+)")
_LIKELY_WIN = 3000
_HOLDS = weights.SHAPES["spare"][1] - 1  # the resistance of a player who draws


def guide(state: State) -> Ints:
    """What `index_of` reads of the material's layout, in one flat array."""
    found = layout(Material.of(state), state[SWITCHES])
    heading = [found.pieces.size, found.swapped]
    return np.concatenate([heading, found.pieces, found.radices, found.digits.ravel()])


def most_pieces(names: Iterable[str]) -> int:
    sizes = (len(first + second) for first, second in _MATERIAL.findall(" ".join(names)))
    return max(sizes, default=0)


def table_code(state: State, directory: Directory, metric: int) -> int:
    if _pieces(state) > min(directory.most_pieces[0], MOST_PIECES):
        return NO_TABLE
    number = state[ALIVE + piece_of(0, FIRST)] << 7 | state[ALIVE + piece_of(0, SECOND)] >> 1
    row = directory.rows[metric, number]
    if row == ABSENT:
        return NO_TABLE
    return stored_code(directory, state, metric, number, _index(directory.guides[row], state))


def _pieces(state: State) -> int:
    return _animals(state, FIRST) + _animals(state, SECOND)


def _animals(state: State, side: int) -> int:
    return int(_ANIMALS[state[ALIVE + piece_of(0, side)]])


def _index(guide: Ints, state: State) -> int:
    size, rest = guide[0], guide[2:]
    pieces, radices = rest[:size], rest[size : 2 * size]
    digits = rest[2 * size : (2 + SQUARES) * size].reshape(size, SQUARES)
    return index_of(Layout(pieces, guide[1], radices, radices, digits, digits), state)


def informed_guess(state: MutableState, directory: Directory, guess: int) -> int:
    if _pieces(state) > min(directory.most_pieces[0], MOST_PIECES) + 1:
        return guess
    return judge_by_spares(state, directory, guess, None, None)


def judge_by_spares(
    state: MutableState, directory: Directory, guess: int, my_tally: Any, their_tally: Any
) -> int:
    """A guess from the tables of the position without each of its animals, or REQUESTED.

    A player who would win even without some animal nearly always wins with it, which settles most
    positions that have one too many. In the rest, the better placed is the player who would hold
    out longer without one.
    """
    mine = _spares(state, directory, state[TURN], my_tally)
    if mine > _LIKELY_WIN // 2:
        return guess if mine == NO_TABLE else mine
    theirs = _spares(state, directory, 1 - state[TURN], their_tally)
    if theirs > _LIKELY_WIN // 2:
        return guess if theirs == NO_TABLE else theirs if theirs == REQUESTED else -theirs
    return mine - theirs + guess * weight(None, weights.TRUST, 0, 0) // 100


def _spares(state: MutableState, directory: Directory, side: int, tally: Any) -> int:
    """How well a player would do without each animal: about _LIKELY_WIN if that would win once."""
    waiting = side ^ state[TURN]
    row, total, longest = 3 * waiting + min(_animals(state, side), 3) - 1, 0, 0
    for kind in range(RAT, ELEPHANT + 1):
        piece = piece_of(kind, side)
        square = state[WHERE + piece]
        if square == CAPTURED or _animals(state, side) == 1:
            continue
        remove(state, piece)
        code = table_code(state, directory, PLIES)
        place(state, piece, square)
        if code >= REQUESTED:
            return code
        sign = -sign_of(code) if waiting else sign_of(code)
        if sign > 0:
            return int(_LIKELY_WIN - plies_of(code))
        resistance = min(plies_of(code) // 2, _HOLDS - 1) if sign else _HOLDS
        total += weight(tally, weights.SPARE, row, resistance)
        longest = max(longest, resistance)
    return total + weight(tally, weights.BEST_SPARE, row, longest)
