"""Jungle: its `Position`, its `Indexer`, and positions and moves in arrays."""

from retrozoo.games.arrays import action_of, boards, hands, move_of, play_many, turns
from retrozoo.games.jungle import arrays as _actions
from retrozoo.games.jungle.arrays import from_boards, pack, unpack
from retrozoo.games.jungle.indexer import Indexer
from retrozoo.games.jungle.position import GAME as _GAME
from retrozoo.games.jungle.position import Position

ACTIONS = _actions.action_count(_GAME.board)

__all__ = [
    "ACTIONS",
    "Indexer",
    "Position",
    "action_of",
    "boards",
    "from_boards",
    "hands",
    "move_of",
    "pack",
    "play_many",
    "turns",
    "unpack",
]
