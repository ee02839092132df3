"""The scalar rules of shogi, on any board of `variants`. `retrozoo.core.scalar` explains states.

The slots after the board are counted from the end, so they are the same on every board. Those
that no piece needs hold the variant's number and the lions' squares.
"""

from typing import NamedTuple

from retrozoo.core.types import (
    EMPTY,
    HAND,
    ONGOING,
    TURN,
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
from retrozoo.games.shogi.variants import (
    BEARING,
    CHICK,
    DIRECTIONS,
    DOG,
    FILES,
    FIRST_DIRECTION,
    IN_ZONE,
    LINES,
    LION,
    MOVING,
    NEXT,
    NOWHERE,
    PROMOTED,
    SLIDING,
    SQUARES,
    STRANDED,
)

HANDS = -state_size(0)  # state[HANDS + piece] is the number in hand
VARIANT = HANDS
LIONS = (HANDS + piece_of(15, 0), HANDS + piece_of(15, 1))  # by side

_DIRECTIONS = len(DIRECTIONS)
_DOUBLE_CHECK = -2


class Shogi(NamedTuple):
    """Selects these rules in a kernel that serves several games."""

    hands: int = HANDS


TAG = Shogi()


def game_result(state: State) -> int:
    """Only having no move ends the game."""
    return ONGOING


def termination(state: State) -> str:
    return "checkmate" if in_check(state) else "the other has no move"


def in_check(state: State) -> bool:
    return is_attacked(state, state[LIONS[state[TURN]]], NOWHERE)


def is_attacked(state: State, square: int, vacated: int) -> bool:
    """Whether the mover's opponent could capture on a square, once another has been vacated."""
    for direction in range(_DIRECTIONS):
        if _attacker(state, square, direction, vacated) != NOWHERE:
            return True
    return False


def _attacker(state: State, square: int, direction: int, vacated: int) -> int:
    """The square of the mover's enemy that attacks a square from one direction, or NOWHERE."""
    variant = state[VARIANT]
    nearest = at = int(NEXT[variant, square, direction])
    while direction < LINES and at != NOWHERE and (state[at] == EMPTY or at == vacated):
        at = int(NEXT[variant, at, direction])
    if at == NOWHERE or side_of(state[at]) == state[TURN]:
        return NOWHERE
    ways = MOVING[state[at]] if at == nearest else SLIDING[state[at]]
    return at if ways >> (direction ^ 1) & 1 else NOWHERE


def _checker(state: State) -> int:
    """The square of the piece that gives check, or NOWHERE, or _DOUBLE_CHECK."""
    found = NOWHERE
    for direction in range(_DIRECTIONS):
        attacker = _attacker(state, state[LIONS[state[TURN]]], direction, NOWHERE)
        if attacker != NOWHERE:
            found = attacker if found == NOWHERE else _DOUBLE_CHECK
    return found


def _answers_check(state: State, checker: int, target: int) -> bool:
    """Whether a piece that arrives on a square captures the one checker, or blocks it."""
    lion, bearing = state[LIONS[state[TURN]]], BEARING[state[VARIANT]]
    return checker == NOWHERE or bool(
        bearing[lion, target] == bearing[lion, checker]
        and abs(target - lion) <= abs(checker - lion)
    )


def _free_directions(state: State, origin: int, checker: int) -> int:
    """The directions in which a piece may go: only along the line, if it shields its lion.

    It does so if the lion would be attacked along that line with the piece gone, by another than
    the piece that already gives check. A line's two directions are neighbouring bits.
    """
    lion, ways = state[LIONS[state[TURN]]], int(MOVING[state[origin]])
    line = int(BEARING[state[VARIANT], lion, origin])
    if line == NOWHERE or line >= LINES:
        return ways
    behind = _attacker(state, lion, line, origin)
    pinned = behind != NOWHERE and behind != checker
    return ways & 3 << (line & ~1) if pinned else ways


def can_flee(state: State, direction: int) -> bool:
    """Whether the mover's lion can step in one direction."""
    lion = state[LIONS[state[TURN]]]
    target = int(NEXT[state[VARIANT], lion, direction])
    return target != NOWHERE and not _is_own(state, target) and not is_attacked(state, target, lion)


def _is_own(state: State, square: int) -> bool:
    return bool(state[square] != EMPTY and side_of(state[square]) == state[TURN])


def generate_moves(state: MutableState, moves: Moves) -> int:
    """Only legal moves are made, so none has to be tried and taken back.

    The lion may step to any square that is not attacked. In double check nothing else may move.
    Any other piece keeps to its line if it is pinned, and in check must take or block the checker.
    """
    checker = _checker(state)
    count = _add_steps(state, checker, moves, 0)
    return count if checker == _DOUBLE_CHECK else _add_drops(state, checker, moves, count)


def _add_steps(state: State, checker: int, moves: Moves, count: int) -> int:
    """List the moves on the board from `moves[count]` on, and return the new count."""
    variant, side = state[VARIANT], state[TURN]
    lion = state[LIONS[side]]
    for direction in range(LINES):
        if can_flee(state, direction):
            target = int(NEXT[variant, lion, direction])
            moves[count] = move_of(lion, target, state[lion], state[target], 0)
            count += 1
    for origin in range(0 if checker == _DOUBLE_CHECK else SQUARES[variant]):
        if origin == lion or not _is_own(state, origin):
            continue
        piece, ways = state[origin], _free_directions(state, origin, checker)
        while ways:
            direction = int(FIRST_DIRECTION[ways])
            ways &= ways - 1
            target = int(NEXT[variant, origin, direction])
            while target != NOWHERE and not _is_own(state, target):
                if _answers_check(state, checker, target):
                    count = _add_step(state, origin, target, moves, count)
                if state[target] != EMPTY or not SLIDING[piece] >> direction & 1:
                    break
                target = int(NEXT[variant, target, direction])
    return count


def _add_step(state: State, origin: int, target: int, moves: Moves, count: int) -> int:
    variant, side, piece = state[VARIANT], state[TURN], state[origin]
    if kind_of(piece) < DOG and (IN_ZONE[variant, origin, side] or IN_ZONE[variant, target, side]):
        moves[count] = move_of(origin, target, piece, state[target], 1)
        count += 1
    if not STRANDED[variant, target, piece]:
        moves[count] = move_of(origin, target, piece, state[target], 0)
        count += 1
    return count


def _add_drops(state: MutableState, checker: int, moves: Moves, count: int) -> int:
    variant, side = state[VARIANT], state[TURN]
    files, chick = int(FILES[variant]), piece_of(CHICK, side)
    barred_files, mating = 0, NOWHERE
    if state[HANDS + chick]:
        barred_files, mating = chick_files(state, side), _mating_drop(state, moves, count)
    for piece in range(chick, piece_of(DOG, side) + 1):
        for target in range(SQUARES[variant] if state[HANDS + piece] else 0):
            if state[target] != EMPTY or STRANDED[variant, target, piece]:
                continue
            if piece == chick and (barred_files >> target % files & 1 or target == mating):
                continue
            if _answers_check(state, checker, target):
                moves[count] = move_of(HAND, target, piece, EMPTY, 0)
                count += 1
    return count


def chick_files(state: State, side: int) -> int:
    """A bit for each file with one of a player's chicks on it."""
    files, found = int(FILES[state[VARIANT]]), 0
    for square in range(SQUARES[state[VARIANT]]):
        if state[square] == piece_of(CHICK, side):
            found |= 1 << square % files
    return found


def _mating_drop(state: MutableState, moves: Moves, count: int) -> int:
    """The square where a dropped chick would mate, or NOWHERE. It overwrites `moves[count:]`."""
    chick = piece_of(CHICK, state[TURN])
    backwards = int(FIRST_DIRECTION[MOVING[chick]]) ^ 1
    target = int(NEXT[state[VARIANT], state[LIONS[1 - state[TURN]]], backwards])
    if target == NOWHERE or state[target] != EMPTY:
        return NOWHERE
    drop = move_of(HAND, target, chick, EMPTY, 0)
    make_move(state, drop)
    mates = _add_steps(state, target, moves, count) == count
    unmake_move(state, drop)
    return target if mates else NOWHERE


def make_move(state: MutableState, move: int) -> None:
    piece = moved_piece(move)
    if origin_of(move) == HAND:
        state[HANDS + piece] -= 1
    else:
        state[origin_of(move)] = EMPTY
    state[target_of(move)] = piece + PROMOTED * is_promotion(move)
    if captured_piece(move):
        state[HANDS + _as_held(captured_piece(move))] += 1
    if kind_of(piece) == LION:
        state[LIONS[side_of(piece)]] = target_of(move)
    state[TURN] ^= 1


def unmake_move(state: MutableState, move: int) -> None:
    piece = moved_piece(move)
    state[TURN] ^= 1
    if kind_of(piece) == LION:
        state[LIONS[side_of(piece)]] = origin_of(move)
    if captured_piece(move):
        state[HANDS + _as_held(captured_piece(move))] -= 1
    state[target_of(move)] = captured_piece(move)
    if origin_of(move) == HAND:
        state[HANDS + piece] += 1
    else:
        state[origin_of(move)] = piece


def _as_held(captured: int) -> int:
    """What a captured piece becomes in its captor's hand."""
    return piece_of(kind_of(captured) % PROMOTED, 1 - side_of(captured))
