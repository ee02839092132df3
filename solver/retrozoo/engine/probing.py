"""Reading the tables from inside the search. `endings` puts them in memory."""

from typing import Any, NamedTuple

from numba import types
from numba.extending import intrinsic

from retrozoo.core import value_code
from retrozoo.core.scalar import PIECE_SLOTS, TURN, side_of
from retrozoo.core.value_code import NO_POSITION, plies_of, sign_of
from retrozoo.engine.scores import MATE, NOT_LOADED, UNKNOWN
from retrozoo.engine.workspace import ABSENT, UNSEEN, Workspace
from retrozoo.games.compiled import ending_index, ending_number, lift, put_back, verdict
from retrozoo.retrograde.jit import allow_in_kernels, inline

allow_in_kernels(value_code)

_LIKELY_WIN = 3000
_LONG_LOSS, _NO_LOSS = 40, 50  # plies of resistance; a draw counts as a very long loss


@inline
def table_score(game: NamedTuple, space: Workspace, ply: int) -> int:
    """The score from a table, or UNKNOWN, or NOT_LOADED if Python has to look for it first."""
    number, directory = ending_number(game, space.state), space.directory
    row = directory.rows[number]
    if number == 0 or row == ABSENT:
        return UNKNOWN
    code = NO_POSITION
    if row != UNSEEN:
        index = ending_index(game, directory.guides[row], space.state)
        code = _byte_at(directory.addresses[row] + index)
    if code == NO_POSITION:
        for slot in range(space.state.size):
            space.wanted[slot] = space.state[slot]
        return NOT_LOADED
    return int(sign_of(code) * (MATE - ply - plies_of(code)))


@inline
def informed_guess(game: NamedTuple, space: Workspace, guess: int) -> int:
    """A better guess from the tables of the position without each of its pieces, or NOT_LOADED.

    A player who would win even without some piece nearly always wins with it, which settles most
    positions that have one piece too many. In the rest, the better placed is the player who would
    hold out longer without a piece.
    """
    state = space.state
    total = mine = theirs = 0
    for piece in range(PIECE_SLOTS):
        square = lift(game, state, piece)
        if square < 0:
            continue
        score = verdict(game, state) * MATE or table_score(game, space, 0)
        put_back(game, state, piece, square)
        if score >= UNKNOWN:
            return score if score == NOT_LOADED else guess
        owner, plies = 1 if side_of(piece) == state[TURN] else -1, MATE - abs(score)
        if owner * score > 0:
            return owner * (_LIKELY_WIN - plies)
        resistance = min(plies, _LONG_LOSS) if score else _NO_LOSS
        total += owner * (resistance - _NO_LOSS)
        mine, theirs = max(mine, owner * resistance), max(theirs, -owner * resistance)
    return 3 * total + 4 * (mine - theirs) + (guess >> 4)


def _load_byte(_: Any, address: Any) -> Any:
    """A kernel can take no list of arrays, so it reaches the tables by address."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))
        return context.cast(builder, builder.load(pointer), types.uint8, types.int64)

    return types.int64(types.int64), emit


_byte_at = intrinsic(_load_byte)
