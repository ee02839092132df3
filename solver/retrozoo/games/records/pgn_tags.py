"""A record's tags as PGN's export format wants them (sections 7, 8.1 and 9 of the standard)."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

from retrozoo.core.text_files import normalized

_ROSTER = {
    "Event": "?", "Site": "?", "Date": "????.??.??", "Round": "?", "White": "?", "Black": "?",
    "Result": "*",
}  # fmt: skip
_LONGEST_VALUE = 255
_DATE_TAGS = ("Date", "EventDate", "UTCDate", "EndDate")
_TIME_TAGS = ("Time", "UTCTime", "EndTime")
_YEAR_FIRST = re.compile(
    r"([0-9?]{4})(?:[-/.年] ?([0-9?]{1,2})(?:[-/.月] ?([0-9?]{1,2}))?)?[年月日]?(?![0-9])"
)
_OTHER_DATES = ("%Y%m%d", "%d %m %Y", "%m %d %Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_TERMINATIONS = (
    "abandoned", "adjudication", "death", "emergency", "normal", "rules infraction",
    "time forfeit", "unterminated",
)  # fmt: skip
_NORMAL_ENDINGS = ("agreement", "checkmate", "impasse", "repetition", "resignation")
_DETAILS = "TerminationDetails"


def export_tags(
    given: Mapping[str, str], exact: Mapping[str, str]
) -> tuple[dict[str, str], list[str]]:
    """The roster and then the other tags in ASCII order, and comments for what no tag can hold.

    The `exact` tags describe the game itself. They are written as they are, in place of any given.
    """
    tags, comments = dict(_ROSTER), []
    for name, value in given.items():
        symbol, is_whole = re.sub("[^A-Za-z0-9_]", "_", name), True
        is_taken = symbol != name and (symbol in given or symbol in tags)
        if is_taken or not (name.isascii() and name[:1].isalnum()) or len(value) > _LONGEST_VALUE:
            is_whole = False
        elif name in _DATE_TAGS:
            tags[name], is_whole = _date(value)
        elif name in _TIME_TAGS and re.fullmatch("[0-9]{1,2}(:[0-9]{2}){1,2}", value):
            tags[name] = f"{value.zfill(2 + 3 * value.count(':'))}:00"[:8]
        elif name == "Termination":
            said = _termination(value)
            tags, is_whole = said | tags, not (_DETAILS in said and _DETAILS in given)
        elif value.strip() or name not in _ROSTER:
            tags[symbol] = value
        if not is_whole:
            comments.append(f"{name}: {value}")
    tags |= exact
    return {name: tags[name] for name in [*_ROSTER, *sorted(tags.keys() - _ROSTER)]}, comments


def with_cause_of_ending(tags: Mapping[str, str]) -> dict[str, str]:
    """Tags whose Termination says again what `export_tags` has moved out of it."""
    if tags.get("Termination") != "normal" or tags.get(_DETAILS) not in _NORMAL_ENDINGS:
        return dict(tags)
    return {**{k: v for k, v in tags.items() if k != _DETAILS}, "Termination": tags[_DETAILS]}


def _termination(value: str) -> dict[str, str]:
    """The standard has eight values. Any other goes into the tag that match runners use for it."""
    word = value.strip().lower()
    if word in _TERMINATIONS:
        return {"Termination": word}
    if word in _NORMAL_ENDINGS:
        return {"Termination": "normal", _DETAILS: value}
    return {_DETAILS: value} if word.strip("?") else {}


def _date(value: str) -> tuple[str, bool]:
    """YYYY.MM.DD with ? for what is not certain, and whether that says all that the value does."""
    text = normalized(value).strip()
    if not re.search(r"\w", text):
        return _ROSTER["Date"], True
    if found := _YEAR_FIRST.match(text):
        month, day = (part.zfill(2) if part and part != "?" else "??" for part in found.group(2, 3))
        if re.fullmatch(r"(0[1-9]|1[0-2]|\?\?)(0[1-9]|[12][0-9]|3[01]|\?\?)", month + day):
            return f"{found[1]}.{month}.{day}", found.end() == len(text)
    readings = set()
    for pattern in _OTHER_DATES:
        with suppress(ValueError):
            readings.add(datetime.strptime(re.sub("[-/., ]+", " ", text), pattern))
    if len(readings) == 1:  # 01/02/2024 has two
        return f"{readings.pop():%Y.%m.%d}", True
    year = re.search("(?<![0-9])[12][0-9]{3}(?![0-9])", text)
    return f"{year[0] if year else '????'}.??.??", False
