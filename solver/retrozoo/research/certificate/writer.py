"""A certificate's text. docs/study.md has the format, and tools/check_certificate.py reads it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from retrozoo.core.arrays import Ints, Packed
from retrozoo.core.board import Side
from retrozoo.core.errors import InvalidInputError
from retrozoo.core.move import name_move
from retrozoo.core.position import Position, game_of
from retrozoo.core.rule_sets import STANDARD
from retrozoo.core.scalar import captured_piece, kind_of, moved_piece, side_of, target_of
from retrozoo.core.value_code import ALREADY_LOST, WIN_IN_1
from retrozoo.core.values import WIN
from retrozoo.core.words import count
from retrozoo.games.dobutsu.packing import pack, successors
from retrozoo.games.dobutsu.pieces import LION
from retrozoo.games.dobutsu.position import Position as DobutsuPosition
from retrozoo.games.registry import game_in, table_family
from retrozoo.games.tables import Table
from retrozoo.research.certificate.choice import choose_options
from retrozoo.research.certificate.graph import layers_below, moves_in_slices
from retrozoo.research.export.text import write_fens
from retrozoo.tablebase.arrays import codes_of
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.tablebase import Tablebase, files_of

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
    length = count(value.plies, "ply")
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
