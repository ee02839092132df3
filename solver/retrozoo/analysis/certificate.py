"""Certificates: a winning Dōbutsu strategy, as a file that tools/check_certificate.py can check.

A certificate has one line, a position and a move, for each position that the winner can face. Every
move is a quickest win, so the distance to mate falls and no position repeats. docs/tanaka.md has
the format.

`_build_layers` collects the graph of all quickest wins and all replies, one layer per distance to
mate. `_choose_options` then picks one move per position, so that few positions stay reachable.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from retrozoo.analysis.export_text import format_fens
from retrozoo.core.errors import InvalidInputError, ResourceError
from retrozoo.core.game import STANDARD
from retrozoo.core.metrics import ALREADY_LOST, WIN_IN_1, code_of, plies_of
from retrozoo.core.position import Position, game_of, move_from_raw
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
from retrozoo.tablebase.arrays import probe_codes
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.registry import table_family
from retrozoo.tablebase.table import Table
from retrozoo.tablebase.tablebase import Tablebase, files_of

_SLICE = 1 << 15  # positions per call of `successors`
_BYTES_PER_MOVE = 400  # with room for the next layer, which may be several times as large
_ROUNDS = 12
_DAMPING = 0.5  # the weight of earlier rounds in the fan-in, which stops choices oscillating

_Floats: TypeAlias = NDArray[np.float64]

_HEADER = """\
# {title}: the {winner} player wins within {plies}.
# The first line is the start. Each other line is a position, a tab, and the winner's move there.
# A position stands for its mirror image too. One in which the winner can capture the lion or
# make a safe try has no line.
"""


class Certificate(NamedTuple):
    winner: Side
    plies: int
    positions: int  # the number of lines with a move
    text: bytes


def make_certificate(tables: Tablebase, position: Position) -> Certificate:
    """Return the winner's strategy from a position, whichever player is to move."""
    _require_certifiable(position)
    assert isinstance(position, DobutsuPosition)
    value, location = tables.probe(position), table_family(position.game).locate(position)
    if position.result():
        raise InvalidInputError(f"the game is over in {position.fen()}; there is nothing to prove")
    if value.plies is None:
        raise InvalidInputError(f"{position.fen()} is drawn; a certificate can only prove a win")
    assert location is not None
    start, wins = pack([position]), value.outcome is WIN
    winner = position.to_move if wins else position.to_move.opponent
    strategy = _strategy(
        files_of(tables), location.table, start if wins else successors(start).after
    )
    lines = [line for packed, moves in strategy for line in _format_lines(packed, moves)]
    length = format_count(value.plies, "ply")
    head = _HEADER.format(title=game_of(position).title, winner=winner, plies=length)
    text = f"{head}{position.fen()}\n".encode() + b"".join(lines)
    return Certificate(winner, value.plies, len(lines), text)


def _require_certifiable(position: Position) -> None:
    """Reject a position whose rules a checker could not tell from the FEN alone."""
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


class Layer(NamedTuple):
    """The winner's positions at one distance to mate, and the next two plies of play.

        win --option--> loss --reply--> win in a later layer

    The winner is to move in a win, and the loser in a loss. An option is a quickest winning move. A
    reply is any move of the loser's that does not allow a win in 1.
    """

    wins: Packed  # one of each pair of mirror images
    option_wins: Ints  # each option's row in `wins`, ascending
    option_moves: Ints
    option_losses: Ints  # the row in `losses` that it leads to
    losses: Packed
    reply_losses: Ints  # each reply's row in `losses`
    reply_wins: Ints  # the win that it leads to, numbered across all layers


