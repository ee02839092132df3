"""Choosing a move from the tables. It imports no numba."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

from retrozoo.core.clock import MAX_DTZ, THIRTY_MOVES
from retrozoo.core.history import History
from retrozoo.core.move import Move
from retrozoo.core.position import Position
from retrozoo.core.values import DRAW, WIN, Value
from retrozoo.engine.choice import Choice
from retrozoo.engine.foresight import REPETITION, Foresight, Valued
from retrozoo.engine.limits import Limits
from retrozoo.tablebase.tablebase import Tablebase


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
    move, value, *_ = equals[0]
    notes = _explain(equals[0], usual, ranked)
    choice = Choice(move, "table", value, notes=notes, line=(move,), seconds=limits.elapsed)
    if not (foresight.lacks and foresight.is_count_in_sight(usual)):
        return choice

    if value.outcome is not DRAW:
        found = search([each for each in moves if foresight.plain[each].outcome is value.outcome])
        if value.outcome is WIN and found.value and found.value.outcome is WIN:
            choice = found
        elif value.outcome is not WIN and not found.value:
            choice = found if history.quiet_plies + (found.depth or 0) >= MAX_DTZ else choice
    warning = f"The game may be drawn by {THIRTY_MOVES}, and there is {foresight.lacks}"
    return replace(choice, notes=(*choice.notes, warning))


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
