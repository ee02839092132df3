"""From whatever a user pastes to a position of whichever game it belongs to."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from retrozoo.core.errors import (
    InvalidInputError,
    InvalidPositionError,
    quote,
    suggestion,
    unknown_name,
)
from retrozoo.core.position import (
    Position,
    from_setup,
    from_state,
    game_of,
    notation_of,
    read_in,
    state_of,
)
from retrozoo.core.rule_sets import STANDARD
from retrozoo.core.scalar import SWITCHES
from retrozoo.core.text_files import plain
from retrozoo.games.detect import detect_game, undecided
from retrozoo.games.registry import GAME_NAMES, position_type
from retrozoo.notation.base import Notation
from retrozoo.notation.catalog import canonical_name, find_notation, notations_of
from retrozoo.notation.move_list import play_moves

LONGEST_POSITION = 4096  # characters

_QUOTES = " \t\r\n\"'`“”‘’\ufeff\u200b"
_COMMAND = re.compile(
    r"(?:position\s+)?(?:(s?fen)[\s:]+)?(.*?)(?:\smoves\b(.*))?", re.DOTALL | re.I
)
_IN_QUERY = re.compile(r"[?&]s?fen=([^&#]*)")
_IN_PATH = re.compile(r"/(?:analysis|editor)/(?:[a-z]{5,8}/)?([^?#]*/[^?#]*)")
_SHOGI_NAMES = {"dobutsushogi": "dobutsu", "doushouqi": "jungle", "shogi": "greenwood"}


def parse_position(
    text: str, *, rules: str = STANDARD, without: Iterable[str] = (), notation: str | None = None
) -> Position:
    """The position that some text describes, or the start of the game that it names.

    The board's shape tells the game, and the text's form tells the notation unless `notation`
    does. `without` makes a game's start a handicap start.
    """
    if len(text) > LONGEST_POSITION:
        raise InvalidPositionError(
            f"{quote(text, 40)} is too long for a position: over {LONGEST_POSITION:,} characters"
        )
    text = (text if text.isascii() else plain(text)).strip(_QUOTES)
    if "/" not in text and (game := game_named(text)):
        return read_in(position_type(game).start(rules, without), notation)
    if without:
        raise InvalidInputError("a handicap goes with a game's name; a position shows its pieces")
    if text.startswith(("http://", "https://")):
        text = _from_link(text)
    text, moves = text.replace("_", " "), ""
    if "moves" in text or "fen" in text or "FEN" in text:
        text, moves = _from_command(text)
    position = _read(text, rules, notation)
    return play_moves(position, moves) if moves else position


def game_named(text: str) -> str | None:
    """The game that a name stands for, in any letter case: "Dōbutsu shōgi", "Goro goro"."""
    name = re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKD", text[:40]).lower())
    name = _SHOGI_NAMES.get(name, name)
    return name if name in GAME_NAMES else None


def notation_names() -> list[str]:
    """Those of every game."""
    games = (game_of(position_type(game)) for game in GAME_NAMES)
    return list(dict.fromkeys(name for game in games for name in notations_of(game)))


def rule_names(games: Iterable[str] = GAME_NAMES) -> list[str]:
    """The rule sets and switches of some games."""
    books = (game_of(position_type(game)).rule_book for game in games)
    return list(dict.fromkeys(name for book in books for name in (*book.presets, *book.switches)))


def check_notation(name: str | None) -> None:
    """Refuse a notation that no game has."""
    if name is not None and canonical_name(name) not in notation_names():
        raise unknown_name("notation", name, notation_names())


def with_rules(position: Position, rules: str) -> Position:
    """A position under rules that were chosen for a mix of games. Another game's do not apply."""
    if rules == STANDARD or (switches := switches_by_game(rules).get(position.game)) is None:
        return position
    state = list(state_of(position))
    state[SWITCHES] = switches
    return from_state(type(position), state, notation_of(position))


@lru_cache
def switches_by_game(rules: str) -> Mapping[str, int]:
    """The switches of a rule set in each game that has it. One game must."""
    words = {word.strip() for word in rules.lower().split(",")}
    if unknown := words - {*rule_names()}:
        raise unknown_name("rule set or switch", min(unknown), rule_names())
    if not (games := [game for game in GAME_NAMES if words <= {*rule_names([game])}]):
        raise InvalidInputError(f"the rules {quote(rules)} mix those of different games")
    return {game: game_of(position_type(game)).rule_book.parse(rules) for game in games}


def _read(text: str, rules: str, name: str | None) -> Position:
    if not (found := detect_game(text)):
        example = game_of(position_type(GAME_NAMES[0])).start
        advice = f'give one such as "{example}", or one of {", ".join(GAME_NAMES)}'
        hint = suggestion(text, GAME_NAMES) or advice
        raise InvalidPositionError(f"{quote(text)} is no position; {hint}")
    kind, notation = found
    chosen = find_notation(game_of(kind), name) if name else None
    if chosen and isinstance(chosen, Notation):
        notation = chosen
    if notation is None:
        raise undecided(kind, text)
    setup = notation.read_position(game_of(kind), text)
    return from_setup(kind, setup, rules, (chosen or notation).name)


def _from_command(text: str) -> tuple[str, str]:
    """The parts of `position sfen ... moves ...`. Its keyword settles a bare board and side."""
    parts = _COMMAND.fullmatch(text)
    assert parts is not None
    keyword, text = (parts[1] or "").lower(), parts[2].strip(_QUOTES)
    if keyword == "sfen" and len(text.split()) == 2:
        text += " -"
    elif keyword == "fen" and len(text.split()) == 2:
        text += " - -"
    return text, parts[3] or ""


def _from_link(link: str) -> str:
    from urllib.parse import unquote

    if found := _IN_QUERY.search(link):  # where a plus is a blank, unless it promotes a piece
        text = re.sub(r"\+(?![A-Za-z]\S*?[/\[])|(?<=\])\+", " ", found[1])
    elif found := _IN_PATH.search(link):
        text = found[1]
    else:
        raise InvalidPositionError(f"the link {quote(link)} does not spell out a position")
    return unquote(text).replace(".", "+")  # pychess writes a promoted piece as .C
