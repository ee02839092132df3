"""The rules in a few lines, for someone in the middle of a game."""

from retrozoo.core.scalar import SWITCHES, State
from retrozoo.games.dobutsu.rules import NO_FAR_DROP, SAFE_TRY


def primer(state: State) -> list[str]:
    ban = ", but no chick on the far rank" if state[SWITCHES] & NO_FAR_DROP else ""
    return [
        "Every piece steps one square: the lion any way, the giraffe straight, the elephant "
        "diagonally, the chick forward, and the hen any way but diagonally back.",
        "A chick that steps onto the far rank becomes a hen.",
        f"What you capture is yours to drop on an empty square (C@b2){ban}.",
        "Win by capturing the lion, or by bringing your own safely to the far rank.",
        *["A lion on the far rank wins only once it is not attacked."]
        * bool(state[SWITCHES] & SAFE_TRY),
    ]
