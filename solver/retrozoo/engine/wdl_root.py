"""Choosing a move where there is a WDL table but no DTM table.

The table says which moves keep the outcome, but not which of them make progress. With a DTZ table
that is known too. Without one, a search chooses among them. For the winner that search probes the
table after each of the winner's moves, so it spends its nodes only on lines that stay won, until it
finds the den or a capture that wins.
"""

from collections.abc import Callable
from dataclasses import replace
from random import Random

from retrozoo.core.history import History, repeated_positions
from retrozoo.core.position import Move
from retrozoo.core.values import DRAW, THIRTY_MOVES, WIN, Value, clock_from_dtm
from retrozoo.engine.root_probe import REPETITION, RootMove, pick_tied, table_score
from retrozoo.engine.types import Choice, Limits
from retrozoo.tablebase.clocks import ClockProber
from retrozoo.tablebase.tablebase import Tablebase

Listener = Callable[[Choice], None] | None


def rank_by_wdl(tables: Tablebase, history: History, clocks: ClockProber) -> list[RootMove]:
    """Return every move with its value, the best first.

    A `rank` is the outcome in this game, the WDL value, whether the move wins at once, and, if the
    DTZ tables are built, its `Clock`.
    """
    position, repeated, found = history.position, repeated_positions(history), []
    for move, value in tables.rank_moves(position):
        after, clock = position.play(move), clocks.probe_move(position, move, history.quiet_plies)
        in_game, without_rule, draws_by = value, value, None
        if value.outcome is not DRAW and after in repeated:
            in_game, without_rule, draws_by = Value(DRAW), Value(DRAW), REPETITION
        elif value.outcome is not DRAW and clock and clock.outcome is DRAW:
            in_game, draws_by = Value(DRAW), THIRTY_MOVES
        rank = in_game.outcome.sign, -tables.probe_wdl(after), value == Value(WIN, 1)
        found.append((RootMove(move, in_game, without_rule, draws_by, rank), clock))
    if clocks.has_every_dtz:
        found = [(each._replace(rank=(*each.rank, clock)), clock) for each, clock in found]
    return sorted((each for each, _ in found), key=lambda each: each.rank, reverse=True)


def choose_from_wdl(
    tables: Tablebase,
    history: History,
    moves: list[Move],
    limits: Limits,
    random: Random,
    search: Callable[[Listener, list[Move], int], Choice],
    listener: Listener,
) -> Choice:
    """Choose one of the `moves` with the best WDL value, or raise MissingTableError."""
    clocks = ClockProber(tables)
    ranked = [each for each in rank_by_wdl(tables, history, clocks) if each.move in moves]
    tied = {each.move: each for each in ranked if each.rank == ranked[0].rank}

    def with_table_value(choice: Choice) -> Choice:
        """Replace an estimate by what the tables say. A forced end that the search found stays."""
        value = tied[choice.move].without_rule
        if choice.value:
            return replace(choice, value=value) if value.plies else choice
        clock = clocks.probe_move(history.position, choice.move, history.quiet_plies)
        if tied[choice.move].draws_by == REPETITION:
            clock = clock_from_dtm(value, history.quiet_plies)
        note = f"The tables' win may be drawn by {THIRTY_MOVES}, and there is {clocks.missing}"
        score, notes = table_score(value, clock), (note,) * (not clock and value.outcome is WIN)
        return replace(choice, value=value, score=score, clock=clock, has_clock=True, notes=notes)

    _, wdl, wins_at_once, *by_dtz = ranked[0].rank
    if len(tied) == 1 or wdl == 0 or wins_at_once or by_dtz:
        move = pick_tied(tables, history, [*tied.values()], random).move
        return with_table_value(Choice(move, "table", line=(move,), seconds=limits.elapsed))
    report = listener and (lambda choice: listener(with_table_value(choice)))
    return with_table_value(search(report, [*tied], wdl))
