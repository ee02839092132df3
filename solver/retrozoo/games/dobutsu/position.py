"""Each variant as a Game, and what it allows of a position.

From what a user gives to a variant. An error in a definition names the key at fault.

Positions of Dōbutsu shōgi and of its variants.

The rules in a few lines, for someone in the middle of a game.
"""

import json
import os
import re
import unicodedata
from abc import ABCMeta
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import Any, ClassVar, Self, TypeAlias, TypeVar, cast

from retrozoo.core import position
from retrozoo.core.errors import InvalidInputError, InvalidPositionError, quote, unknown_name
from retrozoo.core.game import STANDARD, Game, Repetition
from retrozoo.core.position import from_setup, from_state, game_of, notation_of, setup_of, state_of
from retrozoo.core.text import format_count, read_text
from retrozoo.core.types import RULE_FLAGS, SECOND, SIDES, TURN, Board, PieceKind, State, piece_of
from retrozoo.games.dobutsu import rules
from retrozoo.games.dobutsu.notation import (
    CLAUSECKER,
    JAPANESE,
    KIF,
    KITAO_KAWASAKI,
    LISHOGI,
    TANAKA,
)
from retrozoo.games.dobutsu.rules import (
    CHICK,
    ELEPHANT,
    FILES,
    GIRAFFE,
    HANDS,
    HEN,
    LION,
    LIONS,
    MAX_SQUARES,
    NAMES,
    NO_DROPS,
    NO_FAR_DROP,
    NO_PROMOTION,
    NO_TRY,
    RANKS,
    SAFE_TRY,
    STEPS,
    TAKEN,
    Steps,
    has_arrived,
    read_steps,
)
from retrozoo.games.dobutsu.variant import (
    BUILT_IN,
    MATERIAL_NAMES,
    RULE_BOOK,
    SOURCES,
    STANDARD_VARIANT,
    USUAL_STEPS,
    Variant,
    count_pieces,
)
from retrozoo.notation.catalog import Catalog
from retrozoo.notation.fen import width_of

Class = TypeVar("Class", bound="type[VariantPosition]")

# Each player's lion, the slot that holds it once it is captured, and the slot of its square.
_LIONS = [
    (side, piece_of(LION, n), HANDS + piece_of(LION, 1 - n), LIONS + piece_of(0, n))
    for n, side in enumerate(SIDES)
]


def _as_game(variant: Variant) -> Game:
    steps = variant.steps
    return Game(
        name="dobutsu",
        title="Dōbutsu" if variant == STANDARD_VARIANT else f"Dōbutsu {variant.name}",
        board=Board(variant.files, variant.ranks),
        kinds={
            LION: PieceKind("L", "L", "lion", "🦁", steps[LION]),
            GIRAFFE: PieceKind("G", "G", "giraffe", "🦒", steps[GIRAFFE]),
            CHICK: PieceKind("C", "C", "chick", "🐤", steps[CHICK]),
            ELEPHANT: PieceKind("E", "E", "elephant", "🐘", steps[ELEPHANT]),
            HEN: PieceKind("+C", "H", "hen", "🐔", steps[HEN]),
        },
        start=f"{variant.start} - - 0 1",
        definition="" if variant == STANDARD_VARIANT else variant.definition,
        scalar=rules,
        has_hands=True,
        repetition=Repetition(occurrences=3),
        promotions={CHICK: HEN},
        rule_book=RULE_BOOK,
        notations=Catalog(LISHOGI, KIF, KITAO_KAWASAKI, CLAUSECKER, TANAKA, JAPANESE),
    )


GAME = _as_game(STANDARD_VARIANT)


class VariantPosition(position.Position):
    """A position of the usual game. Those of each other variant are of a subclass.

    It is `Position` less the ways to name a variant, so that `variant_file` can check a start.
    """

    __slots__ = ()
    _game = GAME
    _variant: ClassVar[Variant] = STANDARD_VARIANT

    @classmethod
    def _complete(cls, state: list[int]) -> None:
        variant = cls._variant
        state[RULE_FLAGS] = variant.rule_flags_with(state[RULE_FLAGS])
        for slot, entry in variant.own_slots:
            state[slot] = entry
        _find_lions(state)
        if state[RULE_FLAGS] & NO_DROPS and any(state[HANDS + piece] for piece in GAME.symbols):
            raise InvalidPositionError("there is a piece in hand; under no-drops, hands are empty")
        for name, number, most in zip(
            MATERIAL_NAMES, count_pieces(state), variant.material, strict=True
        ):
            if number > most:
                hens = " and hens" if name == "chick" and number > 1 else ""
                raise InvalidPositionError(
                    f"there {'are' if number > 1 else 'is'} {format_count(number, name)}{hens}; "
                    f"the game has {('none', 'one', 'two')[most]}"
                )


