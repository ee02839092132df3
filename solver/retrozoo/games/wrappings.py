"""What comes around a position when people paste one: a protocol's command, PGN's tags, a link."""

import re
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from retrozoo.core.errors import InvalidPositionError, quote, unknown_name
from retrozoo.core.regex import regex
from retrozoo.games.names import definition_named, game_named
from retrozoo.games.registry import GAME_NAMES, GAME_WITH_VARIANTS
from retrozoo.notation.pgn_tags import TAG, name_and_value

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
