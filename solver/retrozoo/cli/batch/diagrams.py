"""Positions that take several lines of a list: Tanaka's six, and KIF's diagrams."""

import re

from retrozoo.cli.batch.lines import Lines
from retrozoo.cli.batch.rows import BLANKS, looks_like_comment
from retrozoo.core.text_files import normalized
from retrozoo.games.detect import lines_from

_JAPANESE = "[▲△☗☖\u3040-\u30ff\u4e00-\u9fff]"
_FILES, _EDGE, _RANK = r"[1-9](?: +[1-9])+$", r"\+-{3}", rf"\|.*{_JAPANESE}.*\|"
_KIF_START = re.compile(
    rf"{_FILES}|{_EDGE}|{_RANK}|{_JAPANESE}{{1,12}} ?:[^\t,]*$|.?[先後上下]手番"
)
_KIF_LINE = re.compile(rf"{_FILES}|{_EDGE}|\||{_JAPANESE}")
_BELOW_THE_BOARD = re.compile(r"[先下]手の持|.?[先後上下]?手番")
_TALLEST = 60  # lines of a KIF diagram with its header


def begins_diagram(text: str) -> bool:
    return lines_from(text) > 1 or bool(_KIF_START.match(normalized(text)))


def with_following(text: str, lines: Lines) -> str:
    """All of the position whose first line this is."""
    if _KIF_START.match(normalized(text)):
        return _kif_diagram(text, lines)
    parts, wanted = [text], lines_from(text.lstrip("\"'"))
    while len(parts) < wanted and (line := next(lines, None)):
        if "/" in line[1]:
            lines.put_back([line])
            break
        parts += filter(None, [line[1].strip(BLANKS)])
    return "\n".join(parts)


def _kif_diagram(first: str, lines: Lines) -> str:
    """Nothing marks a diagram's end, since the lines below its board may be left out.

    So it ends at a blank line there, or before a line that is no KIF or that begins the next one.
    """
    parts = [normalized(first)]
    for number, line in lines:
        text = normalized(line).strip(BLANKS)
        ranks = sum(part[0] == "|" for part in parts)
        past_the_board = ranks > 0 and parts[-1][0] != "|"
        if not text:
            if past_the_board or (not ranks and _BELOW_THE_BOARD.match(parts[-1])):
                break
        elif looks_like_comment(text):
            continue
        elif (
            len(parts) == _TALLEST
            or not _KIF_LINE.match(text)
            or (ranks and _begins_another(text, parts, past_the_board))
        ):
            lines.put_back([(number, line)])
            break
        else:
            parts.append(text)
    return "\n".join(parts)


def _begins_another(text: str, parts: list[str], past_the_board: bool) -> bool:
    if text[0] in "|+":
        return past_the_board
    keys = {part.partition(":")[0] for part in parts if ":" in part}
    is_title = past_the_board and not re.search("[:手]", text)
    return is_title or text[0].isdigit() or text.partition(":")[0] in keys
