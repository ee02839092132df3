"""Choosing among equally quick wins so that as few positions as possible need a line.

The least number is a hard problem. This is the heuristic that chip designers call area flow. A
position costs one line, and the cost of all the replies to its cheapest option. Where several ways
lead to a position, each bears only its share. The shares depend on the choice, so choice and shares
are worked out in turn, and the smallest strategy on the way is kept.

Every position that can come up when the winner plays quickest wins, and the loser anything.

A certificate's text. docs/study.md has the format, and tools/check_certificate.py reads it.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from retrozoo.analysis.export_text import write_fens
from retrozoo.core.errors import InvalidInputError, ResourceError
from retrozoo.core.game import STANDARD
from retrozoo.core.metrics import ALREADY_LOST, WIN_IN_1, code_of, plies_of
from retrozoo.core.position import Position, game_of, name_move
from retrozoo.core.text import format_count
from retrozoo.core.types import (
    Flags,
    Ints,
    Packed,
    Side,
    captured_piece,
    kind_of,
    moved_piece,
    side_of,
    target_of,
)
from retrozoo.core.values import WIN
from retrozoo.games.dobutsu.arrays import pack, successors
from retrozoo.games.dobutsu.position import Position as DobutsuPosition
from retrozoo.games.dobutsu.rules import LION
from retrozoo.games.index import Successors, group_rows
from retrozoo.games.registry import game_in
from retrozoo.runtime.resources import usable_memory
from retrozoo.tablebase.arrays import codes_of
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.registry import table_family
from retrozoo.tablebase.table import Table
from retrozoo.tablebase.tablebase import Tablebase, files_of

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


_Floats: TypeAlias = NDArray[np.float64]

_ROUNDS = 12
_MEMORY = 0.5  # the weight of earlier rounds in a share, without which choices swing to and fro


class _Ways(NamedTuple):
    """How many moves lead to each position."""

    wins: _Floats  # through all the layers
    losses: list[_Floats]  # by layer


def choose_options(layers: list[Layer], roots: Ints) -> list[Ints]:
    """For each layer, the options of a small strategy that wins from some of the wins."""
    ends = np.cumsum([0, *(len(layer.wins) for layer in layers)])
    spans = [slice(*pair) for pair in pairwise(ends)]
    every = [np.arange(len(layer.option_wins)) for layer in layers]
    shares, best = _follow(layers, spans, roots, every)[1], every
    for _ in range(_ROUNDS):
        used, ways = _follow(layers, spans, roots, _cheapest(layers, spans, shares))
        best = min(used, best, key=lambda options: sum(map(len, options)))
        losses = list(map(_blend, shares.losses, ways.losses))
        shares = _Ways(_blend(shares.wins, ways.wins), losses)
    return best


def _blend(earlier: _Floats, ways: _Floats) -> _Floats:
    return _MEMORY * earlier + (1 - _MEMORY) * ways


def _cheapest(layers: list[Layer], spans: list[slice], shares: _Ways) -> list[Ints]:
    """Every win's cheapest option, worked out from the last layer back."""
    costs, chosen = np.zeros(len(shares.wins)), list[Ints]()
    for layer, span, ways in reversed([*zip(layers, spans, shares.losses, strict=True)]):
        replies = np.bincount(layer.reply_losses, costs[layer.reply_wins], len(layer.losses))
        options = (replies / np.maximum(ways, 1))[layer.option_losses]
        firsts = np.searchsorted(layer.option_wins, np.arange(len(layer.wins)))
        least = np.minimum.reduceat(options, firsts)
        cheapest = np.flatnonzero(options == least[layer.option_wins])
        chosen.append(cheapest[np.searchsorted(cheapest, firsts)])
        costs[span] = (1 + least) / np.maximum(shares.wins[span], 1)
    return chosen[::-1]


def _follow(
    layers: list[Layer], spans: list[slice], roots: Ints, options: list[Ints]
) -> tuple[list[Ints], _Ways]:
    """Those of some options that play from the roots comes to, and the ways that they make."""
    ways, used = _Ways(np.zeros(sum(len(layer.wins) for layer in layers)), []), []
    ways.wins[roots] = 1
    for layer, span, chosen in zip(layers, spans, options, strict=True):
        used.append(chosen[ways.wins[span][layer.option_wins[chosen]] > 0])
        entries = np.bincount(layer.option_losses[used[-1]], minlength=len(layer.losses))
        ways.losses.append(entries.astype(np.float64))
        np.add.at(ways.wins, layer.reply_wins[entries[layer.reply_losses] > 0], 1.0)
    return used, ways


