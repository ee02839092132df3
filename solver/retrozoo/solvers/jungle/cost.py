"""What building a Jungle table takes. The constants are measured on five and six pieces."""

import math

from retrozoo.core.metrics import DTZ
from retrozoo.games.jungle.material import Material
from retrozoo.games.jungle.rules import standing_room
from retrozoo.solvers.retrograde import Cost
from retrozoo.tablebase.jungle import JungleTable, table_for

SPAN_TILES = 1 << 12  # that the solver takes together

# For each index. A large table takes twice as long, since its journal is compressed and on disk.
_SECONDS, _DISK = 7e-9, 0.09

# Bytes for each tile.
_SETS = 2 * 64 * 8
_LINKS = 140  # with its parents, and its flags
_NEWS, _DEFLATED_NEWS = 4000, 1200  # of a table with many long wins
_PAINTING = 9000  # for a span that is being written: its news, and its part of the table

_MOST_USEFUL = 1_000_000_000  # beyond this, a journal is too large to keep in memory anyway


def cost(table: JungleTable) -> Cost:
    pieces, indices = table.material.size, table.indexer.size
    tiles = _tiles(pieces)
    # Under the 30-move rule, two endings with one animal less are held beside the table.
    endings = 2 * least_memory(pieces - 1) if table.metric is DTZ and pieces > 2 else 0
    is_large = _NEWS * tiles > _MOST_USEFUL
    return Cost(
        seconds=_SECONDS * indices * (2 if is_large else 1),
        memory=least_memory(pieces) + endings,
        disk=int(_DISK * indices),
        per_thread=_PAINTING * min(tiles, SPAN_TILES),
        scratch=(_DEFLATED_NEWS if is_large else _NEWS) * tiles,
        useful=min(_NEWS * tiles, _MOST_USEFUL),
        deflated=is_large,
    )


def warm_up_table(table: JungleTable) -> JungleTable:
    return table_for(Material.parse("ELvT"), 0, table.metric)


def least_memory(pieces: int) -> int:
    homes = 2 * 4 * 64 ** (pieces - 2)
    return int((_SETS + _LINKS) * _tiles(pieces) + homes)


def _tiles(pieces: int) -> int:
    """At most. The mirror nearly halves the arrangements, and the turn doubles them.

    An outer animal is captured, or on land, or in the enemy's den.
    """
    outer, squares = pieces - 2, len(standing_room(False)) + 1
    return 2 + sum(math.comb(outer, n) * math.perm(squares, n) for n in range(outer + 1))
