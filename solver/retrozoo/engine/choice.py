"""A move that the engine has chosen, and what it knows about it."""

from dataclasses import dataclass
from typing import Any, Literal

from retrozoo.core.move import Move
from retrozoo.core.values import Value


@dataclass(frozen=True)
class Choice:
    """Values and scores are the mover's. `score`, `depth` and `nodes` come only from a search."""

    move: Move
    source: Literal["table", "search"]
    value: Value | None = None  # if known; a forced result has plies only if they are exact
    score: int | None = None  # the least piece is worth about 100; a win in n plies is 30,000 - n
    depth: int | None = None
    nodes: int | None = None
    notes: tuple[str, ...] = ()  # sentences for the user
    line: tuple[Move, ...] = ()  # the play that is expected, from `move` on
    seconds: float = 0.0

    def report(self) -> dict[str, Any]:
        """What `retrozoo bestmove --json` prints."""
        searched = {"score": self.score, "depth": self.depth, "nodes": self.nodes}
        return {
            "move": self.move,
            "source": self.source,
            "outcome": self.value.outcome.value if self.value else None,
            "plies": self.value.plies if self.value else None,
            **(searched if self.source == "search" else {}),
            "line": list(self.line),
            "notes": list(self.notes),
        }
