"""From a move's text, in any notation, to the legal move that it means."""

from collections.abc import Mapping, Sequence

from retrozoo.core.board import SIDES
from retrozoo.core.errors import (
    AmbiguousMoveError,
    IllegalMoveError,
    InvalidMoveError,
    MatingDropError,
    quote,
)
from retrozoo.core.game import MATING_DROP, Game, Turn
from retrozoo.core.move import name_move
from retrozoo.core.scalar import (
    HAND,
    TURN,
    State,
    captured_piece,
    is_promotion,
    kind_of,
    moved_piece,
    origin_of,
    target_of,
)
from retrozoo.core.text_files import normalized
from retrozoo.notation.base import MoveNotation, Pattern
from retrozoo.notation.illegal import gives_check, why_illegal
from retrozoo.notation.japanese import with_bearing

_LONGEST_MOVE = 40
_ALGEBRAIC = {"fen", "san", "lan"}  # they name the squares alike, and people mix them
_LOOKALIKES = str.maketrans("×→’", "x-'")


def read_move(
    game: Game, notations: Mapping[str, MoveNotation], turn: Turn, text: str
) -> tuple[int, list[str]]:
    """The legal move that a text means, and the notations in which it does.

    Text that has the form of the position's notation is read there alone. Failing that, it is read
    in the familiar notations whose form it has, so that a slip is not taken for another's move.
    """
    state, legal, fen, notation, familiar, last_target = turn
    patterns = _patterns(game, notations, text)
    known = {*familiar} | (_ALGEBRAIC if _ALGEBRAIC & {*familiar} else set())
    chosen = {notation} & patterns.keys() or known & patterns.keys() or patterns.keys()
    patterns = {name: pattern for name, pattern in patterns.items() if name in chosen}
    readings: dict[int, list[str]] = {}
    for name, pattern in patterns.items():
        if pattern.target is None:
            patterns[name] = pattern = pattern._replace(target=last_target)
        for code in _meant(game, state, legal, pattern):
            readings.setdefault(code, []).append(name)
    if len(readings) > 1:
        differ = len({names[0] for names in readings.values()}) > 1
        both = (name_move(game, c) + f" (as {n[0]})" * differ for c, n in readings.items())
        raise AmbiguousMoveError(
            f"{quote(text)} could be {' or '.join(both)} in {fen}; write the one that you mean"
        )
    if not readings:
        reasons = dict[str, str]()
        for name, pattern in patterns.items():
            reasons.setdefault(why_illegal(game, state, legal, pattern), name)
        why = "; ".join(f"as {name}, " * (len(reasons) > 1) + r for r, name in reasons.items())
        error = MatingDropError if MATING_DROP in reasons else IllegalMoveError
        raise error(f"{quote(text)} is not legal in {fen}: {why}")
    return readings.popitem()


def _patterns(game: Game, notations: Mapping[str, MoveNotation], text: str) -> dict[str, Pattern]:
    """What the text says in each notation whose form it has."""
    bare = normalized(text).translate(_LOOKALIKES).strip().rstrip("!?#")
    spellings = [bare, bare.lower()] if bare.isupper() else [bare]  # B2B3 has no case to go by
    patterns, problem = {}, ""
    for name, notation in notations.items() if len(bare) <= _LONGEST_MOVE else ():
        for spelling in spellings:
            try:
                if name not in patterns and (pattern := notation.read_move(game, spelling)):
                    patterns[name] = pattern
            except InvalidMoveError as error:
                problem = problem or str(error)
    if not patterns:
        letter = game.kinds[min(game.kinds)].letter
        advice = "write two squares, such as b2b3" + f", or a drop: {letter}@b2" * game.has_hands
        raise InvalidMoveError(f"{quote(text)} {problem or f'is no move; {advice}'}")
    return patterns


def _meant(game: Game, state: State, legal: Sequence[int], pattern: Pattern) -> list[int]:
    """The moves that fit, less those that a writer would have had to spell out.

    A text that fits both a step and a drop means the step. One that fits a step with and without
    promotion means it without. What is left may still be several moves, from different squares.
    """
    if pattern.side not in (None, SIDES[state[TURN]]):
        return []
    fitting = [code for code in legal if _fits(game, pattern, code)]
    if not fitting and pattern.or_kinds:
        return _meant(game, state, legal, pattern._replace(kinds=pattern.or_kinds, or_kinds=()))
    steps = [code for code in fitting if origin_of(code) != HAND]
    if not steps and not pattern.bearing:
        return fitting
    steps = with_bearing(game, steps, pattern.bearing)
    unpromoted = {origin_of(code): code for code in steps if not is_promotion(code)}
    chosen = {origin_of(code): code for code in steps if is_promotion(code)}
    for origin, code in unpromoted.items():
        # "Sa5+" is a check in SAN. If it gives none, its writer meant a promotion.
        if origin not in chosen or not pattern.checks or gives_check(game, state, code):
            chosen[origin] = code
    return list(chosen.values())


def _fits(game: Game, pattern: Pattern, code: int) -> bool:
    kind, (rank, file) = kind_of(moved_piece(code)), divmod(origin_of(code), game.board.files)
    return (
        pattern.target in (None, target_of(code))
        and (not pattern.kinds or kind in pattern.kinds)
        and pattern.drops in (None, origin_of(code) == HAND)
        and pattern.file in (None, file)
        and pattern.rank in (None, rank)
        and (bool(captured_piece(code)) or not pattern.captures)
        and pattern.promotes in (None, bool(is_promotion(code)))
        and pattern.becomes in (None, game.promotions[kind] if is_promotion(code) else kind)
    )