def _find_lions(state: list[int]) -> None:
    """Note where the lions stand. Under no-drops a captured one has left the game."""
    board, leaves = state[:HANDS], state[RULE_FLAGS] & NO_DROPS
    for side, lion, held, where in _LIONS:
        lions = board.count(lion) + state[held]
        if lions > 1 or not (lions or leaves):
            raise InvalidPositionError(
                f"the {side} player has {lions or 'no'} lions; each side has one, "
                "on the board or, once captured, in the other's hand"
                + ("" if lions else ", and a mating problem needs both lions too")
            )
        state[where] = board.index(lion) if lion in board else TAKEN
        state[held] *= not leaves
    if state[LIONS] == TAKEN == state[LIONS + piece_of(0, SECOND)]:
        fate = "gone" if leaves else "in hand"
        raise InvalidPositionError(f"both lions are {fate}; the game ends when one is captured")


def subclass_for(base: Class, variant: Variant) -> Class:
    names = {"__slots__": (), "_game": _as_game(variant), "_variant": variant}
    return cast(Class, ABCMeta(base.__name__, (base,), names | {"__module__": base.__module__}))


VariantLike: TypeAlias = Variant | str | os.PathLike[str] | Mapping[str, object] | None

_KEYS = ("name", "start", "rules", "steps")
_LONGEST_FILE = 1_000_000  # bytes, comments included
# tomllib's time and memory grow with the square of a dotted key's length. A full definition takes
# about 250 characters, or 1,000 if JSON must escape the whole name.
_LONGEST_DEFINITION = 2_000
_LONGEST_VALUE = 300
_LONGEST_NAME = 60
_EXAMPLES = {"name": "no-retreat", "start": "gle/1c1/1C1/ELG[] w", "rules": "standard,no-drops"}
# A TOML string, in which # starts no comment, or else a comment or white space. A string may be
# unfinished, so that no text is scanned twice. One that is cut short here is over the limit anyway.
_STRING_OR_FILLER = re.compile(
    r"""( "{3} (?:\\.|(?!"{3}).){0,2000} "{0,5}  |  " (?:\\.|[^"\n]){0,2000} "?
        | '{3} (?:(?!'{3}).){0,2000} '{0,5}      |  ' [^'\n]* '?
        ) | \#[^\n]* | \s+""",
    re.VERBOSE | re.DOTALL,
)


def load_variant(variant: VariantLike) -> Variant:
    """A variant from a built-in name such as "3x5", a TOML file, or a mapping with such keys."""
    if variant is None or isinstance(variant, Variant):
        return variant or STANDARD_VARIANT
    if isinstance(variant, str) and (found := BUILT_IN.get(variant.lower().replace("×", "x"))):
        return found
    if isinstance(variant, str) and variant.startswith('{"'):
        return variant_from(variant)
    if isinstance(variant, Mapping):
        return _from_keys(variant)
    if isinstance(variant, str | os.PathLike):
        return _read_file(variant)
    raise InvalidInputError(
        f"a variant is a name, a file or a mapping, not {type(variant).__name__}"
    )


@lru_cache
def variant_from(definition: str) -> Variant:
    """The variant whose `definition` a table, array or record carries. The usual game has none."""
    if found := next((v for v in BUILT_IN.values() if v.definition == definition), None):
        return found
    _require_short(definition, _LONGEST_DEFINITION, "a variant's definition")
    try:
        keys = json.loads(definition) if definition else None
    except (ValueError, RecursionError):
        keys = definition
    if not isinstance(keys, dict | None):
        raise InvalidInputError(f"{quote(definition)} is no definition of a variant")
    return load_variant(keys)


def _read_file(path: str | os.PathLike[str]) -> Variant:
    name = os.fspath(path)
    if not name.lower().endswith(".toml") and not os.path.exists(name):  # noqa: PTH110 - never raises
        raise InvalidInputError(f"{unknown_name('variant', name, BUILT_IN)}, or give a TOML file")
    text = read_text(name, _LONGEST_FILE, "a variant's file")
    with _blaming(quote(name, 300)):
        variant = _from_toml(text)
    SOURCES[variant] = name
    return variant


