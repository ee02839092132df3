"""Reading PGN, in its lenient "import format". Bare moves are PGN without the tags."""

import re
import unicodedata
from collections.abc import Iterator

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.games.records.draft import DEEPEST_VARIATION, RESULTS, SUMMING_UP, Draft, Located
from retrozoo.notation.move_list import MOVE, NUMBER

TAG_LINE = re.compile(r'^[ \t]*\[[ \t]*\w+[ \t]+["“]', re.MULTILINE)

_TOKEN = re.compile(
    "|".join(
        [
            r"(?P<skipped>\s+|^%.*|^\#.*|[,、]|\$[0-9]+|[!?]+|[±∓=∞](?!\S)|\+/?[-=](?!\S)|[-=]/?\+(?!\S))",
            r'(?P<tag>\[[ \t]*+(?P<name>\w++)[ \t]*+["“](?P<value>(?:[^\\\n]|\\.)*?)["”][ \t]*\])',
            r"(?P<comment>\{[^}]*\}?|;.*)",
            r"(?P<open>\()|(?P<close>\))",
            r"(?P<result>1[-–]0|0[-–]1|1/2[-–]1/2|½[-–]½|\*)(?![\w/])",
            rf"(?P<number>{NUMBER})",
            r"(?P<resigns>(?i:(?:(?:white|black|sente|gote) )?resign(?:s|ed)?)\b|投了)",
            rf"(?P<sum>{SUMMING_UP})",
            rf"(?P<move>{MOVE})",
            r"(?P<stray>.+)",
        ]
    ),
    re.MULTILINE,
)
_MAIN_LINE = ("number", "move", "result", "resigns", "sum")
_USUAL_TAGS = ("Variant", "FEN", "SFEN", "Rules", "Handicap", "Result", "White", "Black")
_SPELLINGS = {name.lower(): name for name in _USUAL_TAGS}


def read_pgn(text: str, draft: Draft | None = None, line: int = 1) -> Iterator[Draft]:
    """The games in some text that starts on a `line`. The first of them continues `draft`."""
    draft, ended = draft or Draft(line), False
    variations: list[int] = []  # the lines where those that are open began
    for token in _TOKEN.finditer(text):
        kind, word, here = token.lastgroup, token[0], line
        line += word.count("\n")
        if kind == "skipped" or (variations and kind in _MAIN_LINE):
            continue
        if _begins_a_game(token, draft, ended or draft.is_over):
            yield _finished(draft, variations)
            draft, ended, variations = Draft(here), False, []
        if draft.is_blank:
            draft.line = here
        match kind:
            case "tag":
                _add_tag(draft, token["name"], token["value"], here)
            case "comment" if word[0] == "{" and not word.endswith("}"):
                draft.refuse(here, "the comment that begins here has no closing }")
            case "comment" if not variations:
                draft.add_comment(word[1:].removesuffix("}"))
            case "open":
                variations.append(here)
                if len(variations) > DEEPEST_VARIATION:
                    raise InvalidInputError(
                        f"line {here}: variations nest over {DEEPEST_VARIATION} deep, the limit"
                    )
            case "close" if variations:
                variations.pop()
            case "close" | "stray":
                draft.refuse(here, f"{quote(word, 40)} is no move, tag or comment")
            case "result":
                draft.result, ended = word.replace("–", "-").replace("½", "1/2"), True
            case "resigns":  # the player to move: chess and shogi disagree on who is White
                draft.resigned = True
            case "sum":
                draft.sum_up(word)
            case "number":
                draft.numbered = True
            case "move":
                draft.add_move(unicodedata.normalize("NFKC", word), here)
    if not draft.is_blank:
        yield _finished(draft, variations)


def _begins_a_game(token: re.Match[str], draft: Draft, ended: bool) -> bool:
    if draft.is_blank:
        return False
    if token.lastgroup == "tag":
        return ended or bool(draft.moves) or token["name"] in draft.tags
    if token.lastgroup == "number":
        return ended or (token[0] == "1." and len(draft.moves) > 1)
    return ended and token.lastgroup == "move"


def _add_tag(draft: Draft, name: str, value: str, line: int) -> None:
    name, value = _SPELLINGS.get(name.lower(), name), re.sub(r'\\(["\\])', r"\1", value)
    if name in ("FEN", "SFEN"):
        draft.position = Located(f"{name.lower()} {value}", line) if value.strip() else None
    else:
        draft.tags[name] = value


def _finished(draft: Draft, variations: list[int]) -> Draft:
    if variations:
        draft.refuse(variations[0], "the variation that begins here has no closing )")
    if draft.result == "*" and draft.tags.get("Result") in RESULTS.values():
        draft.result = draft.tags["Result"]
    return draft
