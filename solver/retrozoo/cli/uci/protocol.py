"""Where UCI and USI differ, and the lines that the engine sends in either."""

import threading
from collections.abc import Iterable
from typing import NamedTuple

from retrozoo.core.move import Move
from retrozoo.core.position import Position, game_of, notation_of
from retrozoo.engine.choice import Choice
from retrozoo.engine.scores import forced_value, score_of
from retrozoo.notation.catalog import notations_of
from retrozoo.notation.move_list import write_moves

UCI, USI = "uci", "usi"

_sending = threading.Lock()


def send(line: str) -> None:
    with _sending:
        print(line, flush=True)


def tell(message: object) -> None:
    send(f"info string {' '.join(str(message).splitlines())}")


def notation_for(protocol: str, start: Position, words: list[str]) -> str:
    """How the client that sent a `position` command's words wants its moves.

    USI has two sets of letters for Dōbutsu. `startpos` shows neither, unless a drop follows it.
    """
    known = notations_of(game_of(start))
    if protocol == UCI or "sfen" not in known:
        return "fen"
    if "lishogi" not in known:
        return "sfen"
    if words[0] != "startpos":
        return "lishogi" if notation_of(start) == "lishogi" else "sfen"
    has_our_letters = any(word[1:2] == "*" and word[0] in game_of(start).pieces for word in words)
    return "sfen" if has_our_letters else "lishogi"


class Voice(NamedTuple):
    """Speaks of one position."""

    protocol: str
    position: Position
    notation: str

    def moves(self, line: Iterable[Move]) -> str:
        """Coordinates need no replay of the line, which takes as long as a quick search."""
        is_plain = self.notation == "fen"
        return " ".join(line if is_plain else write_moves(self.position, line, self.notation))

    def inform(self, choice: Choice) -> None:
        nodes = choice.nodes or 0
        send(
            f"info depth {choice.depth or 1} score {self._score(choice)} nodes {nodes} "
            f"nps {int(nodes / max(choice.seconds, 1e-3))} time {int(1000 * choice.seconds)} "
            f"pv {self.moves(choice.line)}"
        )

    def answer(self, move: Move) -> None:
        """It names no move to ponder on: lishogi's bot would send the wrong position for that."""
        send(f"bestmove {self.moves([move])}")

    def _score(self, choice: Choice) -> str:
        """UCI counts a mate in moves, and USI in plies."""
        if value := forced_value(score := score_in(choice)):
            plies = value.plies or 0
            length = plies if self.protocol == USI else (plies + 1) // 2
            return f"mate {value.outcome.sign * length}"
        return f"cp {score}"


def score_in(choice: Choice) -> int:
    return score_of(choice.value) if choice.score is None and choice.value else choice.score or 0