def _from_toml(text: str) -> Variant:
    import tomllib

    definition = _STRING_OR_FILLER.sub(r"\1", text)
    _require_short(definition, _LONGEST_DEFINITION, "the text outside comments")
    try:
        keys = tomllib.loads(text)
    except RecursionError:
        raise InvalidInputError("it is nested too deeply to be a variant") from None
    except ValueError as error:
        at = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(at[1]) - 1] if at else text.strip().split("\n")[-1]
        raise InvalidInputError(f"{quote(line.strip())} is not TOML: {error!s:.200}") from None
    return _from_keys(keys)


def _from_keys(keys: Mapping[str, object]) -> Variant:
    for key in map(_key, keys):
        if key in NAMES.values():
            raise InvalidInputError(f"{key}: a piece's steps belong below a line [steps]")
        if key not in _KEYS:
            raise unknown_name("key", key, _KEYS)
    with _blaming("steps"):
        pieces = keys.get("steps", {})
        if not isinstance(pieces, Mapping):
            raise InvalidInputError(
                'it is a table: a line [steps], then lines like giraffe = "fsW"'
            )
    steps = _read_pieces(pieces)
    with _blaming("name"):
        name = unicodedata.normalize("NFC", _text(keys.get("name"), _EXAMPLES["name"]))
        has_controls = {*map(unicodedata.category, name)} & {"Cc", "Cs", "Zl", "Zp"}
        if has_controls or not 0 < len(name) <= _LONGEST_NAME:
            raise InvalidInputError(f"it must have 1 to {_LONGEST_NAME} characters, on one line")
    with _blaming("rules"):
        rule_flags = RULE_BOOK.parse(_text(keys.get("rules", "standard"), _EXAMPLES["rules"]))
    with _blaming("start"):
        return _with_start(
            Variant(name, _text(keys.get("start"), _EXAMPLES["start"]), rule_flags, steps)
        )


def _read_pieces(pieces: Mapping[str, object]) -> tuple[Steps, ...]:
    steps, kinds = list(USUAL_STEPS), {piece: kind for kind, piece in NAMES.items()}
    for piece in map(_key, pieces):
        if piece in _KEYS:
            raise InvalidInputError(f"steps.{piece}: {piece} belongs above the line [steps]")
        with _blaming("steps"):
            if piece not in kinds:
                raise unknown_name("piece", piece, kinds)
        with _blaming(f"steps.{piece}"):
            steps[kinds[piece]] = read_steps(_text(pieces[piece], "fsW"))
    return tuple(steps)


