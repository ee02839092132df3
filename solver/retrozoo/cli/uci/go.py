"""The thread that answers one `go` command."""

import math
import threading
import time
from contextlib import suppress
from dataclasses import replace

from retrozoo.cli.uci.order import Order
from retrozoo.cli.uci.protocol import USI, Voice, score_in, send, tell
from retrozoo.core.errors import InvalidInputError, RetrozooError
from retrozoo.core.history import History
from retrozoo.core.move import Move
from retrozoo.core.values import LOSS, WIN, Value
from retrozoo.engine.choice import Choice
from retrozoo.engine.engine import Engine
from retrozoo.engine.mate import Mate, find_mate


class Go(threading.Thread):
    """Waits for the search `before` it, thinks, and answers. So the dialogue never has to wait."""

    def __init__(
        self, engine: Engine, history: History, order: Order, voice: Voice, before: "Go | None"
    ) -> None:
        super().__init__(daemon=True)
        self._engine, self._history, self._order, self._voice = engine, history, order, voice
        self._before = before
        self._halt, self._may_answer = threading.Event(), threading.Event()
        if not order.is_endless:
            self._may_answer.set()

    @property
    def is_thinking(self) -> bool:
        """Whether its answer may be long in coming."""
        return self.is_alive() and not self._halt.is_set()

    def stop(self) -> None:
        self._may_answer.set()
        self._halt.set()

    def ponderhit(self) -> None:
        """The opponent has played the expected move, so the clock runs from now."""
        if not self._order.is_pondering or self._may_answer.is_set():
            return
        self._may_answer.set()
        timer = threading.Timer(
            min(self._order.seconds or 0, threading.TIMEOUT_MAX), self._halt.set
        )
        timer.daemon = True
        timer.start()

    def stop_if_endless(self) -> None:
        if not self._may_answer.is_set() or self._order.seconds == math.inf:
            self.stop()

    def run(self) -> None:
        if self._before:
            self._before.join()
            self._before = None
        with suppress(BrokenPipeError):
            if self._order.is_problem:
                self._solve_problem()
            elif result := self._history.position.result():
                self._decline_to_move(result)
            else:
                self._move()

    def _move(self) -> None:
        began, moves = time.monotonic(), self._search_moves()
        try:
            choice = self._proved_mate(moves) or self._choose(self._engine, moves, began)
        except RetrozooError as error:  # a damaged table; the board still needs its move
            tell(f"error: {error}")
            choice = self._choose(Engine(level=self._engine.level), moves, began)
        for sentence in choice.notes:
            tell(sentence)
        self._voice.inform(self._with_reply(choice))
        self._may_answer.wait()
        self._voice.answer(choice.move)

    def _choose(self, engine: Engine, moves: list[Move] | None, began: float) -> Choice:
        seconds = self._order.seconds if self._may_answer.is_set() else math.inf
        return engine.choose(
            self._history,
            time=seconds and max(seconds - (time.monotonic() - began), 1e-3),
            depth=self._order.depth,
            nodes=self._order.nodes,
            moves=moves,
            stop=self._halt,
            listener=self._voice.inform,
        )

    def _with_reply(self, choice: Choice) -> Choice:
        """A score of 0 with a line of one move tells a match runner that this move draws the game.

        So the line is that short just when it does.
        """
        after = self._history.copy()
        after.push(choice.move)
        if after.ending() or after.draw_offer():
            return replace(choice, line=(choice.move,))
        if len(choice.line) > 1 or score_in(choice):
            return choice
        try:
            reply = self._engine.choose(after, depth=1).move
        except RetrozooError:
            reply = after.position.legal_moves()[0]
        return replace(choice, line=(choice.move, reply))

    def _search_moves(self) -> list[Move] | None:
        """Those asked for. Taking the lion goes before a try, since every referee accepts it."""
        position, moves = self._history.position, []
        for word in self._order.moves:
            try:
                moves.append(position.parse_move(word))
            except InvalidInputError as error:
                tell(f"error: {error}")
        occupied = position.pieces()
        captures = (move for move in moves or position.legal_moves() if move.target in occupied)
        return [m for m in captures if position.play(m).result() == Value(LOSS, 0)] or moves or None

    def _find_mate(self, moves: list[Move] | None) -> Mate:
        return find_mate(
            self._history.position,
            self._order.mate_plies,
            time=None if self._order.is_endless else self._order.seconds,
            stop=self._halt,
            moves=moves,
            quiet_plies=self._history.quiet_plies,
        )

    def _proved_mate(self, moves: list[Move] | None) -> Choice | None:
        if not self._order.mate_plies:
            return None
        if not (mate := self._find_mate(moves)).line:
            tell(f"no forced win within {mate.proved_plies} plies")
            return None
        value, line = Value(WIN, mate.plies), tuple(mate.line)
        return Choice(line[0], "search", value, depth=mate.plies, nodes=mate.nodes, line=line)

    def _solve_problem(self) -> None:
        mate = self._find_mate(self._search_moves())
        failure = "nomate" if mate.complete else "timeout"
        send(f"checkmate {self._voice.moves(mate.line) or failure}")

    def _decline_to_move(self, result: Value) -> None:
        send(f"info depth 0 score {'cp' if result.plies is None else 'mate'} 0")
        tell(f"the game is over, with a {result.outcome} for the player to move")
        self._may_answer.wait()
        send(f"bestmove {no_move(self._voice.protocol, has_won=result.outcome is WIN)}")


def no_move(protocol: str, has_won: bool = False) -> str:
    return ("win" if has_won else "resign") if protocol == USI else "(none)"
