"""What plies 0 and 1 need to know of the game's end. After them, no terminal pair matters.

In a terminal pair the mover takes the lion if it can, and has otherwise lost to a try.
"""

from retrozoo.core.arrays import Ints
from retrozoo.games.dobutsu.solver.cells import Cells
from retrozoo.games.dobutsu.solver.edges import Edges, source_of, target_of
from retrozoo.games.dobutsu.solver.geometry import lion_captures
from retrozoo.games.dobutsu.solver.lanes import backwards, decode_operation, turn
from retrozoo.retrograde.jit import kernel
from retrozoo.retrograde.quads import add_to_quad


@kernel
def mark_captures(edges: Edges, places: Ints, attacks: Ints, can_reach: Ints) -> None:
    """Mark the positions that can take the lion, which is a move that has no edge."""
    for cell, twins in enumerate(edges.twins):
        add_to_quad(can_reach, cell, turn(lion_captures(attacks, places[cell]), twins))


@kernel
def mark_moves(edges: Edges, can_reach: Ints) -> None:
    """Mark the positions that have a move at all."""
    start = 0
    for run in edges.runs:
        move, before = decode_operation(run.operation), can_reach[run.block :]
        for edge in edges.ends[start : run.stop]:
            add_to_quad(before, source_of(edge), move.stays | move.changes)
        start = run.stop


@kernel
def mark_tries(edges: Edges, cells: Cells, attacks: Ints, live_pairs: int, can_reach: Ints) -> None:
    """Mark the positions with a move into a terminal pair, after which their lion is safe."""
    start = 0
    for run in edges.runs:
        if run.pair >= live_pairs:
            move, before = decode_operation(run.operation), can_reach[run.block :]
            places, own_attacks = cells.places[run.page :], attacks[run.pair]
            for edge in edges.ends[start : run.stop]:
                lost = ~lion_captures(own_attacks, places[target_of(edge)])
                add_to_quad(before, source_of(edge), backwards(move, lost))
        start = run.stop
