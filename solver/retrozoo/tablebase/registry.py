"""Finds a game's `TableFamily`, importing only the game that is in use."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import cast

from retrozoo.core.errors import InvalidInputError
from retrozoo.core.game import STANDARD
from retrozoo.games.registry import SOLVED_GAMES, require_solved
from retrozoo.tablebase.table import Selection, Table, TableFamily


def make_selection(
    game: str,
    materials: Iterable[str] | None = (),
    rules: str = STANDARD,
    without: Iterable[str] | None = (),
    variant: object = None,
    **options: object,
) -> Selection:
    """Build a game's `Selection` from a caller's arguments, any of which may be unset."""
    if not isinstance(game, str):
        raise InvalidInputError(
            f"game takes a name, {' or '.join(SOLVED_GAMES)}, not {game!r:.100}"
        )
    options |= {"materials": materials, "rules": rules, "without": without, "variant": variant}
    return table_family(game).selection.of(**options)


def selected_tables(selection: Selection) -> list[Table]:
    """Return a selection's tables, after the subtables that their captures lead to."""
    return table_family(selection.game.name).select(selection)


@cache
def table_family(game: str) -> TableFamily[Selection]:
    require_solved(game)
    return cast(TableFamily[Selection], import_module(f"{__package__}.{game}").FAMILY)
