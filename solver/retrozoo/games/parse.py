"""From text to a position of whichever game it belongs to."""

from collections.abc import Iterable

from retrozoo.core.errors import InvalidPositionError, quote
from retrozoo.core.position import Position
from retrozoo.core.rule_sets import STANDARD
from retrozoo.games.registry import GAME_NAMES, position_type


def parse_position(text: str, *, rules: str = STANDARD, without: Iterable[str] = ()) -> Position:
    """The position that a FEN describes, or the start of the game named.

    The board's shape tells the game. `without` makes a game's start a handicap start.
    """
    text = text.strip()
    if text in GAME_NAMES:
        return position_type(text).start(rules, without)
    for game in GAME_NAMES:
        if position_type(game)._game.board.ranks == text.count("/") + 1:
            return position_type(game)(text, rules)
    raise InvalidPositionError(
        f"{quote(text)} is no position; give a FEN or one of {', '.join(GAME_NAMES)}"
    )
