"""The scalar rules of shogi, on either board of `variants`. `core.types` describes states.

The slots after the board are indexed from the end of the state, so they are the same on every
board. Slots that no piece uses hold the variant's number and the lions' squares.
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
    CHICK,
    DIRECTION_TO,
    DIRECTIONS,
    DOG,
    FILES,
    IN_ZONE,
    LINES,
    LION,
    LOWEST_DIRECTION,
    MOVING,
    NEIGHBOUR,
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
    """The tag that selects these rules in a generic kernel; see `games.dispatch`."""

    hands: int = HANDS


TAG = Shogi()


def game_result(state: State) -> int:
    """Always ONGOING: a game of shogi ends only when a player has no move."""
    return ONGOING


def termination(state: State) -> str:
    return "checkmate" if in_check(state) else "the other has no move"


def in_check(state: State) -> bool:
    return is_attacked(state, state[LIONS[state[TURN]]], NOWHERE)


def is_attacked(state: State, square: int, vacated: int) -> bool:
    """Whether the opponent attacks a square, treating the square `vacated` as empty."""
    for direction in range(_DIRECTIONS):
        if _attacker(state, square, direction, vacated) != NOWHERE:
            return True
    return False


def _attacker(state: State, square: int, direction: int, vacated: int) -> int:
    """Return the square of the enemy that attacks `square` from one direction, or NOWHERE."""
    variant = state[VARIANT]
    nearest = at = int(NEIGHBOUR[variant, square, direction])
    while direction < LINES and at != NOWHERE and (state[at] == EMPTY or at == vacated):
        at = int(NEIGHBOUR[variant, at, direction])
    if at == NOWHERE or side_of(state[at]) == state[TURN]:
        return NOWHERE
    directions = MOVING[state[at]] if at == nearest else SLIDING[state[at]]
    return at if directions >> (direction ^ 1) & 1 else NOWHERE


def _checker(state: State) -> int:
    """Return the square of the piece that gives check, or NOWHERE, or _DOUBLE_CHECK."""
    found = NOWHERE
    for direction in range(_DIRECTIONS):
        attacker = _attacker(state, state[LIONS[state[TURN]]], direction, NOWHERE)
        if attacker != NOWHERE:
            found = attacker if found == NOWHERE else _DOUBLE_CHECK
    return found


def _answers_check(state: State, checker: int, target: int) -> bool:
    """Whether a move to `target` captures or blocks the checker. True when not in check."""
    lion, direction_to = state[LIONS[state[TURN]]], DIRECTION_TO[state[VARIANT]]
    return checker == NOWHERE or bool(
        direction_to[lion, target] == direction_to[lion, checker]
        and abs(target - lion) <= abs(checker - lion)
    )


def _legal_directions(state: State, origin: int, checker: int) -> int:
    """Return the bitset of directions in which a piece may move, allowing for a pin.

    A piece is pinned if removing it exposes its lion along that line to an attacker other than the
    current checker. It may then move only along the line, whose two directions are adjacent bits.
    """
    lion, directions = state[LIONS[state[TURN]]], int(MOVING[state[origin]])
    line = int(DIRECTION_TO[state[VARIANT], lion, origin])
    if line == NOWHERE or line >= LINES:
        return directions
    behind = _attacker(state, lion, line, origin)
    pinned = behind != NOWHERE and behind != checker
    return directions & 3 << (line & ~1) if pinned else directions


def can_flee(state: State, direction: int) -> bool:
    """Whether the mover's lion can step in one direction."""
    lion = state[LIONS[state[TURN]]]
    target = int(NEIGHBOUR[state[VARIANT], lion, direction])
    return target != NOWHERE and not _is_own(state, target) and not is_attacked(state, target, lion)


def _is_own(state: State, square: int) -> bool:
    return bool(state[square] != EMPTY and side_of(state[square]) == state[TURN])


def generate_moves(state: MutableState, moves: Moves) -> int:
    """Generate strictly legal moves, without making and unmaking them.

    The lion may step to any square that is not attacked. In double check nothing else may move. A
    pinned piece stays on its line, and in check a move must capture or block the checker.
    """
    checker = _checker(state)
    count = _add_board_moves(state, checker, moves, 0)
    return count if checker == _DOUBLE_CHECK else _add_drops(state, checker, moves, count)


def _add_board_moves(state: State, checker: int, moves: Moves, count: int) -> int:
    """Append the moves of pieces on the board at `moves[count]`, and return the new count."""
    variant, side = state[VARIANT], state[TURN]
    lion = state[LIONS[side]]
    for direction in range(LINES):
        if can_flee(state, direction):
            target = int(NEIGHBOUR[variant, lion, direction])
            moves[count] = move_of(lion, target, state[lion], state[target], 0)
            count += 1
    for origin in range(0 if checker == _DOUBLE_CHECK else SQUARES[variant]):
        if origin == lion or not _is_own(state, origin):
            continue
        piece, directions = state[origin], _legal_directions(state, origin, checker)
        while directions:
            direction = int(LOWEST_DIRECTION[directions])
            directions &= directions - 1
            target = int(NEIGHBOUR[variant, origin, direction])
            while target != NOWHERE and not _is_own(state, target):
                if _answers_check(state, checker, target):
                    count = _add_board_move(state, origin, target, moves, count)
                if state[target] != EMPTY or not SLIDING[piece] >> direction & 1:
                    break
                target = int(NEIGHBOUR[variant, target, direction])
    return count


def _add_board_move(state: State, origin: int, target: int, moves: Moves, count: int) -> int:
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
    """Return a bitset of the files on which a player has an unpromoted chick."""
    files, found = int(FILES[state[VARIANT]]), 0
    for square in range(SQUARES[state[VARIANT]]):
        if state[square] == piece_of(CHICK, side):
            found |= 1 << square % files
    return found


def _mating_drop(state: MutableState, moves: Moves, count: int) -> int:
    """Return the square where a dropped chick would mate, or NOWHERE. Clobbers `moves[count:]`."""
    chick = piece_of(CHICK, state[TURN])
    backwards = int(LOWEST_DIRECTION[MOVING[chick]]) ^ 1
    target = int(NEIGHBOUR[state[VARIANT], state[LIONS[1 - state[TURN]]], backwards])
    if target == NOWHERE or state[target] != EMPTY:
        return NOWHERE
    drop = move_of(HAND, target, chick, EMPTY, 0)
    make_move(state, drop)
    mates = _add_board_moves(state, target, moves, count) == count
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
    """Return the piece that a capture adds to the captor's hand."""
    return piece_of(kind_of(captured) % PROMOTED, 1 - side_of(captured))
