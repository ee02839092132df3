"""Which of shogi's rules forbids a drop, for a player who is learning them."""

from retrozoo.core.game import MATING_DROP
from retrozoo.core.scalar import HAND, TURN, State, kind_of, moved_piece, origin_of, target_of
from retrozoo.games.shogi.geometry import FILES, STRANDED
from retrozoo.games.shogi.rules import VARIANT, chick_files
from retrozoo.games.shogi.variants import CHICK


def obstacle(state: State, move: int) -> str | None:
    """Why the mover cannot drop a held piece on an empty square, with the lion left safe."""
    piece, target, variant = moved_piece(move), target_of(move), state[VARIANT]
    if origin_of(move) != HAND:
        return None
    if STRANDED[variant, target, piece]:
        return "it could never move from there"
    if kind_of(piece) != CHICK:
        return None
    if chick_files(state, state[TURN]) >> target % int(FILES[variant]) & 1:
        return "a player may not have two chicks on one file"
    return MATING_DROP
