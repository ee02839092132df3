"""The kinds of piece, and their steps in Betza's notation."""

import re
from typing import TypeAlias

from retrozoo.core.errors import InvalidInputError, quote

CHICK, ELEPHANT, GIRAFFE, LION, HEN = 1, 2, 3, 4, 5
NAMES = {CHICK: "chick", ELEPHANT: "elephant", GIRAFFE: "giraffe", LION: "lion", HEN: "hen"}

Steps: TypeAlias = tuple[tuple[int, int], ...]  # (right, forward)

# Every piece is its own mirror image, so its steps are some of these five *directions*.
DIRECTIONS: dict[str, Steps] = {
    "fW": ((0, 1),),
    "sW": ((-1, 0), (1, 0)),
    "bW": ((0, -1),),
    "fF": ((-1, 1), (1, 1)),
    "bF": ((-1, -1), (1, -1)),
}

# What each prefix leaves of W and of F. As in Fairy-Stockfish, a diagonal also counts as sideways.
_STRAIGHT = {"": "fsb", "f": "f", "b": "b", "s": "s", "v": "fb"}
_DIAGONAL = {"": "fb", "f": "f", "b": "b", "s": "fb", "v": "fb"}
_RIDERS = {"R": "rook", "B": "bishop", "Q": "queen"}
_LEAPERS = {
    "N": "knight", "D": "dabbaba", "A": "alfil", "H": "threeleaper", "G": "tripper",
    "C": "camel", "L": "camel", "Z": "zebra", "J": "zebra",
}  # fmt: skip
_TERM = re.compile(r"([a-z]*)([A-Z])(\2|[0-9]*)")
_ADVICE = "steps are W (straight), F (diagonal) or K (both), each perhaps after f, b, s or v"


def read_steps(text: str) -> Steps:
    """The steps of text such as "WfF"."""
    terms = text.strip()
    if not terms or _TERM.sub("", terms):
        raise InvalidInputError(f"{quote(text)} is not Betza's notation; {_ADVICE}")
    chosen = set()
    for prefixes, atom, length in _TERM.findall(terms):
        if problem := _problem(prefixes, atom, length):
            raise InvalidInputError(f"{quote(text)} has {prefixes}{atom}{length}, {problem}")
        for prefix in prefixes or [""]:
            chosen |= {f"{way}W" for way in _STRAIGHT[prefix] if atom != "F"}
            chosen |= {f"{way}F" for way in _DIAGONAL[prefix] if atom != "W"}
    return tuple(step for name, steps in DIRECTIONS.items() if name in chosen for step in steps)


def _problem(prefixes: str, atom: str, length: str) -> str | None:
    if atom in _LEAPERS:
        return f"which is a leaper (the {_LEAPERS[atom]}); a piece steps one square: W, F or K"
    if atom in _RIDERS or (atom in "WFK" and length not in ("", "1")):
        name = f" (the {_RIDERS[atom]})" if atom in _RIDERS else ""
        return f"which is a rider{name}; a piece steps one square: W, F or K"
    if {*prefixes} & {"l", "r"}:
        return "which tells left from right; a piece is its own mirror image"
    if atom not in "WFK" or not {*prefixes} <= {*_STRAIGHT}:
        return f"which is unknown; {_ADVICE}"
    if atom != "W" and "s" in prefixes and len({*prefixes}) > 1:
        return "which programs read in different ways; spell it out, as in fsWfF"
    return None


def directions_of(steps: Steps) -> list[str]:
    return [name for name, each in DIRECTIONS.items() if each[0] in steps]


def write_steps(steps: Steps) -> str:
    """The one spelling of some steps that tables record."""
    names, text = directions_of(steps), ""
    for atom, whole in (("W", "fsb"), ("F", "fb")):
        ways = "".join(name[0] for name in names if name[1] == atom)
        text += {"": "", whole: atom}.get(ways, {"sb": "bs", "fb": "v"}.get(ways, ways) + atom)
    return "K" if text == "WF" else text
