"""From whatever a user pastes to a position, or to a game so far, of whichever game it is.

A game in another notation, as the JSON object that the command line and the web app give.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple

from retrozoo.core.errors import (
    InvalidInputError,
    InvalidPositionError,
    quote,
    require_text,
    suggestion,
    unknown_name,
)
from retrozoo.core.game import STANDARD
from retrozoo.core.history import History, advance, counters_of, write_start
from retrozoo.core.position import (
    NEW_GAME,
    Counters,
    Position,
    counters_in,
    from_setup,
    game_of,
    notation_of,
    read_in,
    setup_of,
    with_counters,
)
from retrozoo.core.text import normalized
from retrozoo.formats.detect import (
    QUOTES,
    START,
    Wrapped,
    detect_game,
    undecided,
    unwrap,
    variant_hint,
)
from retrozoo.games.registry import (
    GAME_NAMES,
    GAME_WITH_VARIANTS,
    defined_type,
    definition_named,
    game_named,
    position_type,
    variant_type,
)
from retrozoo.notation.base import Notation
from retrozoo.notation.catalog import canonical_name, find_notation, notations_of
from retrozoo.notation.moves import read_moves, split_moves, write_moves

LONGEST_POSITION = 4096  # characters
LONGEST_WITH_MOVES = 100_000


class ParseOptions(NamedTuple):
    """What a user says of a position or a record. What is set here prevails over the text's own."""

    rules: str = STANDARD
    without: tuple[str, ...] = ()
    notation: str | None = None
    variant: type[Position] | None = None
    start: str | None = None  # a position or a game's name, for the records that give neither
    mixed: bool = False  # the options are for many texts, and apply only where they can
    whole: bool = False  # play all of a link's moves, and not only those that its page shows

    @classmethod
    def of(
        cls, rules: str, without: Iterable[str], notation: str | None, variant: object
    ) -> "ParseOptions":
        """From a caller's arguments, in which one piece's name needs no list."""
        require_text("rules", rules)
        if notation is not None:
            require_text("notation", notation)
        handicap = (without,) if isinstance(without, str) else tuple(without)
        return cls(rules, handicap, notation, variant_type(variant))


def parse_position(
    text: str,
    *,
    rules: str = STANDARD,
    without: Iterable[str] = (),
    notation: str | None = None,
    variant: object = None,
) -> Position:
    """The position that some text describes, or the start of the game that it names.

    The board's shape tells the game, and the text's form tells the notation unless `notation`
    does. `without` makes a game's start a handicap start. A `variant` of Dōbutsu is a name such as
    "3x5", a TOML file, or a mapping with such a file's keys.
    """
    return read_counted(text, ParseOptions.of(rules, without, notation, variant))[0]


def parse_history(
    text: str,
    *,
    rules: str = STANDARD,
    without: Iterable[str] = (),
    notation: str | None = None,
    variant: object = None,
) -> History:
    """Like `parse_position`, but with the moves of a link or a command."""
    return read_history(text, ParseOptions.of(rules, without, notation, variant))


def read_history(text: str, reading: ParseOptions, moves: str = "") -> History:
    """The game that a text tells of, and some more `moves`.

    As in a record, the moves may go on after a draw by repetition.
    """
    return _played(_unwrapped(text), reading, moves)


def read_counted(text: str, reading: ParseOptions) -> tuple[Position, Counters]:
    """How that game stands in the end. It spares a batch the cost of a history for each line."""
    wrapped = _unwrapped(text)
    if not wrapped.moves and wrapped.position != START:
        return _start(wrapped, reading)
    history = _played(wrapped, reading, "")
    return history.position, counters_of(history)


def notation_names() -> list[str]:
    """Those of every game."""
    games = (game_of(position_type(game)) for game in GAME_NAMES)
    return list(dict.fromkeys(name for game in games for name in notations_of(game)))


def rule_names(games: Iterable[str] = GAME_NAMES) -> list[str]:
    """The rule sets and switches of some games."""
    books = (game_of(position_type(game)).rule_book for game in games)
    return list(dict.fromkeys(name for book in books for name in (*book.presets, *book.rule_flags)))


def check_notation(name: str | None) -> None:
    """Refuse a notation that no game has."""
    if name is not None and canonical_name(name) not in notation_names():
        raise unknown_name("notation", name, notation_names())


def with_rules(position: Position, rules: str) -> Position:
    """A position under rules that were chosen for a mix of games. Another game's do not apply."""
    if rules == STANDARD or position.game not in rule_flags_by_game(rules):
        return position
    changed = from_setup(type(position), setup_of(position), rules, notation_of(position))
    return with_counters(changed, counters_in(position))


