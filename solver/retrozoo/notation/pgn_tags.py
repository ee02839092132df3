"""PGN's tag pairs, such as `[White "Ann"]`, for records and for pasted positions alike."""

import re

from retrozoo.core.regex import regex

_NAME = r'\w[^\s"“”\\\[\]{}]*+(?: \w++){0,3}+'
OPENING = rf'\[\s*+{_NAME}\s*+["“”]'
# People leave quotes and backslashes in a value unescaped, and mail wraps it. One that lacks its
# closing quote stops at the next tag or blank line.
TAG = regex(
    rf'\[\s*+(?P<name>{_NAME})\s*+["“”]'
    rf'(?P<value>(?:(?!{OPENING}(?!\])|\n\s*?\n)[^\\]|\\.)*?(?:\\(?="\] *(?:\n|\Z)))?)["“”]\s*+\]'
)
_USUAL_NAMES = (
    "Variant", "FEN", "SFEN", "SetUp", "Rules", "Handicap", "Definition", "Result",
    "White", "Black", "Red", "Blue", "Sente", "Gote",
)  # fmt: skip
_SPELLINGS = {name.lower(): name for name in _USUAL_NAMES}


def name_and_value(tag: re.Match[str]) -> tuple[str, str]:
    """Those of a match of `TAG`. The names that we act on are known in any letter case."""
    name, value = tag["name"].replace(" ", ""), re.sub(r"\n[ \t]*", " ", tag["value"])
    return _SPELLINGS.get(name.lower(), name), re.sub(r'\\(["\\])', r"\1", value)
