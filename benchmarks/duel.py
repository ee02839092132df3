"""Jungle games between this engine and any other that speaks UCI, with the same time for each move.

On a busy machine a clock is unfair. There each engine can get, in place of the time, as many nodes
as it was seen to search in that much processor time.
"""

import math
import random
import re
import shlex
import statistics
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

import psutil

from benchmarks.stopwatch import RETROZOO
from retrozoo import Engine, History, Position, Side, jungle

GAMES, SECONDS = 400, 0.1
_OPENING_PLIES, _EVEN = 8, 60  # an opening is so many random plies, and scores at most this
_TIMED_OPENINGS, _TIMED_NODES = 10, 300_000


class Program:
    """An engine in a process of its own."""

    def __init__(self, command: Sequence[str], seconds: float) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = psutil.Popen(command, text=True, bufsize=1, **pipes)
        self._limit = f"movetime {round(1000 * seconds)}"
        self._ask("uci", "uciok")
        self._ask("setoption name UCI_Variant value jungle\nisready", "readyok")

    def count_nodes(self, seconds: float) -> None:
        """From now on, limit each move by the nodes that take so much processor time."""
        began, nodes = self.processor_time(), 0
        for opening in islice(openings(), _TIMED_OPENINGS):
            said = self._ask(f"position fen {opening.fen()}\ngo nodes {_TIMED_NODES}", "bestmove")
            nodes += int(re.findall(r"\bnodes (\d+)", said)[-1])
        self._limit = f"nodes {round(seconds * nodes / (self.processor_time() - began))}"

    def processor_time(self) -> float:
        return float(sum(self._process.cpu_times()[:2]))

    def new_game(self) -> None:
        self._ask("ucinewgame\nisready", "readyok")

    def move(self, history: History) -> str:
        moves = f" moves {' '.join(history.moves)}" if history.moves else ""
        said = self._ask(f"position fen {history.start.fen()}{moves}\ngo {self._limit}", "bestmove")
        return said.rpartition("bestmove")[2].split()[0]

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()

    def _ask(self, commands: str, last_word: str) -> str:
        print(commands, file=self._process.stdin)
        said = ""
        for line in self._process.stdout:
            said += line
            if line.startswith(last_word):
                return said
        raise RuntimeError(f"{shlex.join(self._process.args)} ended before it said {last_word}")


def measure(
    folder: Path,
    quick: bool,
    rival: str,
    seconds: float = SECONDS,
    by_nodes: bool = False,
    games: int = GAMES,
) -> dict[str, float]:
    """`rival` is a command line. Each opening is played twice, with the colours swapped."""
    command = [*RETROZOO, "uci", "jungle", "--tables", str(folder)]
    with (
        closing(Program(command, seconds)) as ours,
        closing(Program(shlex.split(rival), seconds)) as theirs,
    ):
        for program in (ours, theirs) if by_nodes else ():
            program.count_nodes(seconds)
        began = ours.processor_time(), theirs.processor_time()
        pairs = [
            (_points(opening, ours, theirs), 1 - _points(opening, theirs, ours))
            for opening in islice(openings(), 2 if quick else games // 2)
        ]
        spent = (ours.processor_time() - began[0]) / (theirs.processor_time() - began[1])
    points, means = [each for pair in pairs for each in pair], [*map(statistics.mean, pairs)]
    return {
        "games": len(points),
        "move_s": seconds,
        "points_percent": 100 * statistics.mean(means),
        "standard_error_percent": 100 * statistics.stdev(means) / math.sqrt(len(means)),
        "wins": points.count(1),
        "draws": points.count(0.5),
        "losses": points.count(0),
        "processor_time_ratio": spent,  # ours to the rival's
    }


def openings() -> Iterator[Position]:
    """Positions some random moves from the start, in which neither player is clearly ahead."""
    choose, judge = random.Random(0).choice, Engine(seed=0)
    while True:
        position = jungle.Position.start()
        for _ in range(_OPENING_PLIES):
            position = position.play(choose(position.legal_moves()))
        if abs(judge.choose(position, depth=4).score or 0) <= _EVEN:
            yield position


def _points(opening: Position, first: Program, second: Program) -> float:
    """The first player's. A draw that the rules offer is taken."""
    history = History(opening)
    first.new_game(), second.new_game()
    while not (ending := history.ending()):
        if history.draw_offer():
            return 0.5
        history.push((first if history.position.to_move is Side.FIRST else second).move(history))
        if history.quiet_plies == 0:  # nothing before a capture matters, and it takes time to read
            history = History(history.position)
    return float(ending.winner is Side.FIRST)
