"""Reading the games of a record in any format.

PGN and KIF are recognised by a telltale line and go to their own parsers. Any other text is parsed
here, line by line: CSA, UCI and USI logs, links, and bare moves. In those, a game may begin with a
position, a game's name, a `position` command or a link.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from urllib.parse import parse_qsl

from retrozoo.core.errors import InvalidInputError, require_text
from retrozoo.core.game import STANDARD
from retrozoo.core.text import decode, normalize_text
from retrozoo.formats import csa, kif, pgn
from retrozoo.formats.detect import QUOTES, START, extract_position, is_link, position_line_count
from retrozoo.formats.pgn import MovetextParser
from retrozoo.formats.position import ParseOptions
from retrozoo.formats.raw import (
    MAX_RECORD_BYTES,
    GameBuilder,
    Located,
    ParsedGame,
    RawGame,
    split_games,
)
from retrozoo.formats.record import NAME_TAGS, Record
from retrozoo.formats.replay import replay
from retrozoo.games.registry import parse_game_name

_FOREIGN_FILES = {
    r"<(?:\?xml[^>]*>\s*<)?(?:!DOCTYPE )?svg": "a picture",
    r"<(?:!DOCTYPE|html|head|body)": "a web page",
    r"<\?xml": "XML",
    r"%PDF-": "a PDF document",
    r"\{\\rtf": "a word processor's document",
    r'\[?\s*\{\s*"[^"\n]*"\s*:': "JSON",
    r"\(\s*;\s*[A-Z]{1,2}\[": "SGF, a record of Go",
}
_COMMAND = re.compile(
    r"(?:position\s+)?(startpos|s?fen[\s:].*?)(?:\s+moves\b(.*))?|position\b.*", re.IGNORECASE
)
_VARIANT = re.compile(r"setoption\s+name\s+U[CS]I_Variant\s+value\s+(\S+)", re.IGNORECASE)
_PROTOCOL_MESSAGE = re.compile(
    r"(?:u[cs]i(?:ok|newgame)?|isready|readyok|id|option|setoption|go|info|bestmove|stop|"
    r"ponderhit|gameover|quit)(?:\s|$)"
)
_POSITION = re.compile(r"(?!1/2-)[^\s/{;(]*(?:/[^\s/]*){3}")
_MOVES = re.compile(r"(?:^|\s)moves\b:?")
_NOISE = re.compile(r"[\ufeff\u200b]|^```\w*$", re.MULTILINE)  # Markdown's fences too


def parse_records(
    text: str | bytes,
    *,
    rules: str = STANDARD,
    without: Iterable[str] = (),
    notation: str | None = None,
    start: str | None = None,
    variant: object = None,
    encoding: str | None = None,
) -> list[Record]:
    """Return the games of a record in any format.

    Bytes are decoded with `encoding`, which is detected by default. `start` is a position or a
    game's name, for games that give neither. The first unreadable game raises its error.
    """
    if isinstance(text, bytes | bytearray):
        text = decode(bytes(text), "the record", encoding)
    require_text("the record", text)
    if start is not None:
        require_text("start", start)
    options, records = ParseOptions.of(rules, without, notation, variant)._replace(start=start), []
    for _, record in read_records(text, options):
        if isinstance(record, InvalidInputError):
            raise record
        records.append(record)
    return records


def read_records(text: str, options: ParseOptions) -> Iterator[ParsedGame]:
    """Yield the number of each game's first line, with its record or its error."""
    if len(text) > MAX_RECORD_BYTES:
        raise InvalidInputError(f"the record is over {MAX_RECORD_BYTES:,} characters, the limit")
    text = _NOISE.sub("", text.replace("\r\n", "\n").replace("\r", "\n")).rstrip("\x1a\0")
    for signature, kind in _FOREIGN_FILES.items():
        if re.match(signature, text[:500].lstrip(), re.IGNORECASE):
            raise InvalidInputError(
                f"the record seems to be {kind}; give PGN, KIF, CSA or moves, as plain text"
            )
    games = split_games(_parse_raw_games(text), partial(replay, options=options))
    if not (first := next(games, None)):
        raise InvalidInputError(
            "the record holds no game; give PGN, KIF, CSA, a position command, or a list of moves"
        )
    yield first
    yield from games


def _parse_raw_games(text: str) -> Iterator[RawGame]:
    tag, kif_line = pgn.SIGNATURE.search(text), kif.SIGNATURE.search(text)
    if kif_line and not (tag and tag.start() < kif_line.start()):
        return kif.parse_kif(text)
    return pgn.parse_pgn(text) if tag else _parse_move_lists(text)


