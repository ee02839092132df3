"""Choosing a move from the tables. It imports no numba."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

from retrozoo.core.clock import MAX_DTZ, THIRTY_MOVES, Clock
from retrozoo.core.history import History
from retrozoo.core.move import Move
from retrozoo.core.position import Position
from retrozoo.core.values import LOSS, WIN, Value
from retrozoo.engine.choice import Choice
from retrozoo.engine.foresight import REPETITION, Foresight, Valued
from retrozoo.engine.limits import Limits
from retrozoo.tablebase.tablebase import Tablebase

_LIKELY = 2000  # the score of a win that the 30-move rule may draw, less its plies


def table_choice(
    tables: Tablebase,
    history: History,
    moves: list[Move],
    limits: Limits,
    random: Random,
    search: Callable[[list[Move]], Choice],
) -> Choice:
    """The best of some moves, or MissingTableError.

    Of equal moves that do not win, it is the one that leaves the opponent most to get wrong. If
    a DTZ table is lacking, a search may still prove a win in time, or see the loser to the limit.
    """
    foresight = Foresight(tables, history, limits)
    ranked, usual = foresight.rank_moves(moves), max(foresight.plain[move] for move in moves)
    equals = [each for each in ranked if each.rank == ranked[0].rank]
    random.shuffle(equals)
    if ranked[0].value.outcome is not WIN:
        equals.sort(key=lambda each: -_pitfalls(tables, history.position.play(each.move)))
    move, value, without_rule, *_ = equals[0]
    notes, clock = _explain(equals[0], usual, ranked), foresight.clock(equals[0])
    choice = Choice(move, "table", without_rule, notes=notes, line=(move,), seconds=limits.elapsed)
    if foresight.has_clock:
        choice = replace(choice, score=_score(without_rule, clock), clock=clock, has_clock=True)
    if not (foresight.lacks and foresight.is_count_in_sight(usual)):
        return choice

    if value.outcome is LOSS or clock is None:  # a shorter loss may yet run the count out
        found = search([each for each in moves if foresight.plain[each].outcome is value.outcome])
        if value.outcome is WIN:
            is_better = bool(found.value and found.value.outcome is WIN)
        else:
            is_better = not found.value and history.quiet_plies + (found.depth or 0) >= MAX_DTZ
        if is_better:
            choice = replace(found, value=foresight.plain[found.move])
    warning = f"The tables' {usual} may be drawn by {THIRTY_MOVES}, and there is {foresight.lacks}"
    return replace(choice, notes=(*choice.notes, warning))


def _score(value: Value, clock: Clock | None) -> int | None:
    """The score of a value that the rule draws or may draw, which must not pass for a mate."""
    if clock is None:
        return value.outcome.sign * (_LIKELY - (value.plies or 0))
    return None if clock.outcome is value.outcome else 0


def _pitfalls(tables: Tablebase, position: Position) -> int:
    """How many of the moves make the outcome worse for the player who makes them."""
    replies = tables.rank_moves(position)
    return sum(value.outcome is not replies[0][1].outcome for _, value in replies)


def _explain(chosen: Valued, usual: Value, ranked: list[Valued]) -> tuple[str, ...]:
    """What the game's history has changed, if anything."""
    rules = (each.draws_by for each in ranked if each.draws_by)
    if chosen.value.outcome is usual.outcome:
        is_longer = usual.outcome is WIN and chosen.value != usual
        return (f"The shortest win would allow a draw by {next(rules, REPETITION)}.",) * is_longer
    if usual.outcome is WIN:
        return (f"The tables give a win, but the loser can draw by {next(rules)}.",)
    return (f"The tables give a loss, but this move draws by {chosen.draws_by}.",)
