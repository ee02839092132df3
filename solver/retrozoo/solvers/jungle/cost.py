"""The time, memory and disk that a Jungle solve needs, as measured on five and six pieces."""

import math

from retrozoo.core.metrics import DTM, WDL
from retrozoo.games.jungle.material import Material
from retrozoo.games.jungle.rules import allowed_squares
from retrozoo.solvers.retrograde import Cost
from retrozoo.tablebase.jungle import JungleTable, table_for

SPAN_TILES = 1 << 12  # the tiles of one task

# Per index. A large table takes twice as long, since its log is compressed and on disk.
_SECONDS, _DISK = 7e-9, 0.09

# Bytes for each tile.
_SETS = 2 * 64 * 8
_EDGES = 140  # with its predecessors and flags
_LOG, _DEFLATED_LOG = 4000, 1200  # of a table with many long wins
_WRITING = 9000  # for a span that is being written: its frontiers and its codes

_MAX_LOG_MEMORY = 1_000_000_000  # bytes; a larger log goes to disk anyway


def cost(table: JungleTable) -> Cost:
    pieces, indices = table.material.size, table.indexer.size
    tiles = _max_tiles(pieces)
    # Under the 30-move rule, a subtable with one animal less is held beside the table.
    subtables = min_memory(pieces - 1) if table.metric is not DTM and pieces > 2 else 0
    is_large = _LOG * tiles > _MAX_LOG_MEMORY
    return Cost(
        seconds=_SECONDS * indices * (2 if is_large else 1),
        memory=min_memory(pieces) + subtables,
        disk=int(_DISK * indices),
        per_thread=_WRITING * min(tiles, SPAN_TILES),
        scratch=(_DEFLATED_LOG if is_large else _LOG) * tiles,
        useful=min(_LOG * tiles, _MAX_LOG_MEMORY),
        deflated=is_large,
    )


def warm_up_table(table: JungleTable) -> JungleTable:
    """A WDL table needs one more kernel if it has blessed losses, as ETvLR does."""
    return table_for(Material.parse("ETvLR" if table.metric is WDL else "ELvT"), 0, table.metric)


def min_memory(pieces: int) -> int:
    refs = 2 * 4 * 64 ** (pieces - 2)
    return int((_SETS + _EDGES) * _max_tiles(pieces) + refs)


def _max_tiles(pieces: int) -> int:
    """An upper bound. The mirror nearly halves the arrangements, and the side to move doubles them.

    An outer animal is captured, on land, or in the enemy's den.
    """
    outer, squares = pieces - 2, len(allowed_squares(False)) + 1
    return 2 + sum(math.comb(outer, n) * math.perm(squares, n) for n in range(outer + 1))
