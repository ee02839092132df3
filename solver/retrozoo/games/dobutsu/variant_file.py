"""From what a user gives to a variant. An error in a definition names the key at fault."""

import json
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import TypeAlias

from retrozoo.core.errors import InvalidInputError, quote, unknown_name
from retrozoo.core.position import state_of
from retrozoo.core.scalar import TURN
from retrozoo.core.text_files import read_text
from retrozoo.games.dobutsu.game import VariantPosition, subclass_for
from retrozoo.games.dobutsu.pieces import NAMES, Steps, read_steps
from retrozoo.games.dobutsu.rules import FILES, MOST_SQUARES, RANKS, has_arrived
from retrozoo.games.dobutsu.variant import BUILT_IN, RULE_BOOK, SOURCES, USUAL, USUAL_STEPS, Variant
from retrozoo.notation.ranks import width_of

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
        return variant or USUAL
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
        switches = RULE_BOOK.parse(_text(keys.get("rules", "standard"), _EXAMPLES["rules"]))
    with _blaming("start"):
        return _with_start(
            Variant(name, _text(keys.get("start"), _EXAMPLES["start"]), switches, steps)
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
    if files not in FILES or ranks not in RANKS or files * ranks > MOST_SQUARES:
        raise InvalidInputError(
            f"the board of {quote(draft.start)} is {files}x{ranks}; one has {FILES[0]} to "
            f"{FILES[-1]} files, {RANKS[0]} to {RANKS[-1]} ranks and at most {MOST_SQUARES} squares"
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
