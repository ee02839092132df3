"""Reading records that have no tags: USI and UCI commands, Tanaka's move lists, and bare moves.

A game may begin with a position, a game's name, or a `position` command. Its moves follow.
"""

import re
import unicodedata
from collections.abc import Iterator

from retrozoo.games.detect import lines_from
from retrozoo.games.parse import game_named
from retrozoo.games.records.draft import Draft, Located
from retrozoo.games.records.pgn import read_pgn

_COMMAND = re.compile(r"(?:position\s+)?(startpos|s?fen\s.*?)(?:\smoves\b(.*))?|position\b.*")
_VARIANT = re.compile(r"setoption\s+name\s+U[CS]I_Variant\s+value\s+(\S+)", re.IGNORECASE)
_ENGINE_TALK = re.compile(
    r"(?:u[cs]i(?:ok|newgame)?|isready|readyok|id|option|setoption|go|info|bestmove|stop|"
    r"ponderhit|gameover|quit)(?:\s|$)"
)
# Tanaka's moves are those of CSA, whose files also have comments, names, a version and an ending.
_CSA_EXTRA = re.compile(r"'|V[23]|N[-+]|\$[A-Z_+-]+:|PI$|[-+]$|T[0-9.]+$")
_IN_PGN = {
    r",T[0-9.]+": "",
    r"%(?:TORYO|TSUMI|TIME_UP|ILLEGAL_MOVE)|\btimeout$": "resign",
    r"%(?:SENNICHITE|HIKIWAKE|JISHOGI|MAX_MOVES)|\b(?:rep_)?draw$": "1/2-1/2",
    r"%-ILLEGAL_ACTION": "1-0",
    r"%\+ILLEGAL_ACTION": "0-1",
    r"%(?:CHUDAN|KACHI|FUZUMI|ERROR)|\b(?:break|win)$": "*",
    r"^moves\b": "",
    r"(?<=[0-9+A-Z]);": ",",  # straight after a move, it parts moves and begins no comment
}
_NOT_PGN = re.compile("|".join(f"({pattern})" for pattern in _IN_PGN))
_BRACKETED_NUMBER = re.compile(r"(?<!\S)([0-9]+)\)")
_POSITION = re.compile(r"[^\s/{;]*(?:/[^\s/]*){3}")


def read_move_lists(text: str) -> Iterator[Draft]:
    drafts = [game for draft, body, line in _sections(text) for game in read_pgn(body, draft, line)]
    is_log = re.search(r"^go\b", text, re.MULTILINE)  # where a game is sent again after each move
    for draft, following in zip(drafts, [*drafts[1:], None], strict=False):
        if not (is_log and following and _extends(following, draft)):
            yield draft


def _sections(text: str) -> Iterator[tuple[Draft, str, int]]:
    """Each game's start, with its moves as PGN would have them and the line where they begin."""
    lines = [unicodedata.normalize("NFKC", line).strip() for line in text.split("\n")]
    draft, body, variant, resume = Draft(1), list[str](), "", 0
    for index, line in enumerate(lines):
        if index < resume:
            continue
        if chosen := _VARIANT.match(line):
            variant = chosen[1]
        start, moves, span = _start(lines, index)
        if start is not None or line == "/":  # CSA puts a slash between games
            yield draft, "\n".join(body), draft.line
            draft = Draft(index + 1, {"Variant": variant} if variant else {})
            draft.position = Located(start, index + 1) if start else None
            draft.numbered = bool(moves)
            body, resume, line = [""] * (span - 1), index + span, moves
        elif _ENGINE_TALK.match(line) or _CSA_EXTRA.match(line):
            line = ""
        body.append(_as_pgn(line))
    yield draft, "\n".join(body), draft.line


def _as_pgn(line: str) -> str:
    if _BRACKETED_NUMBER.match(line):
        line = _BRACKETED_NUMBER.sub(r"\1.", line)
    return _NOT_PGN.sub(lambda found: [*_IN_PGN.values()][(found.lastindex or 0) - 1], line)


def _start(lines: list[str], index: int) -> tuple[str | None, str, int]:
    """The position that a line begins ("" for the usual start), its moves, and its lines."""
    line = lines[index].strip('"')
    if command := _COMMAND.fullmatch(line):
        return "" if command[1] == "startpos" else command[1] or line, command[2] or "", 1
    if not line or line[0] in "#'%":
        return None, "", 1
    position, _, moves = line.partition(" moves")
    if _POSITION.match(line) or game_named(position):
        return position, moves, 1
    if (span := lines_from(line)) > 1:
        return "\n".join(lines[index : index + span]), "", span
    return None, "", 1


def _extends(longer: Draft, shorter: Draft) -> bool:
    def words(draft: Draft) -> list[str]:
        return [draft.position.text if draft.position else "", *(move.text for move in draft.moves)]

    return words(longer)[: len(shorter.moves) + 1] == words(shorter)
