"""The scalar rules of Dōbutsu shōgi and its variants. `core.scalar` explains states and moves.

A state carries its variant in piece slots that no hand uses: the number of its board, and each
piece's directions. So one compilation serves every variant. The slots are counted from the end of
the state, where they lie alike on all boards, and none holds more than a byte.

The kinds of piece, and their steps in Betza's notation.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.types import (
    EMPTY,
    FIRST,
    HAND,
    LOST,
    ONGOING,
    RULE_FLAGS,
    SECOND,
    TIED,
    TURN,
    WON,
    Moves,
    MutableState,
    State,
    captured_piece,
    is_promotion,
    kind_of,
    move_of,
    moved_piece,
    origin_of,
    piece_of,
    side_of,
    state_size,
    target_of,
)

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


NO_FAR_DROP, SAFE_TRY, NO_DROPS, NO_TRY, NO_PROMOTION = 1, 2, 4, 8, 16

FILES, RANKS, MAX_SQUARES = range(3, 6), range(3, 8), 21
BOARDS = [(files, ranks) for files in FILES for ranks in RANKS if files * ranks <= MAX_SQUARES]

HANDS = -state_size(0)  # state[HANDS + piece] is the number in hand
LIONS = HANDS + 6  # state[LIONS + piece_of(0, side)] is the square of that side's lion, or TAKEN
BOARD = HANDS + 7  # its number in BOARDS
STEPS = HANDS + 8  # state[STEPS + piece] has a bit for each direction, as the first player sees it
TAKEN = MAX_SQUARES

_AROUND = [(step, 1 << bit) for bit, steps in enumerate(DIRECTIONS.values()) for step in steps]
_WAYS = tuple(way for _, way in _AROUND)


class Dobutsu(NamedTuple):
    """Selects these rules in a kernel that serves several games."""

    boards: int = len(BOARDS)


TAG = Dobutsu()


def _neighbours() -> tuple[np.ndarray, np.ndarray]:
    """REACH and _SOURCES, for all boards at once. A step off the board stays where it was."""
    reach = np.zeros((len(BOARDS), 1 << len(DIRECTIONS), TAKEN + 1), np.int32)
    sources = np.zeros((len(BOARDS), TAKEN + 1, len(_AROUND)), np.uint8)
    files, ranks = np.array(BOARDS).T[:, :, None]
    squares, directions = np.arange(TAKEN + 1), np.arange(reach.shape[1])[:, None]

    def stepped(right: int, forward: int) -> np.ndarray:
        file, rank = squares % files + right, squares // files + forward
        inside = (file >= 0) & (file < files) & (rank >= 0) & (rank < ranks)
        return np.where(inside & (squares < files * ranks), rank * files + file, squares)

    for number, ((right, forward), way) in enumerate(_AROUND):
        targets = 1 << stepped(right, forward) & ~(1 << squares)
        reach |= np.where(directions & way, targets[:, None], 0).astype(np.int32)
        sources[:, :, number] = stepped(-right, -forward)
    return reach, sources


# REACH[board, directions, square] has a bit for each square that a piece could step to.
# _SOURCES[board, square, n] is whence the nth step of _AROUND leads there, or else that square.
REACH, _SOURCES = _neighbours()

# _FAR[board, side] has a bit for each square of the rank farthest from a player.
_FAR = np.array([[(1 << f) - 1 << f * (r - 1), (1 << f) - 1] for f, r in BOARDS])


def empty_state(files: int, ranks: int, steps: Sequence[Steps]) -> list[int]:
    """The state of an empty board, whose pieces will step as `steps[kind]` says."""
    state = [EMPTY] * state_size(files * ranks)
    state[BOARD] = BOARDS.index((files, ranks))
    for side, sign in ((FIRST, 1), (SECOND, -1)):
        for kind in range(CHICK, HEN + 1):
            ways = {way for (right, up), way in _AROUND if (right, sign * up) in steps[kind]}
            state[STEPS + piece_of(kind, side)] = sum(ways)
    return state


def squares_of(state: State) -> int:
    return len(state) + HANDS


def is_far(state: State, square: int, side: int) -> bool:
    """Whether a square is on the rank farthest from a player."""
    return int(_FAR[state[BOARD], side]) >> square & 1 == 1


def lion_square(state: State, side: int) -> int:
    return int(state[LIONS + piece_of(0, side)])


def attacks_lion(state: State, side: int) -> bool:
    """Whether a player's pieces attack the other's lion.

    It looks from the lion at its eight neighbours. An empty square has no steps, and one off the
    board is the lion's own, so neither needs a test.
    """
    lion, attacks = lion_square(state, 1 - side), 0
    if lion == TAKEN:
        return False
    for number in range(len(_WAYS)):
        piece = state[_SOURCES[state[BOARD], lion, number]]
        attacks |= (state[STEPS + piece] & _WAYS[number]) * (side_of(piece) == side)
    return attacks != 0


def has_arrived(state: State, side: int) -> bool:
    """Whether a player's lion stands on the far rank, under rules in which that counts."""
    return is_far(state, lion_square(state, side), side) and not state[RULE_FLAGS] & NO_TRY


