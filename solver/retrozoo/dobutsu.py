"""Dōbutsu shōgi: its `Position`, its `Indexer`, its variants, and positions and moves in arrays."""

from retrozoo.games.arrays import action_of, boards, hands, move_of, play_many, turns
from retrozoo.games.dobutsu import arrays as _actions
from retrozoo.games.dobutsu.arrays import from_boards, from_pgx, pack, unpack
from retrozoo.games.dobutsu.indexer import Indexer
from retrozoo.games.dobutsu.position import GAME as _GAME
from retrozoo.games.dobutsu.position import Position, load_variant

ACTIONS = _actions.action_count(_GAME.board)

__all__ = [
    "ACTIONS",
    "Indexer",
    "Position",
    "action_of",
    "boards",
    "from_boards",
    "from_pgx",
    "hands",
    "load_variant",
    "move_of",
    "pack",
    "play_many",
    "turns",
    "unpack",
]
