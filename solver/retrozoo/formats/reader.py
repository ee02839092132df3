"""From the text of a record, in any format, to its games.

Reading records that have no tags: USI and UCI commands, links, CSA, and bare moves.

A game may begin with a position, a game's name, a `position` command or a link. Its moves follow.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from urllib.parse import parse_qsl

from retrozoo.core.errors import InvalidInputError, require_text
from retrozoo.core.game import STANDARD
from retrozoo.core.text import decode, normalized
from retrozoo.formats import csa, kif, pgn
from retrozoo.formats.detect import QUOTES, START, is_link, lines_from, unwrap
from retrozoo.formats.pgn import Movetext
from retrozoo.formats.position import ParseOptions
from retrozoo.formats.record import NAME_TAGS, Record
from retrozoo.formats.replay import check_kind_of_text, replay
from retrozoo.formats.unparsed import MAX_RECORD_BYTES, Draft, Drafts, FoundGame, Located, games_of
from retrozoo.games.registry import game_named

_COMMAND = re.compile(
    r"(?:position\s+)?(startpos|s?fen[\s:].*?)(?:\s+moves\b(.*))?|position\b.*", re.IGNORECASE
)
_VARIANT = re.compile(r"setoption\s+name\s+U[CS]I_Variant\s+value\s+(\S+)", re.IGNORECASE)
_ENGINE_TALK = re.compile(
    r"(?:u[cs]i(?:ok|newgame)?|isready|readyok|id|option|setoption|go|info|bestmove|stop|"
    r"ponderhit|gameover|quit)(?:\s|$)"
)
_POSITION = re.compile(r"(?!1/2-)[^\s/{;(]*(?:/[^\s/]*){3}")
_MOVES = re.compile(r"(?:^|\s)moves\b:?")


def read_move_lists(text: str) -> Iterator[Draft]:
    is_log = re.search(r"^go\b", text, re.MULTILINE)  # where a game is sent again after each move
    drafts = _Reader(text).drafts()
    draft = next(drafts, None)
    while draft:
        following = next(drafts, None)
        if not (is_log and following and _extends(following, draft)):
            yield draft
        draft = following


class _Reader:
    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        self._drafts = Drafts()
        self._movetext = Movetext(self._drafts)
        self._variant = ""  # as an engine's option has set it

    def drafts(self) -> Iterator[Draft]:
        index = 0
        while index < len(self._lines):
            moves, span = self._read_line(index)
            if moves.rfind("{") > moves.rfind("}"):
                moves, span = self._with_rest_of_comment(moves, index)
            self._movetext.read(moves, index + 1)
            yield from self._drafts.finished()
            index += span
        self._movetext.close()
        yield from self._drafts.all_left()

    def _read_line(self, index: int) -> tuple[str, int]:
        """Take in all of a line but its moves, and give those, and how many lines it spans.

        The forms are tried from the most particular to the least: CSA, an engine's talk, a link, a
        command, a position or a name, and a diagram. What is none of these is moves.
        """
        written, number = self._lines[index].strip(), index + 1
        if csa.read_line(self._drafts, written, number):
            return "", 1
        line = " ".join(normalized(written).strip(QUOTES).split())
        if chosen := _VARIANT.match(line):
            self._variant = chosen[1]
        if is_remark := line.startswith(("#", "% ")):
            self._drafts.current.note_remark(line, number)
        if not line or is_remark or _ENGINE_TALK.match(line):
            return "", 1
        if is_link(line):
            return self._read_link(line, number), 1
        if command := _COMMAND.fullmatch(line):
            start = command[1] or line
            self._begin("" if start.lower() == START else start, number)
            return command[2] or "", 1
        position, moves = [*_MOVES.split(line, maxsplit=1), ""][:2]
        if _POSITION.match(line) or (game_named(position) and not re.search("[{(]", position)):
            self._begin(position, number)
            return moves, 1
        if (span := lines_from(line)) > 1:
            self._begin("\n".join(self._lines[index : index + span]), number)
            return "", span
        return written.strip(QUOTES) if position else moves, 1

    def _with_rest_of_comment(self, moves: str, index: int) -> tuple[str, int]:
        lines = [moves]
        for following in range(index + 1, len(self._lines)):
            lines.append(line := self._lines[following])
            if line.rfind("}") > line.rfind("{"):
                break
        return "\n".join(lines), len(lines)

    def _begin(self, start: str, line: int) -> Draft:
        """Begin a game, unless its names have. An empty `start` is the usual one."""
        self._movetext.close()
        given = [each.text for each in self._drafts.current.starts]
        if given and start != given[0] and (start or not game_named(given[0])):
            self._drafts.begin(line)
        draft = self._drafts.header(line)
        draft.apart, draft.starts = True, [Located(start, line)] if start else draft.starts
        if self._variant:
            draft.tags["Variant"] = self._variant
        return draft

    def _read_link(self, link: str, line: int) -> str:
        try:
            found = unwrap(link)
        except InvalidInputError as error:
            self._begin("", line).refuse(line, error)
            return ""
        draft = self._begin("" if found.position == START else found.position, line)
        fields = dict(parse_qsl(link.partition("#")[2]))  # where the explorer has the names
        tags = {tag: fields.get(side, "") for side, tag in NAME_TAGS.items()}
        tags |= {"Rules": found.rules, "Definition": found.definition}
        tags["Handicap"] = " ".join(found.without)
        draft.tags |= {name: value for name, value in tags.items() if value}
        draft.notation = found.notation
        if not found.moves:
            draft.notes.append("The link has no field named moves, so only its position is read.")
        return found.moves


def _extends(longer: Draft, shorter: Draft) -> bool:
    def words(draft: Draft) -> list[str]:
        return [draft.starts[0].text if draft.starts else "", *(move.text for move in draft.moves)]

    return not shorter.problem and words(longer)[: len(shorter.moves) + 1] == words(shorter)


_NO_TEXT = re.compile(r"[\ufeff\u200b]|^```\w*$", re.MULTILINE)  # Markdown's fences too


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
    """The games of a record in any format. Bytes are in `encoding`, or else in any usual one.

    `start` is a position or a game's name, for the games that give neither. The first game that
    cannot be read raises its error.
    """
    if isinstance(text, bytes | bytearray):
        text = decode(bytes(text), "the record", encoding)
    require_text("the record", text)
    if start is not None:
        require_text("start", start)
    reading, records = ParseOptions.of(rules, without, notation, variant)._replace(start=start), []
    for _, record in read_records(text, reading):
        if isinstance(record, InvalidInputError):
            raise record
        records.append(record)
    return records


def read_records(text: str, reading: ParseOptions) -> Iterator[FoundGame]:
    """Each game, or what is wrong with it, after the number of the line where it begins."""
    if len(text) > MAX_RECORD_BYTES:
        raise InvalidInputError(f"the record is over {MAX_RECORD_BYTES:,} characters, the limit")
    text = _NO_TEXT.sub("", text.replace("\r\n", "\n").replace("\r", "\n")).rstrip("\x1a\0")
    check_kind_of_text(text)
    games = games_of(_drafts(text), partial(replay, reading=reading))
    if not (first := next(games, None)):
        raise InvalidInputError(
            "the record holds no game; give PGN, KIF, CSA, a position command, or a list of moves"
        )
    yield first
    yield from games


def _drafts(text: str) -> Iterator[Draft]:
    tag, kif_sign = pgn.SIGN.search(text), kif.SIGN.search(text)
    if kif_sign and not (tag and tag.start() < kif_sign.start()):
        return kif.read_kif(text)
    return pgn.read_pgn(text) if tag else read_move_lists(text)
