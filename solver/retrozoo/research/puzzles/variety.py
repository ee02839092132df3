"""Which of many puzzles make the best sheet."""

import numpy as np

from retrozoo.core.arrays import Flags, Ints
from retrozoo.core.scalar import (
    HAND,
    captured_piece,
    kind_of,
    moved_piece,
    origin_of,
    target_of,
)
from retrozoo.games.boards import boards_in
from retrozoo.games.registry import actions_of, game_in, packing_of
from retrozoo.research.puzzles.solutions import Solutions


def is_dull(found: Solutions) -> Flags:
    """Whether the winning move is the first that anyone would try, or the position looks silly."""
    return _takes_a_gift(found) | _runs_for_the_den(found) | _looks_contrived(found)


def most_varied(found: Solutions, dull: Flags) -> Ints:
    """The rows in the order in which to use them.

    Dull puzzles come last. Before them come those that repeat an earlier one's winning move, and
    the rest take turns by the kind of piece and by whether it is dropped.
    """
    game, first = game_in(found.packed), found.lines[:, 0]
    kinds = kind_of(moved_piece(first))
    repeats = _repeats(dull, kinds, actions_of(game.name).number(game.board, first))
    turns = _repeats(dull, repeats, kinds, origin_of(first) == HAND)
    return np.lexsort((turns, repeats, dull))


def _repeats(*columns: Ints | Flags) -> Ints:
    """For each row, how many earlier ones are equal to it in all columns."""
    _, groups = np.unique(np.column_stack(columns), axis=0, return_inverse=True)
    order, repeats = np.argsort(groups.ravel(), kind="stable"), np.empty(groups.size, np.int64)
    in_order = groups.ravel()[order]
    repeats[order] = np.arange(order.size) - np.searchsorted(in_order, in_order)
    return repeats


def _takes_a_gift(found: Solutions) -> Flags:
    """It captures, and cannot be captured in return. In a win in 1 there is no more to expect."""
    first = found.lines[:, 0]
    rows, replies, _ = packing_of(game_in(found.packed).name).successors(found.after)
    gifts = (captured_piece(first) != 0) & (found.lines.shape[1] > 1)
    gifts[rows[target_of(replies) == target_of(first[rows])]] = False
    return np.asarray(gifts)


def _runs_for_the_den(found: Solutions) -> Flags:
    """One animal makes all the winner's moves, and each brings it nearer to where it ends."""
    board, own = game_in(found.packed).board, found.lines[:, ::2]
    dens = [square for square, terrain in board.terrain.items() if terrain == "den"]
    goal = target_of(own[:, -1:])

    def distance(squares: Ints) -> Ints:
        ranks, files = np.subtract(np.divmod(squares, board.files), np.divmod(goal, board.files))
        return np.asarray(abs(ranks) + abs(files))

    nears = distance(target_of(own)) < distance(origin_of(own))
    is_run = (nears & (moved_piece(own) == moved_piece(own[:, :1]))).all(axis=1)
    return np.asarray(is_run & np.isin(goal[:, 0], dens))


def _looks_contrived(found: Solutions) -> Flags:
    """The lions have drawn level, or a chick has been dropped on the far rank, where it is stuck.

    The tables are full of such positions, and games between people are not.
    """
    game = game_in(found.packed)
    if not game.promotions:
        return np.zeros(len(found.packed), np.bool_)
    boards = boards_in(game, packing_of(game.name).states(found.packed))
    chick, lion = game.pieces["C"], game.pieces["L"]
    own, other = ((boards == piece).any(axis=2).argmax(axis=1) for piece in (lion, -lion))
    is_stuck = (boards[:, -1] == chick) | (boards[:, 0] == -chick)
    return np.asarray((own >= other) | is_stuck.any(axis=1))