_REMARKS = """\
# {title}: the {winner} player wins within {plies}.
# The first line is the start. Each other line is a position, a tab, and the winner's move there.
# A position stands for its mirror image too. One in which the winner can capture the lion or
# make a safe try has no line.
"""


class Certificate(NamedTuple):
    winner: Side
    plies: int
    positions: int  # that have a line
    text: bytes


def make_certificate(tables: Tablebase, position: Position) -> Certificate:
    """The winner's strategy, whichever player is to move.

    Each of its moves is a quickest win. So the plies that are left fall with every move, and no
    position can come up twice.
    """
    _insist_on_format(position)
    assert isinstance(position, DobutsuPosition)
    value, place = tables.probe(position), table_family(position.game).locate(position)
    if position.result():
        raise InvalidInputError(f"the game is over in {position.fen()}; there is nothing to prove")
    if value.plies is None:
        raise InvalidInputError(f"{position.fen()} is drawn; a certificate can only prove a win")
    assert place is not None
    start, wins = pack([position]), value.outcome is WIN
    winner = position.to_move if wins else position.to_move.opponent
    strategy = _strategy(files_of(tables), place.table, start if wins else successors(start).after)
    lines = [line for packed, moves in strategy for line in _lines(packed, moves)]
    length = format_count(value.plies, "ply")
    head = _REMARKS.format(title=game_of(position).title, winner=winner, plies=length)
    text = f"{head}{position.fen()}\n".encode() + b"".join(lines)
    return Certificate(winner, value.plies, len(lines), text)


def _insist_on_format(position: Position) -> None:
    """A checker has nothing but the start's FEN to tell it the rules."""
    if not isinstance(position, DobutsuPosition):
        raise InvalidInputError(
            f"a certificate is only for Dōbutsu, not for {game_of(position).title}; "
            "retrozoo book shows the best lines, and retrozoo mate proves a short win"
        )
    if not position.variant.is_built_in:
        raise InvalidInputError(
            "a certificate has no place for a variant's definition; "
            "it is only for the usual pieces on the 3x4, 3x5 and 3x6 boards"
        )
    if position.rules != STANDARD:
        raise InvalidInputError(
            f"a certificate has no place for the rules {position.rules}; "
            "it is only for the standard ones"
        )


def _strategy(files: TableFiles, table: Table, roots: Packed) -> Iterator[tuple[Packed, Ints]]:
    """The positions that need a line, and their moves, from the slowest win to the quickest."""
    layers, numbers = layers_below(files, table, roots)
    losses = [roots[:0]]
    for layer, options in zip(layers, choose_options(layers, numbers), strict=True):
        yield layer.wins[layer.option_wins[options]], layer.option_moves[options]
        losses.append(layer.losses[np.unique(layer.option_losses[options])])
    found = [_blockades(files, part.after) for part in moves_in_slices(np.concatenate(losses))]
    packed, moves = map(np.concatenate, zip(_blockades(files, roots), *found, strict=True))
    rows = np.unique(table.indexer.indices(packed), return_index=True)[1]
    yield packed[rows], moves[rows]


def _blockades(files: TableFiles, wins: Packed) -> tuple[Packed, Ints]:
    """The wins in 1 that need a line, because they only leave the loser with no move."""
    wins = wins[codes_of(files, wins) == WIN_IN_1]
    board, is_open = game_in(wins).board, np.ones(len(wins), np.bool_)
    for rows, moves, _ in moves_in_slices(wins):
        is_open[rows[kind_of(captured_piece(moves)) == LION]] = False
    rows, moves, after = successors(wins := wins[is_open])
    ends = codes_of(files, after) == ALREADY_LOST
    far = np.where(side_of(moved_piece(moves)), 0, board.ranks - 1)
    tries = ends & (kind_of(moved_piece(moves)) == LION) & (target_of(moves) // board.files == far)
    needed = ends & ~np.isin(rows, rows[tries])
    return wins[rows[needed]], moves[needed]


def _lines(packed: Packed, moves: Ints) -> Iterator[bytes]:
    game, (text, starts) = game_in(packed), write_fens(packed)
    ends = {move: f"\t{name_move(game, move)}\n".encode() for move in np.unique(moves).tolist()}
    for (start, stop), move in zip(pairwise(starts.tolist()), moves.tolist(), strict=True):
        yield text[start:stop].tobytes() + ends[move]