def _build_layers(files: TableFiles, table: Table, roots: Packed) -> tuple[list[Layer], Ints]:
    """Return the layers reachable from `roots`, longest wins first, and the roots' numbers.

    A reply always leads to a later layer, so a layer is complete when it is processed. Positions
    are identified by their table index, which mirror images share. Wins in 1 are left out.
    """
    pending: defaultdict[int, list[Packed]] = defaultdict(list)

    def enqueue(wins: Packed) -> Ints:
        """Queue wins for their layers, except wins in 1. Return the rows that were queued."""
        codes = probe_codes(files, wins)
        kept = np.flatnonzero(codes != WIN_IN_1)
        for code, rows in group_rows(codes[kept]):
            pending[int(plies_of(code))].append(wins[kept[rows]])
        return kept

    def distinct(packed: Packed) -> tuple[Packed, Ints, Ints]:
        indices, rows, numbers = np.unique(
            table.indexer.indices(packed), return_index=True, return_inverse=True
        )
        return packed[rows], indices, numbers

    roots = roots[enqueue(roots)]
    layers, indices, moves_left = [], [], usable_memory() // _BYTES_PER_MOVE
    while pending:
        plies = max(pending)
        wins, own_indices, _ = distinct(np.concatenate(pending.pop(plies)))
        options = _concatenate(
            _select(part, probe_codes(files, part.after) == code_of(plies - 1))
            for part in _sliced_successors(wins)
        )
        losses, _, numbers = distinct(options.after)
        # All the replies in a loss in 2 lead to wins in 1, and such losses are the most numerous.
        open_losses = losses if plies > 3 else losses[:0]
        replies = _concatenate(
            _select(part, enqueue(part.after)) for part in _sliced_successors(open_losses)
        )
        targets = table.indexer.indices(replies.after)
        layers.append(Layer(wins, *options[:2], numbers, losses, replies.rows, targets))
        indices.append(own_indices)
        moves_left -= len(options.rows) + len(replies.rows)
        if moves_left < 0:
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


def _sliced_successors(packed: Packed) -> Iterator[Successors]:
    """Yield `successors` in slices, to bound memory. An empty array yields one empty slice."""
    for start in range(0, max(len(packed), 1), _SLICE):
        rows, moves, after = successors(packed[start : start + _SLICE])
        yield Successors(rows + start, moves, after)


def _select(moves: Successors, chosen: Ints | Flags) -> Successors:
    return Successors(*(column[chosen] for column in moves))


def _concatenate(parts: Iterator[Successors]) -> Successors:
    return Successors(*map(np.concatenate, zip(*parts, strict=True)))


class _FanIn(NamedTuple):
    """How many moves of a strategy lead to each position."""

    wins: _Floats  # across all layers
    losses: list[_Floats]  # by layer


def _choose_options(layers: list[Layer], roots: Ints) -> list[Ints]:
    """Return, for each layer, the options of a small strategy that wins from `roots`.

    The smallest strategy is hard to find, so this uses the area-flow heuristic of logic synthesis.
    A win costs one line plus the cost of all replies to its cheapest option, divided by its fan-in.
    The fan-in depends on the choices, so the two are recomputed in turn, and the best round is
    kept.
    """
    ends = np.cumsum([0, *(len(layer.wins) for layer in layers)])
    spans = [slice(*pair) for pair in pairwise(ends)]
    every = [np.arange(len(layer.option_wins)) for layer in layers]
    damped, best = _follow(layers, spans, roots, every)[1], every
    for _ in range(_ROUNDS):
        used, fan_in = _follow(layers, spans, roots, _cheapest_options(layers, spans, damped))
        best = min(used, best, key=lambda options: sum(map(len, options)))
        losses = list(map(_blend, damped.losses, fan_in.losses))
        damped = _FanIn(_blend(damped.wins, fan_in.wins), losses)
    return best


def _blend(earlier: _Floats, fan_in: _Floats) -> _Floats:
    return _DAMPING * earlier + (1 - _DAMPING) * fan_in