@lru_cache
def rule_flags_by_game(rules: str) -> Mapping[str, int]:
    """The switches of a rule set in each game that has it. One game must."""
    words = {word.strip() for word in rules.lower().split(",")}
    if unknown := words - {*rule_names()}:
        raise unknown_name("rule set or switch", min(unknown), rule_names())
    if not (games := [game for game in GAME_NAMES if words <= {*rule_names([game])}]):
        raise InvalidInputError(f"the rules {quote(rules)} mix those of different games")
    return {game: game_of(position_type(game)).rule_book.parse(rules) for game in games}


def _unwrapped(text: str) -> Wrapped:
    require_text("the position to read", text)
    if len(text) <= LONGEST_WITH_MOVES:
        wrapped = unwrap((text if text.isascii() else normalized(text)).strip(QUOTES))
        if len(wrapped.position) <= LONGEST_POSITION:
            return wrapped
    raise InvalidPositionError(
        f"{quote(text, 40)} is too long for a position: over {LONGEST_POSITION:,} characters, "
        f"or {LONGEST_WITH_MOVES:,} with its moves"
    )


def _played(wrapped: Wrapped, reading: ParseOptions, more_moves: str) -> History:
    """The game after a text's moves and some more.

    `startpos` names no game, so it is the first in which all the moves are legal. If there is none,
    the error is that of the game that got furthest.
    """
    moves = wrapped.moves
    if wrapped.shown is not None and not reading.whole:
        moves = " ".join(split_moves(moves)[: wrapped.shown])
    failures: list[tuple[int, InvalidInputError]] = []  # each with how far it got
    for text in GAME_NAMES if wrapped.position == START else [wrapped.position]:
        history = None
        try:
            start, counters = _start(wrapped._replace(position=text), reading)
            history = History(start, *counters)
            for part in filter(None, (moves, more_moves)):
                read_moves(history.position, part, partial(advance, history))
            return history
        except InvalidInputError as error:
            failures.append((len(history.moves) if history else -1, error))
    raise max(failures, key=lambda failure: failure[0])[1]


def _start(wrapped: Wrapped, reading: ParseOptions) -> tuple[Position, Counters]:
    """The position before any moves: a game's start if the text is a name, or else as written.

    The board's shape tells the game even where the rest is wrong, so that the error is that game's.
    """
    text, name, variant = wrapped.position, reading.notation or wrapped.notation, reading.variant
    if wrapped.definition and not variant:
        variant = defined_type(wrapped.definition)
    if "/" not in text and (named := game_named(text)):
        cls = variant if variant and game_of(variant).name == named else position_type(named)
        _insist_on_variant(cls, reading)
        rules, without = _rules(named, wrapped, reading), reading.without or wrapped.without
        return read_in(cls.start(rules, without), name), NEW_GAME
    if wrapped.without or (reading.without and not reading.mixed):
        raise InvalidInputError("a handicap goes with a game's name; a position shows its pieces")
    if not (found := detect_game(text, variant)):
        raise InvalidPositionError(f"{quote(text)} is no position; {_advice(text)}")
    cls, notation = found
    _insist_on_variant(cls, reading)
    game = game_of(cls)
    chosen = find_notation(game, name) if name else None
    if chosen and isinstance(chosen, Notation):
        notation = chosen
    if notation is None:
        raise undecided(cls, text)
    try:
        setup = notation.read_position(game, text)
    except InvalidPositionError as error:
        raise InvalidPositionError(f"{error}{'' if variant else variant_hint(text)}") from None
    position = from_setup(
        cls, setup, _rules(game.name, wrapped, reading), (chosen or notation).name
    )
    counters = notation.read_counters(text, setup.to_move)
    return with_counters(position, counters), counters


def _advice(text: str) -> str:
    """For a text that is no position of any game."""
    if definition_named(text):
        return f"for that board's start, write: {GAME_WITH_VARIANTS} --variant {text[-3:]}"
    example = game_of(position_type(GAME_NAMES[0])).start
    advice = f'give one such as "{example}", or one of {", ".join(GAME_NAMES)}'
    return suggestion(text, GAME_NAMES) or advice + variant_hint(text)


def _insist_on_variant(cls: type[Position], reading: ParseOptions) -> None:
    if reading.variant and cls is not reading.variant and not reading.mixed:
        given, variant = game_of(cls).title, game_of(reading.variant).title
        raise InvalidInputError(f"this is {given}, but the variant is {variant}")


def _rules(game: str, wrapped: Wrapped, reading: ParseOptions) -> str:
    """The user's if they apply to this game, or else those that came with the text."""
    given = reading.rules
    applies = given != STANDARD and (not reading.mixed or game in rule_flags_by_game(given))
    return given if applies else wrapped.rules or STANDARD


def conversion_report(history: History, notation: str) -> dict[str, Any]:
    return {
        "game": history.start.game,
        "notation": notation,
        "position": history.write(notation),
        "start": write_start(history, notation),
        "moves": write_moves(history.start, history.moves, notation),
    }
