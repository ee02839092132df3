"""A move that the engine has chosen, and what it knows about it."""

from dataclasses import dataclass
from typing import Any, Literal

from retrozoo.core.clock import Clock, clock_fields
from retrozoo.core.move import Move
from retrozoo.core.values import Value


@dataclass(frozen=True)
class Choice:
    """A move from `Engine.choose`, and what is known of it for the player who makes it.

    `value` is None unless a table gives it or the search has found it forced, and has plies only if
    they are exact. It takes no account of Jungle's 30-move rule: `clock` is the value under that
    rule, or None if it is unknown. `line` is the play that is expected, from `move` on, and `notes`
    are sentences for the user.

    `depth` and `nodes` come only from a search. So does `score`, unless the rule draws a table's
    value or may. A score heeds the rule: the least piece is worth about 100, and a win in n plies
    30,000 - n.
    """

    move: Move
    source: Literal["table", "search"]
    value: Value | None = None
    score: int | None = None
    depth: int | None = None
    nodes: int | None = None
    notes: tuple[str, ...] = ()
    line: tuple[Move, ...] = ()
    seconds: float = 0.0
    clock: Clock | None = None
    has_clock: bool = False  # whether the game has the 30-move rule

    def report(self) -> dict[str, Any]:
        """What `retrozoo bestmove --json` prints."""
        searched = {"score": self.score, "depth": self.depth, "nodes": self.nodes}
        return {
            "move": self.move,
            "source": self.source,
            "outcome": self.value.outcome.value if self.value else None,
            "plies": self.value.plies if self.value else None,
            **({"clock": clock_fields(self.clock)} if self.has_clock else {}),
            **(searched if self.source == "search" else {}),
            "line": list(self.line),
            "notes": list(self.notes),
        }