def _cheapest_options(layers: list[Layer], spans: list[slice], damped: _FanIn) -> list[Ints]:
    """Return every win's cheapest option, working back from the last layer."""
    costs, chosen = np.zeros(len(damped.wins)), list[Ints]()
    for layer, span, fan_in in reversed([*zip(layers, spans, damped.losses, strict=True)]):
        replies = np.bincount(layer.reply_losses, costs[layer.reply_wins], len(layer.losses))
        options = (replies / np.maximum(fan_in, 1))[layer.option_losses]
        firsts = np.searchsorted(layer.option_wins, np.arange(len(layer.wins)))
        least = np.minimum.reduceat(options, firsts)
        cheapest = np.flatnonzero(options == least[layer.option_wins])
        chosen.append(cheapest[np.searchsorted(cheapest, firsts)])
        costs[span] = (1 + least) / np.maximum(damped.wins[span], 1)
    return chosen[::-1]


def _follow(
    layers: list[Layer], spans: list[slice], roots: Ints, options: list[Ints]
) -> tuple[list[Ints], _FanIn]:
    """Play `options` from the roots. Return those that are reached, and the resulting fan-in."""
    fan_in, used = _FanIn(np.zeros(sum(len(layer.wins) for layer in layers)), []), []
    fan_in.wins[roots] = 1
    for layer, span, chosen in zip(layers, spans, options, strict=True):
        used.append(chosen[fan_in.wins[span][layer.option_wins[chosen]] > 0])
        entries = np.bincount(layer.option_losses[used[-1]], minlength=len(layer.losses))
        fan_in.losses.append(entries.astype(np.float64))
        np.add.at(fan_in.wins, layer.reply_wins[entries[layer.reply_losses] > 0], 1.0)
    return used, fan_in


def _strategy(files: TableFiles, table: Table, roots: Packed) -> Iterator[tuple[Packed, Ints]]:
    """Yield the positions that need a line, with their moves, longest wins first."""
    layers, numbers = _build_layers(files, table, roots)
    losses = [roots[:0]]
    for layer, options in zip(layers, _choose_options(layers, numbers), strict=True):
        yield layer.wins[layer.option_wins[options]], layer.option_moves[options]
        losses.append(layer.losses[np.unique(layer.option_losses[options])])
    found = [
        _stalemating_wins(files, part.after) for part in _sliced_successors(np.concatenate(losses))
    ]
    packed, moves = map(np.concatenate, zip(_stalemating_wins(files, roots), *found, strict=True))
    rows = np.unique(table.indexer.indices(packed), return_index=True)[1]
    yield packed[rows], moves[rows]


def _stalemating_wins(files: TableFiles, wins: Packed) -> tuple[Packed, Ints]:
    """Return the wins in 1 that leave the loser no move, with the moves that do so.

    A checker finds lion captures and safe tries by itself, but these wins need a line.
    """
    wins = wins[probe_codes(files, wins) == WIN_IN_1]
    board, is_open = game_in(wins).board, np.ones(len(wins), np.bool_)
    for rows, moves, _ in _sliced_successors(wins):
        is_open[rows[kind_of(captured_piece(moves)) == LION]] = False
    rows, moves, after = successors(wins := wins[is_open])
    ends = probe_codes(files, after) == ALREADY_LOST
    far = np.where(side_of(moved_piece(moves)), 0, board.ranks - 1)
    tries = ends & (kind_of(moved_piece(moves)) == LION) & (target_of(moves) // board.files == far)
    needed = ends & ~np.isin(rows, rows[tries])
    return wins[rows[needed]], moves[needed]


def _format_lines(packed: Packed, moves: Ints) -> Iterator[bytes]:
    game, (text, starts) = game_in(packed), format_fens(packed)
    ends = {move: f"\t{move_from_raw(game, move)}\n".encode() for move in np.unique(moves).tolist()}
    for (start, stop), move in zip(pairwise(starts.tolist()), moves.tolist(), strict=True):
        yield text[start:stop].tobytes() + ends[move]
