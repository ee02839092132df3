"""What plies 0 and 1 need to know of the game's end. After them, no terminal pair matters."""

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.games.dobutsu.edges import BLOCK, Edges, pairs_reached, source_of
from retrozoo.games.dobutsu.geometry import lion_captures
from retrozoo.games.dobutsu.lanes import decode_operation, turn_tile
from retrozoo.games.dobutsu.old_layout import LIVE_PAIRS, Placements
from retrozoo.games.dobutsu.sweep import pull
from retrozoo.retrograde.jit import kernel
from retrozoo.retrograde.tiles import WORDS, load, store, zeroed


def can_move(table: Placements, edges: Edges, pair: int) -> Ints:
    """A live pair's turned lanes that have a move."""
    lanes = _turned_captures(table, edges, pair)
    _add_sources(edges, lanes)
    return lanes


def wins_at_once(table: Placements, edges: Edges, pair: int) -> Ints:
    """A live pair's turned lanes that can capture the lion or make a safe try."""
    lanes = _turned_captures(table, edges, pair)
    for after in pairs_reached(edges):
        if after >= LIVE_PAIRS and np.any(lost := ~lion_captures(table, after)):
            _add_moves_into(edges, after, lost, lanes)
    return lanes


def _turned_captures(table: Placements, edges: Edges, pair: int) -> Ints:
    lanes = zeroed(edges.twins.size)
    lanes[: table.slots.size] = lion_captures(table, pair)
    _turn(lanes, edges.twins)
    return lanes[: table.slots.size]


@kernel
def _turn(lanes: Ints, twins: Bytes) -> None:
    for at in range(0, lanes.size, WORDS):
        store(lanes, at, turn_tile(load(lanes, at), twins, at))


@kernel
def _add_sources(edges: Edges, lanes: Ints) -> None:
    read = 0
    for block in range(edges.blocks.size - 1):
        sources = lanes[block * BLOCK :]
        for run in edges.runs[edges.blocks[block] : edges.blocks[block + 1]]:
            _, _, mask = decode_operation(run.operation)
            for ends in edges.ends[read : run.stop]:
                sources[source_of(ends)] |= mask
            read = run.stop


@kernel
def _add_moves_into(edges: Edges, pair: int, targets: Ints, lanes: Ints) -> None:
    read = 0
    for block in range(edges.blocks.size - 1):
        for run in edges.runs[edges.blocks[block] : edges.blocks[block + 1]]:
            if run.pair == pair:
                pull(run, edges.ends[read : run.stop], targets, lanes[block * BLOCK :])
            read = run.stop
