"""Lists a game's notations, and finds one by name."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import cast

from retrozoo.core.errors import require_text, unknown_name
from retrozoo.core.game import Game, MoveContext
from retrozoo.core.types import Setup
from retrozoo.notation.base import MoveNotation, Notation
from retrozoo.notation.fen import FEN, SFEN
from retrozoo.notation.japanese import KIF
from retrozoo.notation.moves import read_move
from retrozoo.notation.western import HODGES, HOSKING, LAN, SAN

_SYNONYMS = {"usi": "sfen", "uci": "fen", "csa": "tanaka"}


class Catalog:
    """Implements `Game.notations`, with the shared notations and the game's `own`."""

    def __init__(self, *own: MoveNotation) -> None:
        self.own = own

    def resolve_name(self, game: Game, notation: str) -> str:
        return find_notation(game, notation).name

    def read_fen(self, game: Game, text: str) -> Setup:
        return position_notation(game, FEN.name).read_position(game, text)

    def write_position(self, game: Game, setup: Setup, notation: str) -> str:
        return position_notation(game, notation).write_position(game, setup)

    def write_move(self, game: Game, move: int, legal: Sequence[int], notation: str) -> str:
        return find_notation(game, notation).write_move(game, move, legal)

    def read_move(self, game: Game, turn: MoveContext, text: str) -> tuple[int, list[str]]:
        return read_move(game, notations_of(game), turn, text)


@lru_cache
def notations_of(game: Game) -> Mapping[str, MoveNotation]:
    """Return a game's notations by name. Its own replace shared ones of the same name."""
    shogi = (SFEN, HODGES, HOSKING, KIF) if game.has_hands else ()
    own = cast(Catalog, game.notations).own
    return {notation.name: notation for notation in (FEN, SAN, LAN, *shogi, *own)}


def canonical_name(name: str) -> str:
    return _SYNONYMS.get(name.lower(), name.lower())


def find_notation(game: Game, name: str) -> MoveNotation:
    require_text("notation", name)
    known = notations_of(game)
    if found := known.get(name.lower()) or known.get(canonical_name(name)):
        return found
    raise unknown_name(f"{game.title} notation", name, known)


@lru_cache
def position_notation(game: Game, name: str) -> Notation:
    """Return the named notation, or FEN if that one cannot write positions."""
    found = find_notation(game, name)
    return found if isinstance(found, Notation) else position_notation(game, FEN.name)
