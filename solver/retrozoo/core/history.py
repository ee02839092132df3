"""A game as it is played: its moves, and the endings that depend on them."""

from collections import Counter
from typing import NamedTuple

from retrozoo.core.errors import IllegalMoveError, InvalidInputError, quote
from retrozoo.core.game import Repetition
from retrozoo.core.position import (
    NEW_GAME,
    Counters,
    Move,
    Position,
    after_move,
    counters_in,
    find_move,
    game_of,
    require_position,
    state_of,
    with_counters,
)
from retrozoo.core.types import ScalarRules, Side, captured_piece
from retrozoo.core.values import LOSS, WIN


class Ending(NamedTuple):
    """How a game has ended."""

    winner: Side | None  # None in a draw
    reason: str

    def __str__(self) -> str:
        result = f"the {self.winner} player wins" if self.winner else "the game is drawn"
        return f"{result}: {self.reason}"


class _Ply(NamedTuple):
    """A position of the game, and the counts that stood when it came up."""

    position: Position
    quiet: int  # plies since the last capture
    since: int  # the first ply that counts towards a repetition
    checks: int = 0  # how many of the opponent's latest moves in a row gave check


class History:
    """A start and the moves played from it. `quiet_plies` were played before it, with no capture.

    `first_ply` is the number of the first move, counted in plies as SFEN does. Both default to the
    counters of the start's FEN. Where the rules bring a draw offer, playing on declines it.
    """

    def __init__(
        self, start: Position, quiet_plies: int | None = None, first_ply: int | None = None
    ) -> None:
        require_position(start)
        quiet_plies = start.quiet_plies if quiet_plies is None else quiet_plies
        first_ply = counters_in(start).ply if first_ply is None else first_ply
        if quiet_plies < 0:
            raise InvalidInputError(f"quiet_plies is {quiet_plies}; it cannot be negative")
        if first_ply < 1:
            raise InvalidInputError(f"first_ply is {first_ply}; plies are numbered from 1")
        self._rule = game_of(start).repetition
        self._at_start = Counters(quiet_plies, first_ply)
        self._plies = [_Ply(with_counters(start, self._at_start), quiet_plies, 0)]
        self._moves: list[Move] = []
        self._agreed: str | None = None

    @property
    def start(self) -> Position:
        """The position before the first move."""
        return self._plies[0].position

    @property
    def position(self) -> Position:
        """The position after the last move."""
        return self._plies[-1].position

    @property
    def moves(self) -> list[Move]:
        """The moves so far, as a new list."""
        return list(self._moves)

    @property
    def quiet_plies(self) -> int:
        """The plies since the last capture or declined offer."""
        return self._plies[-1].quiet

    def fen(self) -> str:
        """The present position, with the count of quiet plies and the move's number."""
        return self.write("fen")

    def write(self, notation: str) -> str:
        """The present position in a notation, with as much of the counters as that has."""
        return counters_of(self).put_into(self.position.write(notation), self.position.to_move)

    def push(self, move: str) -> Move:
        """Play a move, given as a Move or as text."""
        found, code = find_move(self.position, move)
        if ending := ending_by_history(self):
            raise IllegalMoveError(f"{quote(move)} comes after the end; {ending}")
        advance(self, found, code)
        return found

    def pop(self) -> Move:
        """Take back the last move, and whatever was said to an offer after it."""
        if not self._moves:
            raise InvalidInputError("there is no move to take back")
        self._agreed = None
        self._plies.pop()
        return self._moves.pop()

    def copy(self) -> "History":
        """The same game, to play on or take back without changing this one."""
        other = History(self.start, *self._at_start)
        other._plies, other._moves, other._agreed = list(self._plies), self.moves, self._agreed
        return other

    def ending(self) -> Ending | None:
        """How the game has ended, or None while it goes on."""
        position = self.position
        if result := position.result():
            winner = {WIN: position.to_move, LOSS: position.to_move.opponent}.get(result.outcome)
            return Ending(winner, self._referee.termination(state_of(position)))
        return ending_by_history(self)

    def draw_offer(self) -> str | None:
        """The reason for the draw offer that awaits an answer, if one does."""
        reason = self._count_reached() if self._rule.by_offer and not self._agreed else None
        return reason if reason and not self.position.result() else None

    def in_check(self) -> bool:
        """Whether the opponent threatens the lion or the den of the player to move."""
        return not self.position.result() and self._referee.in_check(state_of(self.position))

    def accept_draw(self) -> None:
        """End the game by taking the draw that is on offer."""
        self._agreed = self._standing_offer()

    def decline_draw(self) -> None:
        """Play on. Both counts start again."""
        self._standing_offer()
        position = with_counters(self.position, counters_of(self)._replace(quiet_plies=0))
        self._plies[-1] = self._plies[-1]._replace(
            position=position, quiet=0, since=len(self._moves)
        )

    def __repr__(self) -> str:
        return f"<History of {self.start!r}: {' '.join(self._moves) or 'no moves'}>"

    @property
    def _referee(self) -> ScalarRules:
        return game_of(self.start).scalar

    def _counted(self) -> list[Position]:
        """The positions that count towards a repetition, the present one last."""
        return [ply.position for ply in self._plies[self._plies[-1].since :]]

    def _count_reached(self) -> str | None:
        if self._counted().count(self.position) >= self._rule.occurrences:
            return _repeated(self._rule)
        if self._rule.quiet_plies and self.quiet_plies >= self._rule.quiet_plies:
            return _too_quiet(self._rule)
        return None

    def _standing_offer(self) -> str:
        if (reason := self.draw_offer()) is None:
            raise InvalidInputError("there is no draw offer to answer")
        return reason


