"""Which of many won positions have just one winning move, and how each is then won."""

from typing import NamedTuple

import numpy as np

from retrozoo.core.arrays import Flags, Ints, Packed
from retrozoo.core.clock import MAX_DTZ
from retrozoo.core.scalar import TURN, captured_piece, target_of
from retrozoo.core.value_code import WIN_IN_1, preference_of, sign_of
from retrozoo.games.registry import game_in, packing_of
from retrozoo.tablebase.arrays import codes_of, is_best
from retrozoo.tablebase.tablebase import Tablebase, files_of

DECOYS = 2  # the fewest wrong moves that a puzzle offers, not counting those that lose at once


class Solutions(NamedTuple):
    """Some puzzles, one a row."""

    packed: Packed
    after: Packed  # the winning move
    lines: Ints  # [row, ply]: the scalar rules' moves

    def take(self, rows: Ints | Flags) -> "Solutions":
        return Solutions(self.packed[rows], self.after[rows], self.lines[rows])


def winning_moves(tables: Tablebase, packed: Packed, plies: int) -> Solutions:
    """Of some wins in so many plies, those with one winning move among several plausible ones.

    A slower win spoils a puzzle too. The lines hold only that first move.
    """
    rows, moves, after = packing_of(game_in(packed).name).successors(packed)
    codes = codes_of(files_of(tables), after)
    wins = sign_of(codes) < 0
    decoys = ~wins & ((codes != WIN_IN_1) | (plies == 1))
    is_puzzle = np.bincount(rows[wins], minlength=len(packed)) == 1
    is_puzzle &= np.bincount(rows[decoys], minlength=len(packed)) >= DECOYS
    chosen = wins & is_puzzle[rows]
    return Solutions(packed[rows[chosen]], after[chosen], moves[chosen, None])


def played_out(tables: Tablebase, found: Solutions, plies: int) -> Solutions:
    """The same puzzles with whole lines, less those whose line the 30-move rule would draw.

    Of equally long defences a line takes the one that a person would try: it does not give the
    lion away, and it captures, above all the piece that has just moved.
    """
    lines, packed = [found.lines[:, 0]], found.after
    quiet, stands = np.zeros(len(packed), np.int64), np.ones(len(packed), np.bool_)
    is_counted = plies > MAX_DTZ and game_in(packed).repetition.quiet_plies
    for ply in range(1, plies):
        if is_counted:
            quiet = np.where(captured_piece(lines[-1]), 0, quiet + 1)
            stands &= tables.probe_dtz_many(packed, quiet).outcomes != 0
        rows, moves, after = packing_of(game_in(packed).name).successors(packed)
        best = is_best(rows, -preference_of(codes_of(files_of(tables), after)))
        rows, moves, after = rows[best], moves[best], after[best]
        appeal = np.sign(captured_piece(moves)) + (target_of(moves) == target_of(lines[-1][rows]))
        if ply == plies - 2:
            appeal -= 3 * in_check(after, passing=True)
        order = np.lexsort((-appeal, rows))
        chosen = order[np.searchsorted(rows, np.arange(len(packed)))]
        lines.append(moves[chosen])
        packed = after[chosen]
    return found._replace(lines=np.column_stack(lines)).take(stands)


def in_check(packed: Packed, passing: bool = False) -> Flags:
    """Whether the mover's lion or den is threatened, or after `passing` the opponent's."""
    game = game_in(packed)
    states = packing_of(game.name).states(packed)
    states[:, TURN] ^= passing
    return np.fromiter(map(game.scalar.in_check, states.tolist()), np.bool_, len(packed))
