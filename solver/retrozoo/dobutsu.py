"""Dōbutsu shōgi: its `Position`, its `Indexer`, its variants, and positions and moves in arrays."""

from retrozoo.games.actions import action_of, move_of
from retrozoo.games.boards import boards, hands, turns
from retrozoo.games.dobutsu import actions as _actions
from retrozoo.games.dobutsu.boards import from_boards, from_pgx
from retrozoo.games.dobutsu.game import GAME as _GAME
from retrozoo.games.dobutsu.indexer import Indexer
from retrozoo.games.dobutsu.packing import pack, unpack
from retrozoo.games.dobutsu.position import Position
from retrozoo.games.dobutsu.variant_file import load_variant

ACTIONS = _actions.count(_GAME.board)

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
    "turns",
    "unpack",
]
