"""Finding a position in pasted text, and detecting its game and notation.

`extract_position` strips what may surround a position: a link, PGN tags, or a UCI or USI command.
`detect_game` then tells the game from the shape of the board. Neither validates the position, so
that the right game's parser gets to report what is wrong with it.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from retrozoo.core.errors import InvalidPositionError, quote, unknown_name
from retrozoo.core.position import Position, game_of
from retrozoo.core.text import lazy_regex
from retrozoo.formats.tags import TAG_PAIR, definition_in, handicap_in, parse_tag
from retrozoo.games.dobutsu.rules import BOARDS
from retrozoo.games.registry import (
    GAME_NAMES,
    GAME_WITH_VARIANTS,
    built_in_types,
    parse_board_name,
    parse_game_name,
    position_type,
)
from retrozoo.notation.base import Notation
from retrozoo.notation.catalog import notations_of
from retrozoo.notation.fen import FEN, Sfen, rank_width

START = "startpos"  # the start of whichever game the moves fit
QUOTES = " \t\r\n\"'`“”‘’\ufeff\u200b"

_LINK = lazy_regex(
    r"(?:<|\[[^\]\n]*\]\()?"  # as mail and Markdown enclose it
    r"((?:https?://|(?:[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}|localhost|127\.0\.0\.1)"
    r"(?::[0-9]+)?[/?#]|/?[#?](?=[a-z]+=)|/(?=analysis/|editor/))[^\n]*?)[>)]?",
    re.IGNORECASE,
)
_WRAPPER_HINTS = (*':.="', "moves", "fen", "pos")
_COMMAND = lazy_regex(
    r"(?:position[\s:]+)?(?:(s?fen)[\s:=]+)?(.*?)(?:\smoves\b:?(.*))?", re.DOTALL | re.IGNORECASE
)
_RESULT = lazy_regex(r"(?:(?<!\S)(?:1-0|0-1|1/2-1/2)|\*)\s*$")
_IN_PATH = lazy_regex(r"/(?:analysis|editor)(?:/(.*))?")
_LOCAL_EXPLORER = lazy_regex(r"(?:http://)?(?:localhost|127\.0\.0\.1)(?::[0-9]+)?/?")
_NUMBER = lazy_regex("[0-9]{1,6}")
_POSITION_FIELDS = ("position", "fen", "sfen")


class PositionSpec(NamedTuple):
    """The text of a position, with the moves and options that came with it."""

    position: str  # in any notation, or a game's name, or START
    moves: str = ""
    rules: str = ""
    without: tuple[str, ...] = ()
    notation: str | None = None
    shown_ply: int | None = None  # the ply that a link's page shows, if it is not the last
    definition: str = ""  # of a variant


def is_link(text: str) -> bool:
    return bool(_LINK.fullmatch(text.strip(QUOTES)))


def extract_position(text: str) -> PositionSpec:
    """Strip a link or PGN tags, and then a `position` command, which either may contain."""
    if not any(map(text.lower().__contains__, _WRAPPER_HINTS)):  # the fast path of a batch
        return PositionSpec(text.replace("_", " "))
    if link := _LINK.fullmatch(text):
        outer = _parse_link(link[1])
    elif TAG_PAIR.match(text):
        outer = _parse_tagged(text)
    else:
        outer = PositionSpec(text)
    position, moves = _parse_command(outer.position.replace("_", " ").strip(QUOTES))
    return outer._replace(position=position, moves=f"{moves} {outer.moves}".strip())


def _parse_command(text: str) -> tuple[str, str]:
    """Split `position sfen ... moves ...` into position and moves.

    A bare board and side could be FEN or SFEN, so the fields that the keyword implies are added.
    """
    parts = _COMMAND.fullmatch(text)
    assert parts is not None
    keyword, text = (parts[1] or "").lower(), parts[2].strip(QUOTES)
    if keyword and len(text.split()) == 2:
        text += " -" if keyword == "sfen" else " - -"
    return START if text.lower() == START else text, parts[3] or ""


def _parse_tagged(text: str) -> PositionSpec:
    tags, rest = dict[str, str](), text
    while tag := TAG_PAIR.match(rest):
        (name, value), rest = parse_tag(tag), rest[tag.end() :].lstrip()
        if tags.setdefault(name, value) != value:
            raise InvalidPositionError(f"{quote(text)} has the tag {name} twice")
    given = [f"{name.lower()} {tags[name]}" for name in ("FEN", "SFEN") if name in tags]
    moves = _RESULT.sub("", rest).strip()
    if not (given or moves):
        raise InvalidPositionError(f'{quote(text)} has no tag with a position, such as [FEN "..."]')
    if re.search(r"[{\[$]|\((?![0-9]{2}\))", moves):
        raise InvalidPositionError(
            f"{quote(text, 40)} is a record with comments, variations or several games; "
            "review it instead (use retrozoo review)"
        )
    name = tags.get("Variant", START)
    return PositionSpec(
        given[0] if given else GAME_WITH_VARIANTS if parse_board_name(name) else name,
        moves,
        tags.get("Rules", ""),
        () if given else handicap_in(tags),
        definition=definition_in(tags),
    )


def _parse_link(link: str) -> PositionSpec:
    """Parse a link of lishogi, pychess, our explorer or the like. It is never fetched.

    The position and the game may each be in the path, the query or the fragment. A link with
    neither means a start: Dōbutsu's for our explorer, or else that of whichever game the moves fit.
    """
    address, _, fragment = link.replace("&amp;", "&").partition("#")
    path, _, query = address.partition("?")
    fields = _query_fields(f"{query}&{fragment}", link)
    game, board = _parse_path(path)
    shown = {"setup": "draft", "puzzles": "puzzle"}.get(fields.get("mode", ["setup"])[0])
    if shown in fields:  # our explorer shows this instead of the game
        fields |= {"position": fields[shown], "moves": [""]}
    for name in _POSITION_FIELDS:
        board = board or _unescape_position(fields.get(name, [""])[0], name)
    name, definition = (unquote_plus(fields.get(key, [""])[0]) for key in ("variant", "definition"))
    definition = definition or (name if name.startswith("{") else parse_board_name(name))
    game = game or parse_game_name(name) or (GAME_WITH_VARIANTS if definition else None)
    if name not in ("", "standard") and not (game or board):
        raise unknown_name("variant", name, GAME_NAMES)
    if not game and _LOCAL_EXPLORER.fullmatch(path):
        game = None if board else GAME_NAMES[0]  # the explorer leaves its defaults out
    if not (board or game or "moves" in fields):
        raise InvalidPositionError(f"the link {quote(link)} does not spell out a position")
    return PositionSpec(
        board or game or START,
        _unescape_moves(fields.get("moves", [""])[0]),
        rules=unquote(fields.get("rules", [""])[0]),
        without=tuple(fields.get("without", ())),
        notation=fields.get("from", [None])[0],
        shown_ply=_shown_ply(fields, fragment, board),
        definition=definition,
    )


def _shown_ply(fields: dict[str, list[str]], fragment: str, board: str) -> int | None:
    """Return the ply that a link shows. lishogi counts from move 1, and we from the position."""
    if not _NUMBER.fullmatch(ply := fields.get("ply", [fragment])[0]):
        return None
    number = board.replace("_", " ").rpartition(" ")[2]
    before = int(number) - 1 if "ply" not in fields and _NUMBER.fullmatch(number) else 0
    return max(int(ply) - before, 0)


def _query_fields(text: str, link: str) -> dict[str, list[str]]:
    """Return a query's fields, still escaped, since + means different things in moves and FEN."""
    fields: dict[str, list[str]] = {}
    for name, value in re.findall(r"([A-Za-z]+)=([^&]*)", text):
        fields.setdefault(name.lower(), []).append(value)
    positions = {value for name in _POSITION_FIELDS for value in fields.get(name, ())}
    for what, values in (("position", positions), ("list of moves", {*fields.get("moves", ())})):
        if len(values) > 1:
            raise InvalidPositionError(f"the link {quote(link)} has more than one {what}")
    return fields


