"""Goro goro: `Position`. The game is too big for tables; `Engine` and `find_mate` play it."""

from retrozoo.games.shogi.position import GorogoroPosition as Position

__all__ = ["Position"]
