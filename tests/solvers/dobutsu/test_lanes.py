"""The bit tricks on quads, each beside a loop over the 256 positions."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from retrozoo.jit.compile import kernel
from retrozoo.jit.simd import load_quad, store_quad
from retrozoo.solvers.dobutsu import layout
from retrozoo.solvers.dobutsu.layout import (
    decode_operation,
    flip_sides,
    make_move,
    swap_twins,
    unmake_move,
)
from retrozoo.solvers.dobutsu.sweep import Bitsets, settled_by

# A position is (hens, owners): a bit for each of two chicks, and for each of six pieces.
POSITIONS = [(hens, owners) for hens in range(4) for owners in range(64)]
SETS = st.binary(min_size=32, max_size=32).map(lambda data: np.frombuffer(data, "<i8").copy())
KINDS = st.integers(0, 7)


def members(quad):
    return {(hens, owners) for hens, owners in POSITIONS if int(quad[hens]) >> owners & 1}


def exchanged(number, kinds):
    """With bits 2k and 2k + 1 exchanged, for each kind k."""
    return sum((number >> bit & 1) << (bit ^ kinds >> bit // 2 & 1) for bit in range(6))


@kernel
def _apply_all(quad, kinds, operation, out):
    given, move = load_quad(quad, 0), decode_operation(operation)
    store_quad(out, 0, swap_twins(given, kinds))
    store_quad(out, 1, flip_sides(given, kinds))
    store_quad(out, 2, make_move(move, given))
    store_quad(out, 3, unmake_move(move, given))
    store_quad(out, 4, layout.unmake_branchless(operation, given))


def results(quad, kinds=0, operation=0):
    _apply_all(quad, kinds, operation, out := np.empty((5, 4), np.int64))
    return [members(each) for each in out]


@given(SETS, KINDS)
def test_twins_swap_owners_and_promotions_and_flipping_inverts_every_owner(quad, kinds):
    swapped, flipped, *_ = results(quad, kinds)
    assert swapped == {(exchanged(h, kinds), exchanged(o, kinds)) for h, o in members(quad)}
    assert flipped == {(hens, 63 - owners) for hens, owners in swapped}


@given(SETS, st.integers(0, 6), st.integers(0, 6), KINDS, st.sampled_from([1, 2, 3, 4, 6, 9]))
def test_a_move_of_a_quad_is_the_move_of_each_position(quad, piece, captured, swaps, promotions):
    captured = layout.NO_PIECE if captured == piece else captured
    promotions = promotions if piece < 2 else layout.UNCHANGED
    moves = {}
    for hens, owners in POSITIONS:
        is_hen = piece < 2 and hens >> piece & 1
        stays, changes = promotions >> is_hen & 1, promotions >> 2 + is_hen & 1
        if (owners | 64) >> piece & 1 and not owners >> captured & 1 and (stays or changes):
            after = hens ^ changes << piece, (owners | 1 << captured) & 63
            moves[hens, owners] = tuple(exchanged(number, swaps) for number in after)
    operation = layout.encode_operation(piece, promotions, captured, swaps)
    *_, after, before, unbranched = results(quad, 0, operation)
    assert unbranched == before
    given = members(quad)
    assert after == {moves[position] for position in given & moves.keys()}
    assert before == {position for position, target in moves.items() if target in given}


@kernel
def _settle(sets, has_move_into, ply, out):
    store_quad(out, 0, settled_by(sets, 0, load_quad(has_move_into, 0), ply))


@given(SETS, SETS, SETS)
def test_a_move_to_a_loss_wins_and_having_no_way_out_loses(not_won, lost, has_move_into):
    sets, out = Bitsets(not_won, lost & not_won), np.empty(4, np.int64)
    still_open = members(not_won) - members(lost)
    _settle(sets, has_move_into & ~sets.lost, 7, out)
    assert members(out) == still_open & members(has_move_into)
    _settle(sets, has_move_into, 8, out)
    assert members(out) == still_open - members(has_move_into)
    assert sets.updated_by(8) is sets.lost
    assert sets.updated_by(7) is sets.not_won