def _parse_path(path: str) -> tuple[str | None, str]:
    """Return the game and the position in a path like /analysis/dobutsu/rkb/1p1/1P1/BKR_b_-_1."""
    rest = (found[1] or "").strip("/") if (found := _IN_PATH.search(path)) else ""
    first, _, after = rest.partition("/")
    if (game := parse_game_name(first)) or re.fullmatch("standard|gorogoroplus|[a-z]+shogi", first):
        rest = after
    return game, _unescape(rest) if "/" in unquote(rest) else ""


def _unescape_position(value: str, name: str) -> str:
    """Unescape a position. A + is a space, unless it marks a promoted piece on the board."""
    board, rest = re.split(r"(?<=\])(?=\+)|(?=\+[wbr](?:\+|$))|$", value, maxsplit=1)
    if name == "position" and not re.search("/|%2F", value, re.IGNORECASE):  # a name, or Tanaka's
        board, rest = "", value
    text = _unescape(board + rest.replace("+", " "))
    return f"sfen {text}" if text and name == "sfen" else text


def _unescape(text: str) -> str:
    text = unquote(text)
    return text.replace(".", "+") if "/" in text else text  # pychess writes a promoted piece as .C


def _unescape_moves(value: str) -> str:
    """Unescape moves. A + between two moves is a space, unless the link has another separator."""
    if "%2B" in value.upper() or not re.search(r"[,_;]|%2[0Cc]", value):
        value = re.sub(r"(?<=.)\+(?=[^+.])", " ", value)
    return re.sub(r"_|(?<=[A-Za-z*@][0-9]|[0-9][a-z]|.\+)\.", " ", unquote(value))


