"""Which notations a game has."""

from collections.abc import Mapping
from functools import cache, lru_cache

from retrozoo.core.errors import unknown_name
from retrozoo.core.game import Game
from retrozoo.core.notation.base import MoveNotation, Notation
from retrozoo.core.notation.fen import FEN
from retrozoo.core.notation.hodges import HODGES
from retrozoo.core.notation.kif import KIF
from retrozoo.core.notation.san import LAN, SAN
from retrozoo.core.notation.sfen import SFEN

_SYNONYMS = {"usi": "sfen", "uci": "fen", "csa": "tanaka"}


@cache
def notations_of(game: Game) -> Mapping[str, MoveNotation]:
    """By name. A game's own notation replaces a shared one of the same name."""
    shogi = (SFEN, HODGES, KIF) if game.has_hands else ()
    return {notation.name: notation for notation in (FEN, SAN, LAN, *shogi, *game.notations)}


def canonical_name(name: str) -> str:
    return _SYNONYMS.get(name.lower(), name.lower())


def find_notation(game: Game, name: str) -> MoveNotation:
    known = notations_of(game)
    if found := known.get(canonical_name(name)):
        return found
    raise unknown_name(f"{game.title} notation", name, known)


@lru_cache
def position_notation(game: Game, name: str) -> Notation:
    """The notation of that name, or FEN if it is for moves alone."""
    found = find_notation(game, name)
    return found if isinstance(found, Notation) else position_notation(game, FEN.name)
