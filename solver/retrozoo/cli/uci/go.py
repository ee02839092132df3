"""One `go` command: its limits, and the thread that answers it."""

import threading
from contextlib import suppress
from itertools import pairwise, takewhile

from retrozoo.core.board import Side
from retrozoo.core.errors import InvalidInputError, RetrozooError
from retrozoo.core.history import History
from retrozoo.core.move import Move
from retrozoo.core.values import WIN, Value
from retrozoo.engine.choice import Choice
from retrozoo.engine.engine import Engine
from retrozoo.engine.limits import MAX_DEPTH
from retrozoo.engine.mate import find_mate
from retrozoo.engine.scores import forced_value, score_of

_CLOCKS = ("wtime", "btime", "winc", "binc", "byoyomi", "movestogo", "movetime")
_NUMBERS = (*_CLOCKS, "depth", "nodes", "mate")
_KEYWORDS = (*_NUMBERS, "infinite", "ponder", "searchmoves")
_MOVES_LEFT = 30  # to share the clock among, if the time control does not say
_sending = threading.Lock()


def send(line: str) -> None:
    with _sending:
        print(line, flush=True)


def tell(message: object) -> None:
    send(f"info string {' '.join(str(message).split())}")


def thinking_time(numbers: dict[str, int], mover: Side, overhead: int) -> float | None:
    """The seconds for this move, from the milliseconds of a `go` command."""
    colour, allowed = "w" if mover is Side.FIRST else "b", []
    if "movetime" in numbers:
        allowed.append(float(numbers["movetime"]))
    if f"{colour}time" in numbers or "byoyomi" in numbers:
        clock, grace = max(numbers.get(f"{colour}time", 0), 0), numbers.get("byoyomi", 0)
        share = clock / max(numbers.get("movestogo") or _MOVES_LEFT, 1)
        wanted = min(share + 0.75 * numbers.get(f"{colour}inc", 0), 0.8 * clock)
        allowed.append(min(wanted + grace, clock + grace - overhead))
    return max(min(allowed), 1) / 1000 if allowed else None


def info_line(choice: Choice) -> str:
    score = score_of(choice.value) if choice.score is None and choice.value else choice.score or 0
    verdict = f"cp {score}"
    if value := forced_value(score):
        verdict = f"mate {value.outcome.sign * (((value.plies or 0) + 1) // 2)}"
    nodes = choice.nodes or 0
    return (
        f"info depth {choice.depth or 1} score {verdict} nodes {nodes} "
        f"nps {int(nodes / max(choice.seconds, 1e-3))} time {int(1000 * choice.seconds)} "
        f"pv {' '.join(choice.line)}"
    )


class Go(threading.Thread):
    """Thinks, and then sends `bestmove`; after `infinite` or `ponder`, not before it is told to."""

    def __init__(self, engine: Engine, history: History, words: list[str], overhead: int) -> None:
        super().__init__(daemon=True)
        self._engine, self._history, self._words = engine, history, words
        self._numbers = {}
        for name, number in pairwise(words):
            with suppress(ValueError):
                if name in _NUMBERS:
                    self._numbers[name] = min(int(number), 10**15)
        self._seconds = thinking_time(self._numbers, history.position.to_move, overhead)
        self._halt, self._may_answer = threading.Event(), threading.Event()
        if not {"infinite", "ponder"} & {*words}:
            self._may_answer.set()

    def stop(self) -> None:
        self._may_answer.set()
        self._halt.set()

    def ponderhit(self) -> None:
        """The opponent has played the expected move, so the clock runs from now."""
        self._may_answer.set()
        timer = threading.Timer(self._seconds or 0, self._halt.set)
        timer.daemon = True
        timer.start()

    def finish(self) -> None:
        """Wait for the answer, and ask for it if it would never come otherwise."""
        if not self._may_answer.is_set():
            self.stop()
        self.join()

    def run(self) -> None:
        with suppress(BrokenPipeError):
            try:
                choice = self._proved_mate() or self._choose(self._engine)
            except RetrozooError as error:  # a damaged table; the board still needs its move
                tell(f"error: {error}")
                choice = self._choose(Engine(level=self._engine.level))
            for sentence in choice.notes:
                tell(sentence)
            send(info_line(choice))
            self._may_answer.wait()
            send(f"bestmove {choice.move}")

    def _choose(self, engine: Engine) -> Choice:
        depth, nodes = self._numbers.get("depth"), self._numbers.get("nodes")
        endless = not self._may_answer.is_set()
        return engine.choose(
            self._history,
            time=float("inf") if endless else self._seconds,
            depth=None if depth is None else min(max(depth, 1), MAX_DEPTH),
            nodes=None if nodes is None else max(nodes, 1),
            moves=self._search_moves() or None,
            stop=self._halt,
            listener=lambda choice: send(info_line(choice)),
        )

    def _search_moves(self) -> list[Move]:
        start = self._words.index("searchmoves") + 1 if "searchmoves" in self._words else None
        moves = []
        for word in takewhile(lambda w: w not in _KEYWORDS, self._words[start:] if start else []):
            try:
                moves.append(self._history.position.parse_move(word))
            except InvalidInputError as error:
                tell(f"error: {error}")
        return moves

    def _proved_mate(self) -> Choice | None:
        if (moves := self._numbers.get("mate", 0)) < 1:
            return None
        plies = min(2 * moves - 1, MAX_DEPTH)
        mate = find_mate(self._history.position, plies, time=self._seconds, stop=self._halt)
        if not mate.line:
            tell(f"no forced win within {mate.proved_plies} plies")
            if not mate.complete:
                self._halt.set()  # the time is spent
            return None
        value, line = Value(WIN, mate.plies), tuple(mate.line)
        return Choice(line[0], "search", value, depth=mate.plies, nodes=mate.nodes, line=line)
