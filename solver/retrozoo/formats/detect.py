"""Telling from a position's text which game it belongs to, and which notation it is in.

What comes around a position when people paste one: a protocol's command, PGN's tags, a link.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from retrozoo.core.errors import InvalidPositionError, quote, unknown_name
from retrozoo.core.position import Position, game_of
from retrozoo.core.text import regex
from retrozoo.games.dobutsu.rules import BOARDS
from retrozoo.games.registry import (
    GAME_NAMES,
    GAME_WITH_VARIANTS,
    built_in_types,
    definition_named,
    game_named,
    position_type,
)
from retrozoo.notation.base import Notation
from retrozoo.notation.catalog import notations_of
from retrozoo.notation.fen import FEN, Sfen, width_of
from retrozoo.notation.western import TAG, name_and_value

_NARROWEST = 3  # files, or ranks, of any board


class _Forms(NamedTuple):
    """What the positions of one board can look like."""

    shape: tuple[int, int]  # files and ranks
    slashed: list[Notation]
    others: list[Notation]  # each has a form of its own


def detect_game(
    text: str, variant: type[Position] | None = None
) -> tuple[type[Position], Notation | None] | None:
    """The game, and the notation if the text's form settles it. The text need not be valid.

    Ranks between slashes tell the game by their shape. A diagram is known by its form. Failing
    both, ranks of a wrong shape go to the nearest game, whose reader will say what is wrong with
    them. A `variant` stands in for all the boards of its game.
    """
    cls = _of_shape((width_of(text.partition("/")[0]), text.count("/") + 1), variant)
    if not cls:
        for each in _boards(variant):
            if notation := _recognised(each, _forms(each).others, text):
                return each, notation
        cls = _nearest_game(text, variant)
    return (cls, _recognised(cls, _forms(cls).slashed, text)) if cls else None


def _recognised(cls: type[Position], notations: list[Notation], text: str) -> Notation | None:
    for notation in notations:
        if notation.recognises(game_of(cls), text):
            return notation
    return None


@lru_cache
def _of_shape(shape: tuple[int, int], variant: type[Position] | None) -> type[Position] | None:
    if min(shape) < _NARROWEST:
        return None
    return next((cls for cls in _boards(variant) if _forms(cls).shape == shape), None)


def _boards(variant: type[Position] | None) -> Iterator[type[Position]]:
    """A class for each board, one at a time, so that a lookup loads no game that comes later."""
    for name in GAME_NAMES:
        yield from [variant] if variant and game_of(variant).name == name else built_in_types(name)


def lines_from(line: str) -> int:
    """How many lines a position takes if this is its first."""
    spans = (n.lines_from(line) for name in GAME_NAMES for n in _forms(position_type(name)).others)
    return next(filter(None, spans), 1)


def undecided(cls: type[Position], text: str) -> InvalidPositionError:
    """The error for a board that is followed by neither FEN's fields nor SFEN's."""
    game = game_of(cls)
    board, side, *rest = [*text.split(), ""]
    dialect = next(_dialects(cls, text), None) or next(_dialects(cls, ""))
    setup = dialect.read_position(game, f"{board} {side if side in ('b', 'w') else 'b'}")
    if side not in ("b", "w") or not all(field.isdigit() for field in rest if field):
        return InvalidPositionError(
            f'{quote(text)} should end in "[] w" or "[] b" as FEN does, with the hands in the '
            'brackets, or in "b - 1" or "w - 1" as SFEN does'
        )
    as_fen = setup._replace(to_move=setup.to_move.opponent)
    return InvalidPositionError(
        f'{quote(text)} is ambiguous: "{side}" is the {as_fen.to_move} player in FEN, and the '
        f'{setup.to_move} in SFEN; write "{FEN.write_position(game, as_fen)}" (FEN) or '
        f'"{dialect.write_position(game, setup)}" (SFEN)'
    )


def variant_hint(text: str) -> str:
    """The end of an error's message, if a board could be a variant's and is no game's."""
    rows = _ranks(text)
    (files, *uneven), ranks = set(map(width_of, rows)), len(rows)
    known = (files, ranks) in (_forms(cls).shape for cls in _boards(None))
    fits = not uneven and (files, ranks) in BOARDS and not known
    return f"; for Dōbutsu on a board of {files}x{ranks}, give --variant FILE.toml" * fits


def _dialects(cls: type[Position], text: str) -> Iterator[Sfen]:
    for notation in notations_of(game_of(cls)).values():
        if isinstance(notation, Sfen) and notation.spells(game_of(cls), text):
            yield notation


