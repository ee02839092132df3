"""The rules in a few lines, for someone in the middle of a game."""

from retrozoo.core.scalar import SWITCHES, State
from retrozoo.games.dobutsu.pieces import CHICK, ELEPHANT, GIRAFFE, HEN, LION, NAMES
from retrozoo.games.dobutsu.rules import (
    NO_DROPS,
    NO_FAR_DROP,
    NO_PROMOTION,
    NO_TRY,
    SAFE_TRY,
    STEPS,
)

# By the bits of a piece's directions.
_WAYS = ("forward", "sideways", "back", "diagonally forward", "diagonally back")
_SETS = {31: "any way", 7: "straight", 24: "diagonally", 15: "any way but diagonally back"}


def primer(state: State) -> list[str]:
    switches = state[SWITCHES]
    *steps, last = (
        f"the {NAMES[kind]} {_in_words(state[STEPS + kind])}"
        for kind in (LION, GIRAFFE, ELEPHANT, CHICK, HEN)
    )
    ban = ", but no chick on the far rank" if switches & NO_FAR_DROP else ""
    lines = [
        f"Every piece steps one square: {', '.join(steps)}, and {last}.",
        "A chick that steps onto the far rank "
        + ("stays a chick." if switches & NO_PROMOTION else "becomes a hen."),
        "What you capture leaves the game."
        if switches & NO_DROPS
        else f"What you capture is yours to drop on an empty square (C@b2){ban}.",
        "Win by capturing the lion, or by leaving your opponent no move."
        if switches & NO_TRY
        else "Win by capturing the lion, or by bringing your own safely to the far rank.",
    ]
    if switches & SAFE_TRY:
        lines.append("A lion on the far rank wins only once it is not attacked.")
    return lines


def _in_words(directions: int) -> str:
    ways = (way for bit, way in enumerate(_WAYS) if directions >> bit & 1)
    return _SETS.get(directions) or " or ".join(ways)
