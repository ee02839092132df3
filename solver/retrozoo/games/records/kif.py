"""Reading KIF, and KI2, which has the same header and newspaper moves: `▲２二ひよこ △同ぞう`."""

import re
import unicodedata
from collections.abc import Iterator

from retrozoo.core.errors import quote
from retrozoo.games.records.draft import Draft, Located
from retrozoo.notation.move_list import split_moves

SIGN = re.compile(
    r"^[ \t]*(?:(?:手合割|先手|後手|開始日時)[:：]|手数-|[先後上下]手の持駒|"
    r"\d{1,5}[ \t　]+[▲△]?(?:同|\d[一二三四五六七八九]))",
    re.MULTILINE,
)

# What can stand in place of the last move, and what it means for the player whose turn it was.
_LOST, _WON, _DRAWN = True, False, "1/2-1/2"
_ENDINGS: dict[str, bool | str] = {
    "投了": _LOST, "詰み": _LOST, "切れ負け": _LOST, "時間切れ": _LOST, "Time-up": _LOST,
    "反則負け": _LOST, "不戦敗": _LOST, "反則勝ち": _WON, "入玉勝ち": _WON, "不戦勝": _WON,
    "千日手": _DRAWN, "持将棋": _DRAWN, "引き分け": _DRAWN,
    "中断": "*", "不詰": "*", "封じ手": "*", "トライ": "*",
}  # fmt: skip
_TAGS = {
    "先手": "White", "下手": "White", "後手": "Black", "上手": "Black",
    "棋戦": "Event", "場所": "Site", "開始日時": "Date", "対局日": "Date",
}  # fmt: skip
_HANDICAPS = {
    "ひよこ|歩": "chick", "ぞう|象|角": "elephant", "きりん|飛|二枚": "giraffe", "二枚": "elephant",
}  # fmt: skip

_NUMBERED = re.compile(r"([0-9]{1,5})\.?\s+(.*)")
_CLOCK = re.compile(r"\([\s0-9.]*+[:/][\s0-9:./]*+\)")
_DIAGRAM = re.compile(r"\||\+-|[1-9](?: +[1-9])+$|[先後上下]手(?:の持駒|番)")
_HEADER = re.compile(r"([^:]{1,40}):(.*)")


def read_kif(text: str) -> Iterator[Draft]:
    """Each game's main line. A header or a move 1 after some moves begins the next game."""
    draft, in_variation, diagram = Draft(1, numbered=True), False, list[Located]()
    for number, original in enumerate(text.split("\n"), 1):
        line = unicodedata.normalize("NFKC", original).strip()
        if not line or line.startswith(("#", "&", "手数=")):
            continue
        if line.startswith("変化"):
            in_variation = True
            continue
        if line.startswith("まで"):
            draft.sum_up("" if in_variation else line)
            continue
        is_diagram = bool(_DIAGRAM.match(line))
        move = None if is_diagram else _NUMBERED.fullmatch(line)
        in_game = bool(move) or line.startswith(("*", "▲", "△", "▽", "☗", "☖"))
        restarts = move and not in_variation and (int(move[1]) == 1 or draft.is_over)
        if draft.moves and (restarts or not in_game):
            yield _with_start(draft, diagram)
            draft, in_variation, diagram = Draft(number, numbered=True), False, []
        if in_variation:
            continue
        if line[0] == "*":
            draft.add_comment(original.strip()[1:])
        elif move:
            _add_move(draft, _CLOCK.sub("", move[2]).rstrip("+ "), number)
        elif in_game:
            for word in split_moves(line):
                _add_move(draft, word, number)
        elif is_diagram:
            diagram.append(Located(line, number))
        elif header := _HEADER.fullmatch(line):
            _add_header(draft, header[1].strip(), header[2].strip())
        elif not line.startswith("手数"):
            draft.refuse(number, f"{quote(line, 40)} is no KIF header, move or comment")
    if not _with_start(draft, diagram).is_blank:
        yield draft


def _add_move(draft: Draft, text: str, line: int) -> None:
    word = text.lstrip("▲△▽☗☖")
    if (ending := _ENDINGS.get(word)) is None:
        draft.add_move(text, line)
    elif isinstance(ending, str):
        draft.result = ending
    elif word == "反則勝ち" and draft.moves:  # the move before it was illegal, and lost
        draft.moves.pop()
        draft.resigned = _LOST
    else:
        draft.resigned = ending


def _add_header(draft: Draft, key: str, value: str) -> None:
    if key == "手合割":
        draft.tags["Handicap"] = value
    elif _TAGS.get(key) == "Date":
        draft.tags["Date"] = value[:10].replace("/", ".")
    elif key in _TAGS and value:
        draft.tags[_TAGS[key]] = value


def _with_start(draft: Draft, diagram: list[Located]) -> Draft:
    """A diagram prevails over the name of a handicap."""
    handicap = draft.tags.pop("Handicap", "")
    if any(line.text[0] == "|" for line in diagram):
        draft.position = Located("\n".join(line.text for line in diagram), diagram[0].line)
    elif "落" in handicap or handicap == "その他":
        pieces = [piece for names, piece in _HANDICAPS.items() if re.search(names, handicap)]
        if not pieces or re.search("[香桂銀金]", handicap):
            draft.refuse(draft.line, f"{quote(handicap)} is no Dōbutsu handicap; add a diagram")
        draft.tags["Handicap"], draft.top_gives_handicap = " ".join(pieces), True
    return draft
