"""The list of games, and the way to what is in their folders."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from retrozoo.core.errors import InvalidInputError, unknown_name
from retrozoo.core.position import Position, game_of

if TYPE_CHECKING:
    from retrozoo.games.tables import TableFamily


class _Entry(NamedTuple):
    position: str  # module:class
    tables: str | None = None  # module:object


_GAMES = {
    "dobutsu": _Entry("dobutsu.position:Position", "dobutsu.tables:FAMILY"),
    "jungle": _Entry("jungle.position:Position", "jungle.tables:FAMILY"),
    "gorogoro": _Entry("shogi.position:GorogoroPosition"),
    "greenwood": _Entry("shogi.position:GreenwoodPosition"),
}

GAME_NAMES = tuple(_GAMES)
SOLVED_GAMES = tuple(name for name, entry in _GAMES.items() if entry.tables)


def position_type(game: str) -> type[Position]:
    """A game's Position class."""
    return cast(type[Position], _load(_entry(game).position))


def table_family(game: str) -> "TableFamily":
    """A game's tables."""
    if (tables := _entry(game).tables) is None:
        raise InvalidInputError(
            f"{game_of(position_type(game)).title} is far too big to solve, and has no tables; "
            "use retrozoo mate for proved wins, or retrozoo bestmove for a good move"
        )
    return cast("TableFamily", _load(tables))


def part_of(position: Position, part: str) -> Any:
    """A module in the folder of a position's game, such as "evaluation", or None."""
    return module_beside(cast(ModuleType, game_of(position).scalar).__name__, part)


@cache
def module_beside(module: str, part: str) -> ModuleType | None:
    name = f"{module.rpartition('.')[0]}.{part}"
    return import_module(name) if find_spec(name) else None


def _entry(game: str) -> _Entry:
    if game not in _GAMES:
        raise unknown_name("game", game, _GAMES)
    return _GAMES[game]


def _load(reference: str) -> object:
    module, name = reference.split(":")
    return getattr(import_module(f"{__package__}.{module}"), name)
