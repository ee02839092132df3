"""Jungle: `Position`, `pack` and `unpack` for arrays of positions, and the `Indexer`."""

from retrozoo.games.jungle.indexer import Indexer
from retrozoo.games.jungle.packing import pack, unpack
from retrozoo.games.jungle.position import Position

__all__ = ["Indexer", "Position", "pack", "unpack"]
