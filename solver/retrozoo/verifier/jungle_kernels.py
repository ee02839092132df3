"""Checking every value of a Jungle table, a row at a time.

A *row* is the positions that differ only in the square of the table's last animal, and so lie side
by side in the table. The scalar rules list the other animals' moves once for the row, with the last
animal lifted off the board. Each such move leads to another row, square for square, except where
the last animal would stand in its way. The last animal's own moves all lead into one row too.

A *section* is the rows that share the first digits of their index. The moves from one section
lead to few others, so only those need be in memory.

The smaller tables that a Jungle table's captures lead to, in the order that its check needs.

A smaller table may have its animals in another order, or the players exchanged. Renumbered once, it
has rows that match those of the larger table.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrozoo.core import types
from retrozoo.core.metrics import NO_POSITION
from retrozoo.core.types import (
    EMPTY,
    RULE_FLAGS,
    TURN,
    Bytes,
    Ints,
    MutableState,
    State,
    captured_piece,
    move_of,
    moved_piece,
    origin_of,
    side_of,
    target_of,
)
from retrozoo.games.jungle import index, rules
from retrozoo.games.jungle.index import MIDDLE, VIEW, Layout, half_size, index_of, set_up
from retrozoo.games.jungle.rules import (
    DENS,
    FILES,
    SQUARES,
    WHERE,
    can_capture,
    destination,
    generate_moves,
    make_move,
    place,
    remove,
    unmake_move,
)
from retrozoo.jit.compile import allow_in_kernels, inline, kernel
from retrozoo.verifier.checks import Equation, Notes, note

allow_in_kernels(types, rules, index)

LAST_ENEMY = -1  # in place of an ending


class Endings(NamedTuple):
    """What a capture leads to, with the victim's side to move and the animals in the same order."""

    of_victim: Ints  # [piece]: a place in the next two, or LAST_ENEMY
    layouts: tuple[Layout, ...]
    values: tuple[Bytes, ...]


@kernel
def reorder(
    theirs: Layout,
    codes: Bytes,
    ours: Layout,
    turn: int,
    state: MutableState,
    out: Bytes,
    rows: tuple[int, int],
) -> None:
    """Copy some rows of one player's half of a table into another order of the same animals."""
    last, length = ours.pieces[-1], ours.radices[-1]
    first = (turn ^ theirs.swapped) * half_size(theirs)
    for row in range(*rows):
        at = row * length
        set_up(ours, turn * half_size(ours) + at, state)
        remove(state, last)
        for square in ours.squares[-1]:
            if square >= 0 and state[square] == EMPTY:
                place(state, last, square)
                out[at] = codes[index_of(theirs, state) - first]
                remove(state, last)
                at += 1


allow_in_kernels(types, rules, index)

ROW = SQUARES + 1  # the length of an array by square, and the room to leave after a row
NOT_LOADED = -1


class LastAnimal(NamedTuple):
    piece: int
    squares: Bytes  # [mirrored, digit]: where it can stand, in the order of a row
    moves: Bytes  # [move]: its origin, its target, its direction, and whether it is a leap


class Sections(NamedTuple):
    """The part of the table that is in memory."""

    rows: int  # in a section
    places: Ints  # [section]: its place in `values`, or NOT_LOADED
    values: tuple[Bytes, ...]
    wanted: Ints  # [0]: a section that has to be loaded before the check can go on


class Work(NamedTuple):
    layout: Layout
    last: LastAnimal
    equation: Equation
    endings: Endings
    state: MutableState
    moves: Ints
    best: NDArray[np.uint16]  # [the last animal's square]: the score of the best move so far
    scores: NDArray[np.uint16]  # the same for the move in hand


@kernel
def check_rows(work: Work, sections: Sections, notes: Notes, start: int, stop: int) -> int:
    """Check rows until a section is wanted, and say which row is next."""
    layout, state = work.layout, work.state
    for row in range(start, stop):
        set_up(layout, row * layout.radices[-1], state)
        remove(state, work.last.piece)
        for square in range(ROW):
            work.best[square] = work.equation.no_move
        if _lean(layout, state) <= 0:
            for number in range(generate_moves(state, work.moves)):
                _try_move(work, sections, work.moves[number])
            if side_of(work.last.piece) == state[TURN]:
                _try_last_animal(work, sections)
        loaded, at = _find_row(sections, row, layout.radices[-1])
        if sections.wanted[0] != NOT_LOADED:
            return row
        _compare(work, notes, sections.values[loaded][at:], row * layout.radices[-1])
    return stop


@inline
def _compare(work: Work, notes: Notes, stored: Bytes, first: int) -> None:
    """The notes count a position and its mirror image. The image's own index must hold nothing."""
    state, column, others = work.state, 0, _lean(work.layout, work.state)
    for square in work.last.squares[0]:
        if state[square] == EMPTY:
            lean, code = others if others else square % FILES - MIDDLE, stored[column]
            due = work.equation.due[work.best[square]] if lean <= 0 else NO_POSITION
            note(notes, first + column, code, due)
            notes.codes[state[TURN], code] += (lean <= 0) + (lean < 0)
            column += 1


