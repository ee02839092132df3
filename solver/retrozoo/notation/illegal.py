"""Why a move cannot be played, in words for the person who tried it."""

from collections.abc import Sequence

from retrozoo.core.board import SIDES
from retrozoo.core.game import Game
from retrozoo.core.scalar import (
    EMPTY,
    HAND,
    TURN,
    State,
    is_promotion,
    kind_of,
    move_of,
    origin_of,
    piece_of,
    side_of,
    target_of,
)
from retrozoo.notation.base import Pattern


def why_illegal(game: Game, state: State, legal: Sequence[int], pattern: Pattern) -> str:
    """The reason why none of the `legal` moves fits a pattern."""
    mover = SIDES[state[TURN]]
    if not legal:
        return "the game is over"
    if pattern.side not in (None, mover):
        return f"it is the {mover} player's turn"
    if pattern.target is None:
        return "that piece can capture nothing"
    if pattern.drops:
        return _why_no_drop(game, state, legal, pattern.kinds[0], pattern.target)
    origins = _origins(game, state, pattern)
    if isinstance(origins, str):
        return origins
    target = pattern.target
    reasons = (_why_no_step(game, state, legal, pattern, origin, target) for origin in origins)
    if len(origins) > 2:
        return f"no {_kind(game, state[origins[0]])} can go to {game.board.name(target)} that way"
    return "; ".join(dict.fromkeys(reasons))


def gives_check(game: Game, state: State, code: int) -> bool:
    after = list(state)
    game.scalar.make_move(after, code)
    return game.scalar.in_check(after)


def _must_answer_check(game: Game, state: State, legal: Sequence[int]) -> bool:
    """Whether the mover is in check, and no move that ignores it is legal."""
    ignoring = (code for code in legal if _exposes_lion(game, state, code))
    return game.scalar.in_check(state) and not any(ignoring)


def _exposes_lion(game: Game, state: State, code: int) -> bool:
    after = list(state)
    game.scalar.make_move(after, code)
    after[TURN] ^= 1
    return game.scalar.in_check(after)


def _kind(game: Game, piece: int) -> str:
    return game.kinds[kind_of(piece)].name


def _why_no_drop(game: Game, state: State, legal: Sequence[int], kind: int, target: int) -> str:
    piece, square = piece_of(kind, state[TURN]), game.board.name(target)
    if not game.has_hands:
        return f"{game.title} has no drops"
    if not state[game.board.squares + piece]:
        return f"the {SIDES[state[TURN]]} player has no {_kind(game, piece)} in hand"
    if state[target] != EMPTY:
        return f"{square} is not empty"
    drop = move_of(HAND, target, piece, EMPTY, 0)
    if _must_answer_check(game, state, legal) and _exposes_lion(game, state, drop):
        return "it would leave the lion in check"
    if game.obstacle and (obstacle := game.obstacle(state, drop)):
        return obstacle
    return f"the rules do not let a {_kind(game, piece)} be dropped on {square}"


def _origins(game: Game, state: State, pattern: Pattern) -> list[int] | str:
    """The squares of the mover's pieces that the pattern could mean, or why there are none."""
    board, turn = game.board, state[TURN]
    wanted = game.kinds[pattern.kinds[0]].name if pattern.kinds else ""
    if pattern.file is not None and pattern.rank is not None:
        origin = pattern.rank * board.files + pattern.file
        piece, square = state[origin], board.name(origin)
        if piece == EMPTY:
            return f"there is no piece on {square}"
        if side_of(piece) != turn:
            return f"the {_kind(game, piece)} on {square} is the {SIDES[1 - turn]} player's"
        if pattern.kinds and kind_of(piece) not in pattern.kinds:
            return f"the piece on {square} is the {_kind(game, piece)}, not the {wanted}"
        return [origin]
    where = "on the board" if pattern.file is None and pattern.rank is None else "there"
    return [
        square
        for square in range(board.squares)
        if state[square] in [piece_of(kind, turn) for kind in pattern.kinds]
        and pattern.file in (None, square % board.files)
        and pattern.rank in (None, square // board.files)
    ] or f"the {SIDES[turn]} player has no {wanted} {where}"


def _why_no_step(
    game: Game, state: State, legal: Sequence[int], pattern: Pattern, origin: int, target: int
) -> str:
    """Why one piece cannot make the move, by the reason that is nearest to what was meant.

    The step itself may be legal, and only described wrongly. If not, the game's own rules have
    their say before check does, and the last resort is to list where the piece can go.
    """
    name, piece, victim = game.board.name, state[origin], state[target]
    subject = f"the {_kind(game, piece)} on {name(origin)}"
    moves = [code for code in legal if origin_of(code) == origin]
    if arriving := [code for code in moves if target_of(code) == target]:
        if pattern.captures and victim == EMPTY:
            return f"there is nothing to capture on {name(target)}"
        if pattern.bearing:
            return f"{subject} does not come from that side"
        must = "must" if is_promotion(arriving[0]) else "cannot"
        return f"{subject} {must} promote on {name(target)}"
    if victim != EMPTY and side_of(victim) == side_of(piece) and target != origin:
        return f"{subject} cannot capture its own {_kind(game, victim)} on {name(target)}"
    step = move_of(origin, target, piece, victim, 0)
    if game.obstacle and (obstacle := game.obstacle(state, step)):
        return obstacle
    if _is_step(game, piece, origin, target) and _exposes_lion(game, state, step):
        return "it would leave the lion in check"
    choice = ", ".join(sorted({name(target_of(code)) for code in moves}))
    if game.kinds[kind_of(piece)].steps and _must_answer_check(game, state, legal):
        return f"the lion is in check, and {subject} cannot go to {name(target)}"
    if not choice:
        return f"{subject} has no move"
    return f"{subject} cannot go to {name(target)}, only to {choice}"


def _is_step(game: Game, piece: int, origin: int, target: int) -> bool:
    (rank, file), (to_rank, to_file) = (divmod(s, game.board.files) for s in (origin, target))
    forward = (to_rank - rank) * (1 - 2 * side_of(piece))
    return (to_file - file, forward) in game.kinds[kind_of(piece)].steps
