"""The rules in a few lines, for someone in the middle of a game."""

from retrozoo.core.scalar import State
from retrozoo.games.shogi.rules import VARIANT
from retrozoo.games.shogi.variants import (
    BOAR,
    CAT,
    CHICK,
    DOG,
    ELEPHANT,
    GIRAFFE,
    LION,
    RABBIT,
    VARIANTS,
)

_GAITS = {
    LION: "The lion (K) steps any way.",
    DOG: "The dog (G) steps any way but diagonally back.",
    CAT: "The cat (S) steps forward or diagonally; promoted, it moves as a dog.",
    CHICK: "The chick (P) steps forward; promoted to a hen, it moves as a dog.",
    RABBIT: "The rabbit (N) jumps two forward and one across; promoted, it moves as a dog.",
    BOAR: "The boar (L) slides forward; promoted, it moves as a dog.",
    ELEPHANT: "The elephant (B) slides diagonally; promoted, it also steps straight.",
    GIRAFFE: "The giraffe (R) slides straight; promoted, it also steps diagonally.",
}


def primer(state: State) -> list[str]:
    variant = VARIANTS[state[VARIANT]]
    return [
        *(gait for kind, gait in _GAITS.items() if kind in variant.pieces),
        f"To promote, add + to a move into, within or out of the last {variant.zone} ranks.",
        "What you capture is yours to drop on an empty square (P@c3) from which it could move. "
        "A chick may not join another of yours on a file, or mate as it is dropped.",
        "Win by checkmate.",
    ]