def _repeated(rule: Repetition) -> str:
    return f"the same position has come up {rule.occurrences} times"


def _too_quiet(rule: Repetition) -> str:
    return f"each side has made {(rule.quiet_plies or 0) // 2} moves without a capture"


# The inner interface: what the package may ask of a history, and users may not.


def counters_of(history: History) -> Counters:
    """A game that began with no counters gets none, unless its rules count quiet plies."""
    if history._at_start == NEW_GAME and not history._rule.quiet_plies:
        return NEW_GAME
    return Counters(history.quiet_plies, history._at_start.ply + len(history._moves))


def counters_at_start(history: History) -> Counters:
    return history._at_start


def write_start(history: History, notation: str = "fen") -> str:
    """The start, with the counters that it came with."""
    return history._at_start.put_into(history.start.write(notation), history.start.to_move)


def decline_any_offer(history: History) -> None:
    """Decline the draw offer, if one stands."""
    if history.draw_offer():
        history.decline_draw()


def advance(history: History, move: Move, code: int) -> None:
    """Play a move that is known to be legal."""
    decline_any_offer(history)
    last = history._plies[-1]
    after, checks = after_move(last.position, code), 0
    if history._rule.perpetual_check_loses and history._referee.in_check(state_of(after)):
        checks = 1 + unbroken_checks(history, 1)
    quiet = 0 if captured_piece(code) else last.quiet + 1
    if history._rule.quiet_plies:
        after = with_counters(after, Counters(quiet, counters_of(history).ply + 1))
    history._plies.append(_Ply(after, quiet, last.since, checks))
    history._moves.append(move)


def unbroken_checks(history: History, plies_ago: int) -> int:
    """The unbroken checks against whoever was to move then."""
    return history._plies[-1 - plies_ago].checks if plies_ago < len(history._plies) else 0


def repeated_positions(history: History) -> dict[Position, int]:
    """The positions that may not come up once more, and how many plies ago each first did."""
    ages: dict[Position, list[int]] = {}
    for age, position in enumerate(reversed(history._counted())):
        ages.setdefault(position, []).append(age)
    return {p: seen[-1] for p, seen in ages.items() if len(seen) >= history._rule.occurrences - 1}


def ending_by_history(history: History) -> Ending | None:
    """How repetition or a count has ended the game, whatever the position itself says."""
    reason = history._agreed if history._rule.by_offer else history._count_reached()
    if reason is None:
        return None
    if history._rule.perpetual_check_loses and (checker := perpetual_checker(history)):
        return Ending(checker.opponent, f"the {checker} player gave perpetual check")
    return Ending(None, reason)


def perpetual_checker(history: History) -> Side | None:
    """The player who has checked with every move since the present position first came up."""
    counted = history._counted()
    cycle = counted[counted.index(history.position) + 1 :]
    for checked in (cycle[::-2], cycle[-2::-2]):
        if checked and all(history._referee.in_check(state_of(each)) for each in checked):
            return checked[0].to_move.opponent
    return None


def draws_played_past(history: History) -> list[tuple[int, str]]:
    """The plies after which the history brought a draw or an offer and play went on, and why."""
    rule, seen, passed = history._rule, Counter[Position](), []
    for number, ply in enumerate(history._plies[:-1]):
        seen[ply.position] += 1
        if seen[ply.position] >= rule.occurrences:
            passed.append((number, _repeated(rule)))
        elif number and ply.since == number:
            passed.append((number, _too_quiet(rule)))
        if ply.since == number:  # a declined offer starts the counts again
            seen = Counter([ply.position])
    return passed