def _has_arrived_safely(state: State, side: int) -> bool:
    return has_arrived(state, side) and not attacks_lion(state, 1 - side)


def game_result(state: State) -> int:
    """How the lions stand: taken, or arrived on the far rank.

    A lion that arrives where nothing attacks it has won at once. One that arrives under attack
    leaves the opponent a move. If it is still there afterwards it has won by Tanaka's rule, but by
    safe-try only once the attack is lifted. One move can lift it and bring the other lion safely
    to its own far rank, and that is a draw.
    """
    side = state[TURN]
    if lion_square(state, side) == TAKEN:
        return LOST
    if lion_square(state, 1 - side) == TAKEN:
        return WON
    if has_arrived(state, side):
        if not state[RULE_FLAGS] & SAFE_TRY:
            return WON
        if not in_check(state):
            return TIED if _has_arrived_safely(state, 1 - side) else WON
    return LOST if _has_arrived_safely(state, 1 - side) else ONGOING


def termination(state: State) -> str:
    if TAKEN in (lion_square(state, FIRST), lion_square(state, SECOND)):
        return "a lion has been captured"
    if game_result(state) == TIED:
        return "both lions are safe on the far rank"
    return "a lion has reached the far rank" if game_result(state) else "the other has no move"


def in_check(state: State) -> bool:
    return attacks_lion(state, 1 - state[TURN])


def generate_moves(state: State, moves: Moves) -> int:
    side, board, count = state[TURN], state[BOARD], 0
    own = empty = 0
    for square in range(squares_of(state)):
        empty |= (state[square] == EMPTY) << square
        own |= (side_of(state[square]) == side) << square
    own &= ~empty
    far = int(_FAR[board, side])
    promoting = 0 if state[RULE_FLAGS] & NO_PROMOTION else far
    origins = own
    while origins:
        origin = lowest_square(origins)
        origins &= origins - 1
        piece = state[origin]
        targets = int(REACH[board, state[STEPS + piece], origin]) & ~own
        while targets:
            target = lowest_square(targets)
            targets &= targets - 1
            promotes = (kind_of(piece) == CHICK) & promoting >> target
            moves[count] = move_of(origin, target, piece, state[target], promotes)
            count += 1
    for kind in range(CHICK, GIRAFFE + 1):
        piece = piece_of(kind, side)
        if state[HANDS + piece]:
            targets = empty & ~far if kind == CHICK and state[RULE_FLAGS] & NO_FAR_DROP else empty
            while targets:
                moves[count] = move_of(HAND, lowest_square(targets), piece, EMPTY, 0)
                targets &= targets - 1
                count += 1
    return count


def make_move(state: MutableState, move: int) -> None:
    piece, captured = moved_piece(move), captured_piece(move)
    if origin_of(move) == HAND:
        state[HANDS + piece] -= 1
    else:
        state[origin_of(move)] = EMPTY
    state[target_of(move)] = piece + (HEN - CHICK) * is_promotion(move)
    _follow_lion(state, piece, target_of(move))
    if captured:
        state[HANDS + _as_held(captured)] += not state[RULE_FLAGS] & NO_DROPS
        _follow_lion(state, captured, TAKEN)
    state[TURN] ^= 1


def unmake_move(state: MutableState, move: int) -> None:
    piece, captured = moved_piece(move), captured_piece(move)
    state[TURN] ^= 1
    if captured:
        state[HANDS + _as_held(captured)] -= not state[RULE_FLAGS] & NO_DROPS
        _follow_lion(state, captured, target_of(move))
    _follow_lion(state, piece, origin_of(move))
    state[target_of(move)] = captured
    if origin_of(move) == HAND:
        state[HANDS + piece] += 1
    else:
        state[origin_of(move)] = piece


def _follow_lion(state: MutableState, piece: int, square: int) -> None:
    """Note where a piece has gone if it is a lion. A branch would be mispredicted."""
    slot = LIONS + piece_of(0, side_of(piece))
    state[slot] += (square - state[slot]) * (kind_of(piece) == LION)


def _as_held(captured: int) -> int:
    """What a captured piece becomes in its captor's hand."""
    kind = kind_of(captured)
    return piece_of(CHICK if kind == HEN else kind, 1 - side_of(captured))


# The top five bits of this number's product with a power of two tell which power it was.
_DE_BRUIJN = 0x077CB531
_POWERS = np.argsort(_DE_BRUIJN << np.arange(32) >> 27 & 31).astype(np.uint8)


def lowest_square(squares: int) -> int:
    """The lowest member of a set of squares that is not empty."""
    return int(_POWERS[(squares & -squares) * _DE_BRUIJN >> 27 & 31])