@cache
def _forms(cls: type[Position]) -> _Forms:
    game = game_of(cls)
    notations = [n for n in notations_of(game).values() if isinstance(n, Notation)]
    slashed, others = [n for n in notations if n.slashed], [n for n in notations if not n.slashed]
    return _Forms((game.board.files, game.board.ranks), slashed, others)


def _ranks(text: str) -> list[str]:
    return text.replace("[", " ").partition(" ")[0].split("/")


def _nearest_game(text: str, variant: type[Position] | None) -> type[Position] | None:
    """The game of a board that has a wrong rank, or the wrong number of them."""
    if len(ranks := _ranks(text)) < 3:
        return None
    files = sorted(map(width_of, ranks))[len(ranks) // 2]

    def distance(cls: type[Position]) -> tuple[bool, bool]:
        return game_of(cls).board.files != files, game_of(cls).board.ranks != len(ranks)

    nearest = min(_boards(variant), key=distance)
    return variant if all(distance(nearest)) else nearest


START = "startpos"  # of whichever game the moves fit
QUOTES = " \t\r\n\"'`“”‘’\ufeff\u200b"

_LINK = regex(
    r"(?:<|\[[^\]\n]*\]\()?"  # as mail and Markdown enclose it
    r"((?:https?://|(?:[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}|localhost|127\.0\.0\.1)"
    r"(?::[0-9]+)?[/?#]|/?[#?](?=[a-z]+=)|/(?=analysis/|editor/))[^\n]*?)[>)]?",
    re.IGNORECASE,
)
_SIGNS_OF_WRAPPING = (*':.="', "moves", "fen", "pos")
_COMMAND = regex(
    r"(?:position[\s:]+)?(?:(s?fen)[\s:=]+)?(.*?)(?:\smoves\b:?(.*))?", re.DOTALL | re.IGNORECASE
)
_RESULT = regex(r"(?:(?<!\S)(?:1-0|0-1|1/2-1/2)|\*)\s*$")
_IN_PATH = regex(r"/(?:analysis|editor)(?:/(.*))?")
_HERE = regex(r"(?:http://)?(?:localhost|127\.0\.0\.1)(?::[0-9]+)?/?")
_NUMBER = regex("[0-9]{1,6}")
_POSITION_FIELDS = ("position", "fen", "sfen")


class Wrapped(NamedTuple):
    """The text of a position or a game's name, and what came with it."""

    position: str
    moves: str = ""
    rules: str = ""
    without: tuple[str, ...] = ()
    notation: str | None = None
    shown: int | None = None  # how many of the moves a link's page has played, if not all
    definition: str = ""  # of a variant


def is_link(text: str) -> bool:
    return bool(_LINK.fullmatch(text.strip(QUOTES)))


def unwrap(text: str) -> Wrapped:
    """Take off a link or tags, and then a command, which either may hold."""
    if not any(map(text.lower().__contains__, _SIGNS_OF_WRAPPING)):  # as most lines of a batch
        return Wrapped(text.replace("_", " "))
    if link := _LINK.fullmatch(text):
        outer = _read_link(link[1])
    elif TAG.match(text):
        outer = _read_tags(text)
    else:
        outer = Wrapped(text)
    position, moves = _read_command(outer.position.replace("_", " ").strip(QUOTES))
    return outer._replace(position=position, moves=f"{moves} {outer.moves}".strip())


def _read_command(text: str) -> tuple[str, str]:
    """The parts of `position sfen ... moves ...`. Its keyword settles a bare board and side."""
    parts = _COMMAND.fullmatch(text)
    assert parts is not None
    keyword, text = (parts[1] or "").lower(), parts[2].strip(QUOTES)
    if keyword and len(text.split()) == 2:
        text += " -" if keyword == "sfen" else " - -"
    return START if text.lower() == START else text, parts[3] or ""


def _read_tags(text: str) -> Wrapped:
    tags, rest = dict[str, str](), text
    while tag := TAG.match(rest):
        (name, value), rest = name_and_value(tag), rest[tag.end() :].lstrip()
        if tags.setdefault(name, value) != value:
            raise InvalidPositionError(f"{quote(text)} has the tag {name} twice")
    given = [f"{name.lower()} {tags[name]}" for name in ("FEN", "SFEN") if name in tags]
    moves = _RESULT.sub("", rest).strip()
    if not (given or moves):
        raise InvalidPositionError(f'{quote(text)} has no tag with a position, such as [FEN "..."]')
    if re.search(r"[{\[$]|\((?![0-9]{2}\))", moves):
        raise InvalidPositionError(
            f"{quote(text, 40)} is a record with comments, variations or several games; "
            "use retrozoo review"
        )
    built_in = definition_named(name := tags.get("Variant", START))
    return Wrapped(
        given[0] if given else GAME_WITH_VARIANTS if built_in else name,
        moves,
        tags.get("Rules", ""),
        () if given else tuple(tags.get("Handicap", "").lower().replace(",", " ").split()),
        definition=tags.get("Definition") or built_in,
    )


def _read_link(link: str) -> Wrapped:
    """lishogi's, pychess's, our explorer's, and their like. A link is never fetched.

    The position and the game may each be in the path, as lishogi has them, or in a field of the
    query or the fragment. A link with neither stands for a start: Dōbutsu's if it is our
    explorer's, and otherwise that of whichever game its moves fit.
    """
    address, _, fragment = link.replace("&amp;", "&").partition("#")
    path, _, query = address.partition("?")
    fields = _fields(f"{query}&{fragment}", link)
    game, board = _in_path(path)
    for name in _POSITION_FIELDS:
        board = board or _position(fields.get(name, [""])[0], name)
    name, definition = (unquote_plus(fields.get(key, [""])[0]) for key in ("variant", "definition"))
    definition = definition or (name if name.startswith("{") else definition_named(name))
    game = game or game_named(name) or (GAME_WITH_VARIANTS if definition else None)
    if name not in ("", "standard") and not (game or board):
        raise unknown_name("variant", name, GAME_NAMES)
    if not game and _HERE.fullmatch(path):
        game = None if board else GAME_NAMES[0]  # the explorer leaves its defaults out
    if not (board or game or "moves" in fields):
        raise InvalidPositionError(f"the link {quote(link)} does not spell out a position")
    return Wrapped(
        board or game or START,
        _moves(fields.get("moves", [""])[0]),
        rules=unquote(fields.get("rules", [""])[0]),
        without=tuple(fields.get("without", ())),
        notation=fields.get("from", [None])[0],
        shown=_shown(fields, fragment, board),
        definition=definition,
    )


def _shown(fields: dict[str, list[str]], fragment: str, board: str) -> int | None:
    """The explorer counts from its position, and lishogi from the SFEN's move 1."""
    if not _NUMBER.fullmatch(ply := fields.get("ply", [fragment])[0]):
        return None
    number = board.replace("_", " ").rpartition(" ")[2]
    before = int(number) - 1 if "ply" not in fields and _NUMBER.fullmatch(number) else 0
    return max(int(ply) - before, 0)


def _fields(text: str, link: str) -> dict[str, list[str]]:
    """The values are still escaped, since a plus means one thing in moves and another in a FEN."""
    fields: dict[str, list[str]] = {}
    for name, value in re.findall(r"([A-Za-z]+)=([^&]*)", text):
        fields.setdefault(name.lower(), []).append(value)
    positions = {value for name in _POSITION_FIELDS for value in fields.get(name, ())}
    for what, values in (("position", positions), ("list of moves", {*fields.get("moves", ())})):
        if len(values) > 1:
            raise InvalidPositionError(f"the link {quote(link)} has more than one {what}")
    return fields


def _in_path(path: str) -> tuple[str | None, str]:
    """The game and the position of /analysis/dobutsu/rkb/1p1/1P1/BKR_b_-_1, if it has them."""
    rest = (found[1] or "").strip("/") if (found := _IN_PATH.search(path)) else ""
    first, _, after = rest.partition("/")
    if (game := game_named(first)) or re.fullmatch("standard|gorogoroplus|[a-z]+shogi", first):
        rest = after
    return game, _unescaped(rest) if "/" in unquote(rest) else ""


def _position(value: str, name: str) -> str:
    """A plus is a blank, unless it promotes a piece on the board."""
    board, rest = re.split(r"(?<=\])(?=\+)|(?=\+[wbr](?:\+|$))|$", value, maxsplit=1)
    if name == "position" and not re.search("/|%2F", value, re.IGNORECASE):  # a name, or Tanaka's
        board, rest = "", value
    text = _unescaped(board + rest.replace("+", " "))
    return f"sfen {text}" if text and name == "sfen" else text


def _unescaped(text: str) -> str:
    text = unquote(text)
    return text.replace(".", "+") if "/" in text else text  # pychess writes a promoted piece as .C


def _moves(value: str) -> str:
    """A plus between two moves is a blank, unless the link parts its moves in another way."""
    if "%2B" in value.upper() or not re.search(r"[,_;]|%2[0Cc]", value):
        value = re.sub(r"(?<=.)\+(?=[^+.])", " ", value)
    return re.sub(r"_|(?<=[A-Za-z*@][0-9]|[0-9][a-z]|.\+)\.", " ", unquote(value))
