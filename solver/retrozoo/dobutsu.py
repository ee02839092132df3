"""Dōbutsu shōgi: `Position`, `pack` and `unpack` for arrays of positions, and the `Indexer`."""

from retrozoo.games.dobutsu.indexer import Indexer
from retrozoo.games.dobutsu.packing import pack, unpack
from retrozoo.games.dobutsu.position import Position

__all__ = ["Indexer", "Position", "pack", "unpack"]