@inline
def _try_move(work: Work, sections: Sections, move: int) -> None:
    """Score a move of another animal, for every square of the last one.

    The row that it leads to gives all the scores at once. Then the exceptions are put right: with
    the last animal on the target the move is a capture or is illegal, and in between it blocks.
    """
    state, scores, last = work.state, work.scores, work.last.piece
    piece, origin, target = moved_piece(move), origin_of(move), target_of(move)
    victim = captured_piece(move)
    make_move(state, move)
    if target in DENS or (victim and work.endings.of_victim[victim] == LAST_ENEMY):
        for square in range(ROW):
            scores[square] = work.equation.game_over
    elif victim:
        ending = work.endings.of_victim[victim]
        layout = work.endings.layouts[ending]
        at = _row_of(layout, state) * layout.radices[-1] - state[TURN] * half_size(layout)
        _read_row(work, layout, work.endings.values[ending][at:], work.equation.capture)
    else:
        _read_own_row(work, sections)

    scores[target] = work.equation.no_move
    if not victim and target not in DENS and _can_take(state, piece, origin, last, target):
        scores[target] = _score_capture(work, last)
    step = FILES if origin % FILES == target % FILES else 1
    for crossed in range(min(origin, target) + step, max(origin, target), step):
        scores[crossed] = work.equation.no_move
    unmake_move(state, move)
    for square in range(ROW):
        work.best[square] = max(work.best[square], scores[square])


@inline
def _try_last_animal(work: Work, sections: Sections) -> None:
    """Score the last animal's moves from every square."""
    state, last = work.state, work.last.piece
    state[TURN] ^= 1
    _read_own_row(work, sections)
    state[TURN] ^= 1
    work.scores[DENS[1 - side_of(last)]] = work.equation.game_over
    for number in range(len(work.last.moves)):
        origin, target = work.last.moves[number, 0], work.last.moves[number, 1]
        score = work.scores[target]
        if work.last.moves[number, 3] or state[target] != EMPTY:
            score = _score_slowly(work, int(origin), int(target), int(work.last.moves[number, 2]))
        work.best[origin] = max(work.best[origin], score)


@inline
def _score_slowly(work: Work, origin: int, target: int, direction: int) -> int:
    """A move of the last animal that another animal may have a part in."""
    state, last = work.state, work.last.piece
    victim, score = state[target], work.equation.no_move
    if state[origin] != EMPTY or destination(state, last, origin, direction) != target:
        return score
    if victim == EMPTY:
        return int(work.scores[target])
    if _can_take(state, last, origin, victim, target):
        place(state, last, origin)
        make_move(state, move_of(origin, target, last, victim, 0))
        score = _score_capture(work, victim)
        unmake_move(state, move_of(origin, target, last, victim, 0))
        remove(state, last)
    return score


@inline
def _can_take(state: State, piece: int, origin: int, victim: int, target: int) -> bool:
    is_enemy = side_of(victim) != side_of(piece)
    return is_enemy and can_capture(piece, origin, victim, target, state[RULE_FLAGS])


@inline
def _score_capture(work: Work, victim: int) -> int:
    """The score of the capture that led to the state, which has all its animals on the board."""
    ending = work.endings.of_victim[victim]
    if ending == LAST_ENEMY:
        return work.equation.game_over
    layout = work.endings.layouts[ending]
    at = index_of(layout, work.state) - work.state[TURN] * half_size(layout)
    return int(work.equation.capture[work.endings.values[ending][at]])


@inline
def _read_own_row(work: Work, sections: Sections) -> None:
    loaded, at = _find_row(sections, _row_of(work.layout, work.state), work.layout.radices[-1])
    _read_row(work, work.layout, sections.values[loaded][at:], work.equation.quiet)


@inline
def _read_row(work: Work, layout: Layout, codes: Bytes, score_of: NDArray[np.uint16]) -> None:
    """Score the state's row by square. What an occupied square gets means nothing."""
    state, scores, lean = work.state, work.scores, _lean(layout, work.state)
    column = np.uint64(0)
    for square in work.last.squares[int(lean > 0)]:
        scores[square] = score_of[codes[column]]
        column += np.uint64(state[square] == EMPTY)
    if lean == 0:  # the last animal decides which of two mirror images is stored
        for square in range(SQUARES):
            if square % FILES > MIDDLE:
                scores[square] = scores[VIEW[0, 1, square]]


@inline
def _find_row(sections: Sections, row: int, length: int) -> tuple[int, int]:
    """Where a row is in memory. If its section is missing, it asks for that and gives any row."""
    section = row // sections.rows
    if sections.places[section] == NOT_LOADED:
        sections.wanted[0] = section
    return max(sections.places[section], 0), (row - section * sections.rows) * length


@inline
def _row_of(layout: Layout, state: State) -> int:
    """A row's number is the index that the state would have without the last digit."""
    pieces, swapped, radices, weights, digits, squares = layout
    return index_of(Layout(pieces[:-1], swapped, radices, weights, digits, squares), state)


@inline
def _lean(layout: Layout, state: State) -> int:
    """How far to the right the first animal off the middle file is, leaving out the last animal."""
    for digit in range(layout.pieces.size - 1):
        lean = state[WHERE + layout.pieces[digit]] % FILES - MIDDLE
        if lean:
            return int(lean)
    return 0