def _with_start(draft: Variant) -> Variant:
    """A variant whose start has been checked, and is spelled as `fen` spells it."""
    rows = re.split(r"[\s\[]", draft.start)[0].split("/")
    files, ranks = sorted(map(width_of, rows))[len(rows) // 2], len(rows)
    if files not in FILES or ranks not in RANKS or files * ranks > MAX_SQUARES:
        raise InvalidInputError(
            f"the board of {quote(draft.start)} is {files}x{ranks}; one has {FILES[0]} to "
            f"{FILES[-1]} files, {RANKS[0]} to {RANKS[-1]} ranks and at most {MAX_SQUARES} squares"
        )
    if "[" not in draft.start and draft.start.split()[2:4] not in ([], ["-", "-"]):
        raise InvalidInputError(f'{quote(draft.start)} is not FEN, such as "{_EXAMPLES["start"]}"')
    # The start is read on an empty board of its shape, where any material may stand.
    blank = replace(draft, start="/".join([str(files)] * ranks) + "[GGEECC] w")
    start = subclass_for(VariantPosition, blank)(draft.start)
    if start.result() or has_arrived(state_of(start), state_of(start)[TURN]):
        raise InvalidInputError(f"the game is already over in {quote(draft.start)}")
    return replace(draft, start=" ".join(start.fen().split()[:2]))


def _text(value: object, example: str) -> str:
    if not isinstance(value, str):
        problem = "it is missing" if value is None else "it must be text in quotes"
        raise InvalidInputError(f'{problem}, such as "{example}"')
    _require_short(text := value.strip(), _LONGEST_VALUE, "it")
    return text


def _key(key: object) -> str:
    if not isinstance(key, str):
        raise InvalidInputError(f"a variant's keys must be text, not {type(key).__name__}")
    return key


def _require_short(text: str, limit: int, what: str) -> None:
    if len(text) > limit:
        raise InvalidInputError(f"{what} has {len(text):,} characters; the limit is {limit:,}")


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except InvalidInputError as error:
        raise InvalidInputError(f"{place}: {error}") from None


_BY_SHAPE = {(variant.files, variant.ranks): variant for variant in BUILT_IN.values()}


class Position(VariantPosition):
    """A position of Dōbutsu shōgi, or of a `variant` of it. One on a built-in board needs none."""

    __slots__ = ()

    def __new__(cls, fen: str = "", rules: str = STANDARD, *, variant: VariantLike = None) -> Self:
        if variant is None and cls is Position:
            shape = width_of(fen.strip().partition("/")[0]), fen.count("/") + 1
            variant = _BY_SHAPE.get(shape)
        return object.__new__(cls._of(variant))

    def __init__(self, fen: str, rules: str = STANDARD, *, variant: VariantLike = None) -> None:
        super().__init__(fen, rules)

    @classmethod
    def start(
        cls, rules: str = STANDARD, without: Iterable[str] = (), *, variant: VariantLike = None
    ) -> Self:
        """The starting position, `without` some pieces in a handicap game.

        A piece that is named is taken from the first player, or from the second if the first has
        no more of it.
        """
        chosen = cls._variant if variant is None else load_variant(variant)
        own, whole = cls._of(chosen), chosen.material
        setup = setup_of(own(chosen.start, rules))
        pieces, hands = dict(setup.pieces), list(setup.hands)
        for name in whole.without(without).missing_from(whole):
            letter = name[0].upper()
            owned = [symbol[-1] for symbol in (*pieces.values(), *hands)]
            letter = letter if letter in owned else letter.lower()
            if squares := [square for square in pieces if pieces[square][-1] == letter]:
                del pieces[min(squares)]
            else:
                hands.remove(letter)
        return from_setup(own, setup._replace(pieces=pieces, hands=tuple(hands)), rules)

    @property
    def variant(self) -> Variant:
        """The board, start, switches and steps. The usual game's has the name "3x4"."""
        return self._variant

    def __repr__(self) -> str:
        text = super().__repr__()
        return text if self._variant.is_built_in else f"{text[:-1]}, variant={self._variant!r})"

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self._variant == STANDARD_VARIANT:
            return super().__reduce_ex__(protocol)
        return _restore, (self._variant, state_of(self), notation_of(self))

    @classmethod
    def _of(cls, variant: VariantLike) -> type[Self]:
        if variant is None or (chosen := load_variant(variant)) == cls._variant:
            return cls
        return position_class(chosen)  # type: ignore[return-value]


_classes: dict[Variant, type[Position]] = {STANDARD_VARIANT: Position}


def position_class(variant: VariantLike) -> type[Position]:
    """The class of a variant's positions. There is one, so that equal positions compare equal."""
    chosen = load_variant(variant)
    if chosen not in _classes:
        _classes.setdefault(chosen, subclass_for(Position, chosen))
    return _classes[chosen]


def built_in_classes() -> list[type[Position]]:
    return [position_class(variant) for variant in BUILT_IN.values()]


def variant_of(game: Game) -> Variant:
    return next(variant for variant, cls in list(_classes.items()) if game_of(cls) is game)


def _restore(variant: Variant, state: tuple[int, ...], notation: str) -> Position:
    return from_state(position_class(variant), state, notation)


# By the bits of a piece's directions.
_WAYS = ("forward", "sideways", "back", "diagonally forward", "diagonally back")
_SETS = {31: "any way", 7: "straight", 24: "diagonally", 15: "any way but diagonally back"}


def rules_summary(state: State) -> list[str]:
    rule_flags = state[RULE_FLAGS]
    *steps, last = (
        f"the {NAMES[kind]} {_in_words(state[STEPS + kind])}"
        for kind in (LION, GIRAFFE, ELEPHANT, CHICK, HEN)
    )
    ban = ", but no chick on the far rank" if rule_flags & NO_FAR_DROP else ""
    lines = [
        f"Every piece steps one square: {', '.join(steps)}, and {last}.",
        "A chick that steps onto the far rank "
        + ("stays a chick." if rule_flags & NO_PROMOTION else "becomes a hen."),
        "What you capture leaves the game."
        if rule_flags & NO_DROPS
        else f"What you capture is yours to drop on an empty square (C@b2){ban}.",
        "Win by capturing the lion, or by leaving your opponent no move."
        if rule_flags & NO_TRY
        else "Win by capturing the lion, or by bringing your own safely to the far rank.",
    ]
    if rule_flags & SAFE_TRY:
        lines.append("A lion on the far rank wins only once it is not attacked.")
    return lines


def _in_words(directions: int) -> str:
    ways = (way for bit, way in enumerate(_WAYS) if directions >> bit & 1)
    return _SETS.get(directions) or " or ".join(ways)
