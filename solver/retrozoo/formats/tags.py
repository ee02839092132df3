"""PGN's tag pairs, such as `[White "Ann"]`, in records and in pasted positions alike.

Reading is lenient. Writing follows the export format (sections 7, 8.1 and 9 of the standard).
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

from retrozoo.core.text import lazy_regex, normalize_text
from retrozoo.games.registry import parse_board_name

_NAME = r'\w[^\s"“”\\\[\]{}]*+(?: \w++){0,3}+'
TAG_START = rf'\[\s*+{_NAME}\s*+["“”]'
# People leave quotes and backslashes in a value unescaped, and mail wraps it. One that lacks its
# closing quote stops at the next tag or blank line.
TAG_PAIR = lazy_regex(
    rf'\[\s*+(?P<name>{_NAME})\s*+["“”]'
    rf"(?P<value>(?:(?!{TAG_START}(?!\])|\n\s*?\n)[^\\]|\\.)*?"
    r'(?:\\(?="\] *(?:\n|\Z)))?)["“”]\s*+\]'
)
_KNOWN_NAMES = (
    "Variant", "FEN", "SFEN", "SetUp", "Rules", "Handicap", "Definition", "Result",
    "White", "Black", "Red", "Blue", "Sente", "Gote",
)  # fmt: skip
_BY_LOWER_CASE = {name.lower(): name for name in _KNOWN_NAMES}


def parse_tag(tag: re.Match[str]) -> tuple[str, str]:
    """Return a matched tag's name and value. The names that we act on may be in any case."""
    name, value = tag["name"].replace(" ", ""), re.sub(r"\n[ \t]*", " ", tag["value"])
    return _BY_LOWER_CASE.get(name.lower(), name), re.sub(r'\\(["\\])', r"\1", value)


def handicap_in(tags: Mapping[str, str]) -> tuple[str, ...]:
    """Return the names of the pieces that the Handicap tag removes."""
    return tuple(tags.get("Handicap", "").lower().replace(",", " ").split())


def definition_in(tags: Mapping[str, str]) -> str:
    """Return the definition of the Dōbutsu variant that the tags give or name, if any."""
    return tags.get("Definition") or parse_board_name(tags.get("Variant", ""))


# The Seven Tag Roster, with the values that mean "unknown".
_ROSTER = {
    "Event": "?", "Site": "?", "Date": "????.??.??", "Round": "?", "White": "?", "Black": "?",
    "Result": "*",
}  # fmt: skip
_MAX_VALUE_LENGTH = 255
_DATE_TAGS = ("Date", "EventDate", "UTCDate", "EndDate")
_TIME_TAGS = ("Time", "UTCTime", "EndTime")
_YEAR_FIRST = lazy_regex(
    r"([0-9?]{4})(?:[-/.年] ?([0-9?]{1,2})(?:[-/.月] ?([0-9?]{1,2}))?)?[年月日]?(?![0-9])"
)
_OTHER_DATES = ("%Y%m%d", "%d %m %Y", "%m %d %Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_TERMINATIONS = (
    "abandoned", "adjudication", "death", "emergency", "normal", "rules infraction",
    "time forfeit", "unterminated",
)  # fmt: skip
_NORMAL_TERMINATIONS = ("agreement", "checkmate", "impasse", "repetition", "resignation")
_DETAILS = "TerminationDetails"


def export_tags(
    given: Mapping[str, str], exact: Mapping[str, str]
) -> tuple[dict[str, str], list[str]]:
    """Return the tags to write, roster first, and comments for values that no tag can hold.

    The `exact` tags are written unchanged, and replace any `given` tag of the same name.
    """
    tags, comments = dict(_ROSTER), []
    for name, value in given.items():
        symbol, is_lossless = re.sub("[^A-Za-z0-9_]", "_", name), True
        is_taken = symbol != name and (symbol in given or symbol in tags)
        if (
            is_taken
            or not (name.isascii() and name[:1].isalnum())
            or len(value) > _MAX_VALUE_LENGTH
        ):
            is_lossless = False
        elif name in _DATE_TAGS:
            tags[name], is_lossless = _export_date(value)
        elif name in _TIME_TAGS and re.fullmatch("[0-9]{1,2}(:[0-9]{2}){1,2}", value):
            tags[name] = f"{value.zfill(2 + 3 * value.count(':'))}:00"[:8]
        elif name == "Termination":
            converted = _export_termination(value)
            tags, is_lossless = converted | tags, not (_DETAILS in converted and _DETAILS in given)
        elif value.strip() or name not in _ROSTER:
            tags[symbol] = value
        if not is_lossless:
            comments.append(f"{name}: {value}")
    tags |= exact
    return {name: tags[name] for name in [*_ROSTER, *sorted(tags.keys() - _ROSTER)]}, comments


def restore_termination(tags: Mapping[str, str]) -> dict[str, str]:
    """Undo what `export_tags` does to a Termination such as "resignation"."""
    if tags.get("Termination") != "normal" or tags.get(_DETAILS) not in _NORMAL_TERMINATIONS:
        return dict(tags)
    return {**{k: v for k, v in tags.items() if k != _DETAILS}, "Termination": tags[_DETAILS]}


def _export_termination(value: str) -> dict[str, str]:
    """The standard allows eight values. Any other goes into TerminationDetails."""
    word = value.strip().lower()
    if word in _TERMINATIONS:
        return {"Termination": word}
    if word in _NORMAL_TERMINATIONS:
        return {"Termination": "normal", _DETAILS: value}
    return {_DETAILS: value} if word.strip("?") else {}


def _export_date(value: str) -> tuple[str, bool]:
    """Return the date as YYYY.MM.DD with ? for unknown parts, and whether nothing was lost."""
    text = normalize_text(value).strip()
    if not re.search(r"\w", text):
        return _ROSTER["Date"], True
    if found := _YEAR_FIRST.match(text):
        month, day = (part.zfill(2) if part and part != "?" else "??" for part in found.group(2, 3))
        if re.fullmatch(r"(0[1-9]|1[0-2]|\?\?)(0[1-9]|[12][0-9]|3[01]|\?\?)", month + day):
            return f"{found[1]}.{month}.{day}", found.end() == len(text)
    dates = set()
    for pattern in _OTHER_DATES:
        with suppress(ValueError):
            dates.add(datetime.strptime(re.sub("[-/., ]+", " ", text), pattern))
    if len(dates) == 1:  # 01/02/2024 has two
        return f"{dates.pop():%Y.%m.%d}", True
    year = re.search("(?<![0-9])[12][0-9]{3}(?![0-9])", text)
    return f"{year[0] if year else '????'}.??.??", False
