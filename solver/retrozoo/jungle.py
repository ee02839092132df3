"""Jungle: its `Position`, its `Indexer`, and positions and moves in arrays."""

from retrozoo.games.actions import action_of, move_of
from retrozoo.games.boards import boards, hands, turns
from retrozoo.games.jungle import actions as _actions
from retrozoo.games.jungle.boards import from_boards
from retrozoo.games.jungle.indexer import Indexer
from retrozoo.games.jungle.packing import pack, unpack
from retrozoo.games.jungle.position import GAME as _GAME
from retrozoo.games.jungle.position import Position

ACTIONS = _actions.count(_GAME.board)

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
    "turns",
    "unpack",
]
