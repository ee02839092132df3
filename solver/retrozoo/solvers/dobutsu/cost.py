"""What a solve takes. Planning asks before numba is loaded, so this module does not need it."""

import math
from itertools import product

from retrozoo.games.dobutsu.index import LANES
from retrozoo.games.dobutsu.variant import Material
from retrozoo.solvers.retrograde import Cost
from retrozoo.tablebase.dobutsu import DobutsuTable, table_for

SPAN_CELLS = 1 << 16  # a span has no more, unless one square of the first chick has

PLANES = 4  # see `planes`

# Measured on the boards 3x4 to 3x6, for each cell of a live pair.
_SECONDS, _SECONDS_WITHOUT_PLANES = 6e-6, 16e-6
_DISK, _JOURNAL, _DEFLATED_JOURNAL = 90, 450, 170  # bytes
_SETS = 2 * 32 + 5 + 2  # two quads, five marks, and a share of the runs
EDGE_BYTES, PLANE_BYTES = 90, 32 * PLANES
_TO_SPARE_THE_DISK = 5_000_000  # for the journal, which is all that a small table needs

SHORT_SOLVE = 2_000_000  # cells. With no more it takes seconds, and is not worth resuming
_WORTH_DEFLATING = 10**10  # bytes of scratch; less is likely to stay in the system's file cache


def cost(table: DobutsuTable) -> Cost:
    layout, material = table.layout, table.material
    free = layout.squares - 2
    cells = _count_cells(free, material)
    live = layout.live_pairs * cells
    others = material._replace(chicks=max(material.chicks - 1, 0))
    with_first_square = _count_cells(free - 1, others)
    span = max(min(cells, SPAN_CELLS), with_first_square if material.chicks else cells)
    numbering = 8 * layout.placements + 20 * cells + 4 * math.comb(free + 3, 2) ** 3
    piece = span * 4 * LANES  # of the values; the news that paints them takes as much again
    is_short, is_large = live <= SHORT_SOLVE, (_JOURNAL + EDGE_BYTES) * live > _WORTH_DEFLATING
    return Cost(
        seconds=(_SECONDS if is_short else _SECONDS_WITHOUT_PLANES) * live,
        memory=numbering + _SETS * live,
        disk=_DISK * live,
        per_thread=2 * piece + 32 * cells,
        scratch=((_DEFLATED_JOURNAL if is_large else _JOURNAL) + EDGE_BYTES) * live,
        useful=(EDGE_BYTES + PLANE_BYTES * is_short) * live + _TO_SPARE_THE_DISK,
        deflated=is_large,
    )


def warm_up_table(table: DobutsuTable) -> DobutsuTable:
    return table_for(Material(chicks=2, elephants=1, giraffes=1), 0)  # long enough for a tail


def _count_cells(free: int, material: Material) -> int:
    """The ways to put some of each kind on the free squares, and the rest in hand."""
    return sum(
        math.perm(free, sum(placed)) // math.prod(map(math.factorial, placed))
        for placed in product(*(range(number + 1) for number in material))
    )
