"""Every position that can come up when the winner plays quickest wins, and the loser anything."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from retrozoo.core.arrays import Flags, Ints, Packed
from retrozoo.core.errors import ResourceError
from retrozoo.core.value_code import WIN_IN_1, code_of, plies_of
from retrozoo.games.dobutsu.packing import successors
from retrozoo.games.indexer import Successors, group_rows
from retrozoo.games.tables import Table
from retrozoo.retrograde.machine import usable_memory
from retrozoo.tablebase.arrays import codes_of
from retrozoo.tablebase.files import TableFiles

_SLICE = 1 << 15  # positions whose moves are listed at a time
_BYTES_A_MOVE = 400  # with room for the next layer, which may be several times as large


class Layer(NamedTuple):
    """The winner's positions that are won in one number of plies, with two plies of play.

    A *win* has the winner to move, and a *loss* the loser. An *option* is a quickest move from a
    win to a loss, and a *reply* any move from there to a win that takes more than one ply.
    """

    wins: Packed  # one of each two mirror images
    option_wins: Ints  # each option's row in `wins`, in order
    option_moves: Ints
    option_losses: Ints  # the number of the loss that it leads to, within this layer
    losses: Packed
    reply_losses: Ints
    reply_wins: Ints  # numbered through all the layers


def layers_below(files: TableFiles, table: Table, roots: Packed) -> tuple[list[Layer], Ints]:
    """The layers that follow from some wins, the slowest first, and the numbers of those wins.

    A reply always leads to a later layer, so a layer is complete when its turn comes. Positions are
    told apart by their index in the table, which mirror images share. Wins in 1 are left out.
    """
    waiting: defaultdict[int, list[Packed]] = defaultdict(list)

    def add(wins: Packed) -> Ints:
        """Put wins in line for their layers. Returns the rows of those that have one."""
        codes = codes_of(files, wins)
        kept = np.flatnonzero(codes != WIN_IN_1)
        for code, rows in group_rows(codes[kept]):
            waiting[int(plies_of(code))].append(wins[kept[rows]])
        return kept

    def distinct(packed: Packed) -> tuple[Packed, Ints, Ints]:
        indices, rows, numbers = np.unique(
            table.indexer.indices(packed), return_index=True, return_inverse=True
        )
        return packed[rows], indices, numbers

    roots = roots[add(roots)]
    layers, indices, room = [], [], usable_memory() // _BYTES_A_MOVE
    while waiting:
        plies = max(waiting)
        wins, own_indices, _ = distinct(np.concatenate(waiting.pop(plies)))
        options = _joined(
            _some(part, codes_of(files, part.after) == code_of(plies - 1))
            for part in moves_in_slices(wins)
        )
        losses, _, numbers = distinct(options.after)
        # All the replies in a loss in 2 lead to wins in 1, and such losses are the most numerous.
        open_losses = losses if plies > 3 else losses[:0]
        replies = _joined(_some(part, add(part.after)) for part in moves_in_slices(open_losses))
        targets = table.indexer.indices(replies.after)
        layers.append(Layer(wins, *options[:2], numbers, losses, replies.rows, targets))
        indices.append(own_indices)
        room -= len(options.rows) + len(replies.rows)
        if room < 0:
            raise ResourceError(
                "the winner's strategy is too large for this machine's memory; "
                "take a position nearer the end"
            )
    order = np.argsort(every := np.concatenate([np.zeros(0, np.int64), *indices]))
    in_order = every[order]

    def numbered(found: Ints) -> Ints:
        return order[np.searchsorted(in_order, found)]

    layers = [layer._replace(reply_wins=numbered(layer.reply_wins)) for layer in layers]
    return layers, numbered(table.indexer.indices(roots))


def moves_in_slices(packed: Packed) -> Iterator[Successors]:
    """`successors` in bounded memory. There is always a slice, even of an empty array."""
    for start in range(0, max(len(packed), 1), _SLICE):
        rows, moves, after = successors(packed[start : start + _SLICE])
        yield Successors(rows + start, moves, after)


def _some(moves: Successors, chosen: Ints | Flags) -> Successors:
    return Successors(*(column[chosen] for column in moves))


def _joined(parts: Iterator[Successors]) -> Successors:
    return Successors(*map(np.concatenate, zip(*parts, strict=True)))