def _parse_move_lists(text: str) -> Iterator[RawGame]:
    """An engine log repeats the whole game after every move, so keep only its last version."""
    is_log = re.search(r"^go\b", text, re.MULTILINE)
    games = _LineParser(text).games()
    raw = next(games, None)
    while raw:
        following = next(games, None)
        if not (is_log and following and _extends(following, raw)):
            yield raw
        raw = following


class _LineParser:
    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        self._builder = GameBuilder()
        self._movetext = MovetextParser(self._builder)
        self._variant = ""  # as set by the UCI_Variant option

    def games(self) -> Iterator[RawGame]:
        index = 0
        while index < len(self._lines):
            moves, span = self._read_line(index)
            if moves.rfind("{") > moves.rfind("}"):
                moves, span = self._with_rest_of_comment(moves, index)
            self._movetext.read(moves, index + 1)
            yield from self._builder.take_finished()
            index += span
        self._movetext.close()
        yield from self._builder.finish()

    def _read_line(self, index: int) -> tuple[str, int]:
        """Parse a line except for its moves. Return those, and the number of lines consumed.

        The most specific form is tried first: CSA, a protocol message, a link, a `position`
        command, a position or a game's name, and a diagram. Anything else is taken for moves.
        """
        written, number = self._lines[index].strip(), index + 1
        if csa.parse_line(self._builder, written, number):
            return "", 1
        line = " ".join(normalize_text(written).strip(QUOTES).split())
        if chosen := _VARIANT.match(line):
            self._variant = chosen[1]
        if is_remark := line.startswith(("#", "% ")):
            self._builder.current.note_skipped(line, number)
        if not line or is_remark or _PROTOCOL_MESSAGE.match(line):
            return "", 1
        if is_link(line):
            return self._read_link(line, number), 1
        if command := _COMMAND.fullmatch(line):
            start = command[1] or line
            self._begin("" if start.lower() == START else start, number)
            return command[2] or "", 1
        position, moves = [*_MOVES.split(line, maxsplit=1), ""][:2]
        if _POSITION.match(line) or (parse_game_name(position) and not re.search("[{(]", position)):
            self._begin(position, number)
            return moves, 1
        if (span := position_line_count(line)) > 1:
            self._begin("\n".join(self._lines[index : index + span]), number)
            return "", span
        return written.strip(QUOTES) if position else moves, 1

    def _with_rest_of_comment(self, moves: str, index: int) -> tuple[str, int]:
        """A comment that lacks its } stops at a blank line, after which a game may begin."""
        lines = [moves]
        for following in range(index + 1, len(self._lines)):
            lines.append(line := self._lines[following])
            if line.rfind("}") > line.rfind("{"):
                break
        if "" in lines and not re.match("[^{}]*}", "".join(lines[1:])):
            del lines[lines.index("") :]
        return "\n".join(lines), len(lines)

    def _begin(self, start: str, line: int) -> RawGame:
        """Set a game's start, which is the usual one if empty. A second start begins a new game."""
        self._movetext.close()
        given = [each.text for each in self._builder.current.starts]
        if given and start != given[0] and (start or not parse_game_name(given[0])):
            self._builder.begin(line)
        raw = self._builder.header(line)
        raw.is_separate, raw.starts = True, [Located(start, line)] if start else raw.starts
        if self._variant:
            raw.tags["Variant"] = self._variant
        return raw

    def _read_link(self, link: str, line: int) -> str:
        try:
            found = extract_position(link)
        except InvalidInputError as error:
            self._begin("", line).fail(line, error)
            return ""
        raw = self._begin("" if found.position == START else found.position, line)
        fields = dict(parse_qsl(link.partition("#")[2]))  # where the explorer has the names
        tags = {tag: fields.get(side, "") for side, tag in NAME_TAGS.items()}
        tags |= {"Rules": found.rules, "Definition": found.definition}
        tags["Handicap"] = " ".join(found.without)
        raw.tags |= {name: value for name, value in tags.items() if value}
        raw.notation = found.notation
        if not found.moves:
            raw.notes.append("The link has no field named moves, so only its position is read.")
        return found.moves


def _extends(longer: RawGame, shorter: RawGame) -> bool:
    def words(raw: RawGame) -> list[str]:
        return [raw.starts[0].text if raw.starts else "", *(move.text for move in raw.moves)]

    return not shorter.error and words(longer)[: len(shorter.moves) + 1] == words(shorter)
