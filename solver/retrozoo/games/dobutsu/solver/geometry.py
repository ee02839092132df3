"""What the solver needs to know of one lion pair, in terms of places.

It reads only the variant's steps, so that it shares no code with the scalar rules.
"""

from typing import NamedTuple

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.games.dobutsu.layout import KINDS, PIECES, Layout
from retrozoo.games.dobutsu.pieces import CHICK, HEN, LION
from retrozoo.games.dobutsu.rules import NO_DROPS, NO_FAR_DROP, NO_PROMOTION
from retrozoo.games.dobutsu.solver.cells import PLACES, place_of
from retrozoo.games.dobutsu.solver.lanes import (
    AS_HEN,
    CHICKS,
    DROPPED,
    PROMOTES,
    STAYS_CHICK,
    STAYS_HEN,
    UNCHANGED,
    WITH_BIT,
)
from retrozoo.games.dobutsu.variant import Variant
from retrozoo.retrograde.jit import inline
from retrozoo.retrograde.quads import Quad, load_quad
from retrozoo.retrograde.tiles import ALL


class Moves(NamedTuple):
    """The moves from a live pair.

    A *route* is what the mover's lion does: route 0 leaves it where it is, and the others step.
    """

    reach: Ints  # [kind, place]: a bit for each free square that the piece can move or drop to
    promotions: Ints  # [kind, origin, target]: what that move can do to a chick
    pairs: Ints  # [route]: the lion pair afterwards, as the opponent sees it
    landings: Ints  # [route]: the free square that the lion steps on
    turned: Ints  # [route, place]: that place afterwards, as the opponent sees it


class Geometry:
    """The board of one variant under some switches."""

    def __init__(self, layout: Layout, variant: Variant, switches: int) -> None:
        self._layout, self._variant, self._switches = layout, variant, switches
        self._hand = layout.squares - 2
        self._far = layout.squares - variant.files  # the first square of the far rank
        self._mirror = layout.views[0, 1, : layout.squares].astype(np.int64)
        self._steps = {
            kind: [self._steps_from(kind, square) for square in range(layout.squares)]
            for kind in range(CHICK, HEN + 1)
        }

    def moves(self, pair: int) -> Moves:
        """The moves from one live pair.

        Every step and drop is entered in `promotions`, and `reach` is read off from that. A piece
        that can take the lion is given no move, since the game ends there. Each route then gets the
        pair and the places that the opponent sees afterwards.
        """
        (mine, theirs), free = self._layout.lions[pair].tolist(), self._layout.free[pair].tolist()
        promotions = np.zeros((KINDS, PLACES, PLACES), np.int64)
        for origin, square in enumerate(free):
            for piece in (*range(CHICK, CHICK + KINDS), HEN):
                steps, kind = self._steps[piece][square], 0 if piece == HEN else piece - CHICK
                for target in () if theirs in steps else {*steps} - {mine}:
                    promotions[kind, origin, free.index(target)] |= self._effect(piece, target)
            if not self._switches & NO_DROPS:
                is_banned = self._switches & NO_FAR_DROP and square >= self._far
                promotions[0, self._hand, origin] = 0 if is_banned else DROPPED
                promotions[1:, self._hand, origin] = UNCHANGED
        stops = [mine, *self._steps[LION][mine]]
        views = [self._opponents_view(stop, theirs) for stop in stops]
        return Moves(
            ((promotions != 0) << np.arange(PLACES)).sum(axis=2),
            promotions,
            np.array([after for after, _ in views]),
            np.array([0, *map(free.index, stops[1:])]),
            np.array([self._relabelling(pair, after, view) for after, view in views]),
        )

    def attacks(self) -> Ints:
        """[pair, piece, place]: the quad in which the mover takes the lion with that piece."""
        quads = np.zeros((len(self._layout.lions), PIECES, PLACES, 4), np.int64)
        owned = ~WITH_BIT[:PIECES, None]
        for pair, (mine, theirs) in enumerate(self._layout.lions.tolist()):
            for place, square in enumerate(self._layout.free[pair].tolist()):
                for kind in range(KINDS):
                    if theirs in self._steps[CHICK + kind][square]:
                        pieces = slice(2 * kind, 2 * kind + 2)
                        quads[pair, pieces, place] = owned[pieces] & (ALL if kind else ~AS_HEN)
                if theirs in self._steps[HEN][square]:
                    quads[pair, :CHICKS, place] |= owned[:CHICKS] & AS_HEN
            if theirs in self._steps[LION][mine]:
                quads[pair] = ALL
        return quads

    def mirrored(self, pair: int) -> Ints:
        """Each place's mirror image if the lions are their own, and otherwise the place itself."""
        lions = self._layout.lions[pair]
        if (self._mirror[lions] == lions).all():
            return self._relabelling(pair, pair, self._mirror)
        return np.arange(PLACES)

    def advance(self, pair: int) -> int:
        """How many ranks the mover's lion has passed the other by."""
        mine, theirs = self._layout.lions[pair] // self._variant.files
        return int(mine - theirs)

    def _steps_from(self, kind: int, square: int) -> list[int]:
        files, ranks = self._variant.files, self._variant.ranks
        rank, file = divmod(square, files)
        return [
            (rank + forward) * files + file + right
            for right, forward in self._variant.steps[kind]
            if 0 <= file + right < files and 0 <= rank + forward < ranks
        ]

    def _effect(self, piece: int, target: int) -> int:
        if piece != CHICK:
            return STAYS_HEN if piece == HEN else UNCHANGED
        promotes = target >= self._far and not self._switches & NO_PROMOTION
        return PROMOTES if promotes else STAYS_CHICK

    def _opponents_view(self, mine: int, theirs: int) -> tuple[int, Ints]:
        """The lion pair that the opponent sees, and where it sees each square."""
        pair_of, view = self._layout.pair_of, np.arange(self._layout.squares)[::-1]
        if pair_of[view[theirs], view[mine]] < 0:
            view = self._mirror[view]
        return int(pair_of[view[theirs], view[mine]]), view

    def _relabelling(self, pair: int, after: int, view: Ints) -> Ints:
        """Each place of a pair in terms of another, when square s is seen as `view[s]`.

        A piece whose square now has a lion on it has been captured.
        """
        free, places = self._layout.free[after].tolist(), np.arange(PLACES)
        for place, square in enumerate(view[self._layout.free[pair]].tolist()):
            places[place] = free.index(square) if square in free else self._hand
        return places


@inline
def lion_captures(attacks: Ints, places: int) -> Quad:
    """The positions of a cell in which the mover can take the lion, from its pair's `attacks`."""
    captures = load_quad(attacks, place_of(places, 0))
    for piece in range(1, PIECES):
        captures |= load_quad(attacks, piece * PLACES + place_of(places, piece))
    return captures