_MIN_BOARD_SIZE = 3  # no board has fewer files or ranks


class _BoardNotations(NamedTuple):
    """A board's shape and the notations for its positions."""

    shape: tuple[int, int]  # files and ranks
    slashed: list[Notation]  # with slashes between the ranks, as FEN
    others: list[Notation]  # diagrams and the like, which are recognised by their form


def detect_game(
    text: str, variant: type[Position] | None = None
) -> tuple[type[Position], Notation | None] | None:
    """Return the position class and the notation, which is None if the text is ambiguous.

    Ranks between slashes identify the game by their shape, and a diagram by its form. Ranks of an
    unknown shape go to the nearest game. A `variant` replaces all the built-in boards of its game.
    """
    cls = _board_with_shape((rank_width(text.partition("/")[0]), text.count("/") + 1), variant)
    if not cls:
        for each in _boards(variant):
            if notation := _first_match(each, _board_notations(each).others, text):
                return each, notation
        cls = _nearest_game(text, variant)
    return (cls, _first_match(cls, _board_notations(cls).slashed, text)) if cls else None


def _first_match(cls: type[Position], notations: list[Notation], text: str) -> Notation | None:
    for notation in notations:
        if notation.recognises(game_of(cls), text):
            return notation
    return None


@lru_cache
def _board_with_shape(
    shape: tuple[int, int], variant: type[Position] | None
) -> type[Position] | None:
    if min(shape) < _MIN_BOARD_SIZE:
        return None
    return next((cls for cls in _boards(variant) if _board_notations(cls).shape == shape), None)


def _boards(variant: type[Position] | None) -> Iterator[type[Position]]:
    """Yield each board's position class, lazily, so that a probe imports no game after its own."""
    for name in GAME_NAMES:
        yield from [variant] if variant and game_of(variant).name == name else built_in_types(name)


def position_line_count(line: str) -> int:
    """Return how many lines a position takes if `line` is its first."""
    spans = (
        n.position_line_count(line)
        for name in GAME_NAMES
        for n in _board_notations(position_type(name)).others
    )
    return next(filter(None, spans), 1)


def ambiguous_notation_error(cls: type[Position], text: str) -> InvalidPositionError:
    """Return the error for a board whose fields are not clearly FEN's or SFEN's."""
    game = game_of(cls)
    board, side, *rest = [*text.split(), ""]
    dialect = next(_sfen_dialects(cls, text), None) or next(_sfen_dialects(cls, ""))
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
    """Return a hint to append to an error if the board could only be a user's variant's."""
    rows = _ranks(text)
    (files, *uneven), ranks = set(map(rank_width, rows)), len(rows)
    known = (files, ranks) in (_board_notations(cls).shape for cls in _boards(None))
    fits = not uneven and (files, ranks) in BOARDS and not known
    return f" (for Dōbutsu on a board of {files}x{ranks}, give --variant FILE.toml)" * fits


def _sfen_dialects(cls: type[Position], text: str) -> Iterator[Sfen]:
    for notation in notations_of(game_of(cls)).values():
        if isinstance(notation, Sfen) and notation.spells(game_of(cls), text):
            yield notation


@lru_cache
def _board_notations(cls: type[Position]) -> _BoardNotations:
    game = game_of(cls)
    notations = [n for n in notations_of(game).values() if isinstance(n, Notation)]
    slashed, others = [n for n in notations if n.slashed], [n for n in notations if not n.slashed]
    return _BoardNotations((game.board.files, game.board.ranks), slashed, others)


def _ranks(text: str) -> list[str]:
    return text.replace("[", " ").partition(" ")[0].split("/")


def _nearest_game(text: str, variant: type[Position] | None) -> type[Position] | None:
    """Guess the game of a board that has a wrong rank, or the wrong number of ranks."""
    if len(ranks := _ranks(text)) < 3:
        return None
    files = sorted(map(rank_width, ranks))[len(ranks) // 2]

    def distance(cls: type[Position]) -> tuple[bool, bool]:
        return game_of(cls).board.files != files, game_of(cls).board.ranks != len(ranks)

    nearest = min(_boards(variant), key=distance)
    return variant if all(distance(nearest)) else nearest
