"""Which notations a game has."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import cast

from retrozoo.core.errors import require_text, unknown_name
from retrozoo.core.game import Game, Turn
from retrozoo.core.types import Setup
from retrozoo.notation.base import MoveNotation, Notation
from retrozoo.notation.fen import FEN, SFEN
from retrozoo.notation.japanese import KIF
from retrozoo.notation.moves import read_move
from retrozoo.notation.western import HODGES, HOSKING, LAN, SAN

_SYNONYMS = {"usi": "sfen", "uci": "fen", "csa": "tanaka"}


class Catalog:
    """A game's `notations`: those that all games share, and its `own`."""

    def __init__(self, *own: MoveNotation) -> None:
        self.own = own

    def usual_name(self, game: Game, notation: str) -> str:
        return find_notation(game, notation).name

    def read_fen(self, game: Game, text: str) -> Setup:
        return position_notation(game, FEN.name).read_position(game, text)

    def write_position(self, game: Game, setup: Setup, notation: str) -> str:
        return position_notation(game, notation).write_position(game, setup)

    def write_move(self, game: Game, code: int, legal: Sequence[int], notation: str) -> str:
        return find_notation(game, notation).write_move(game, code, legal)

    def read_move(self, game: Game, turn: Turn, text: str) -> tuple[int, list[str]]:
        return read_move(game, notations_of(game), turn, text)


@cache
def notations_of(game: Game) -> Mapping[str, MoveNotation]:
    """By name. A game's own notation replaces a shared one of the same name."""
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
    """The notation of that name, or FEN if it is for moves alone."""
    found = find_notation(game, name)
    return found if isinstance(found, Notation) else position_notation(game, FEN.name)
