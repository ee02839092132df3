"""A game as its record tells it, before any rule has been applied."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from retrozoo.core.board import Side
from retrozoo.core.errors import InvalidInputError

LONGEST_RECORD = 10_000_000  # bytes of a file, or characters of a text
LONGEST_GAME = 10_000  # plies
DEEPEST_VARIATION = 100

RESULTS = {Side.FIRST: "1-0", Side.SECOND: "0-1", None: "1/2-1/2"}  # by the winner

# How a Japanese record sums a game up: まで30手で後手の勝ち.
SUMMING_UP = r"まで ?[0-9]+手\S*"
_SUMS = {
    "[先下]手の(?:反則|入玉)?勝ち": Side.FIRST,
    "[後上]手の(?:反則|入玉)?勝ち": Side.SECOND,
    "千日手|持将棋|引き分け": None,
}


class Located(NamedTuple):
    """Some text, and the number of the line where it begins."""

    text: str
    line: int


@dataclass
class Draft:
    line: int  # where it begins
    tags: dict[str, str] = field(default_factory=dict)  # under PGN's names
    position: Located | None = None
    moves: list[Located] = field(default_factory=list)
    comments: dict[int, list[str]] = field(default_factory=dict)  # by the plies before them
    result: str = "*"
    resigned: bool | None = None  # whether the player left to move has lost (True) or won (False)
    top_gives_handicap: bool = False
    numbered: bool = False  # whether its moves have numbers, which show where a game starts
    problem: InvalidInputError | None = None  # the first; the next game may still be readable

    def add_move(self, text: str, line: int) -> None:
        if len(self.moves) == LONGEST_GAME:
            raise InvalidInputError(
                f"line {line}: a game is over {LONGEST_GAME:,} plies, the limit"
            )
        self.moves.append(Located(text, line))

    def sum_up(self, text: str) -> None:
        for words, winner in _SUMS.items():
            if re.search(words, text):
                self.result = RESULTS[winner]

    def add_comment(self, text: str) -> None:
        if text.strip():
            self.comments.setdefault(len(self.moves), []).append(" ".join(text.split()))

    def refuse(self, line: int, reason: str) -> None:
        self.problem = self.problem or InvalidInputError(f"line {line}: {reason}")

    @property
    def is_over(self) -> bool:
        return self.resigned is not None or self.result != "*"

    @property
    def is_blank(self) -> bool:
        return not (self.tags or self.position or self.moves or self.problem)
