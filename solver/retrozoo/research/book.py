"""The best lines from a position, as a tree. It imports no numba."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from retrozoo.core.clock import STANDS, Clock, clock_fields, effect_of
from retrozoo.core.counters import Counters
from retrozoo.core.errors import InvalidInputError
from retrozoo.core.move import Move
from retrozoo.core.position import Position
from retrozoo.core.value_code import MAX_PLIES
from retrozoo.core.values import Value
from retrozoo.core.words import count
from retrozoo.games.registry import table_family
from retrozoo.notation.move_list import number_moves
from retrozoo.tablebase.clocks import ClockProber
from retrozoo.tablebase.report import Report, value_fields
from retrozoo.tablebase.tablebase import Tablebase

MOST_MOVES = 20_000  # in one book


@dataclass(eq=False)
class Node:
    """A position of the book. The root has no parent and no move."""

    position: Position
    counters: Counters
    value: Value  # of the move that leads here, for its player; at the root, of the position
    move: Move | None = None
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    same_as: "Node | None" = None  # where this position, or its mirror image, is continued
    clock: Clock | None = None  # in Jungle, `value` under the 30-move rule if that is known

    def fields(self) -> Report:
        """Its value in JSON."""
        has_clock = table_family(self.position.game).has_dtz
        return value_fields(self.value) | ({"clock": clock_fields(self.clock)} if has_clock else {})

    def path(self) -> list["Node"]:
        """The nodes after the root, down to this one."""
        return [*self.parent.path(), self] if self.parent else []

    def written(self, notation: str) -> str:
        """Its move."""
        assert self.parent is not None and self.move is not None
        return self.parent.position.write_move(self.move, notation)

    def remarks(self, notation: str) -> Iterator[str]:
        """What there is to say of it, beside its value."""
        if (effect := effect_of(self.fields())) is not STANDS:
            yield effect.phrase
        if (other := self.same_as) is None:
            return
        own, is_mirrored = self.path(), other.position != self.position
        if apart := [node for node in other.path() if node not in own]:
            yield f"{'mirrors' if is_mirrored else 'transposes to'} {in_words(apart, notation)}"
        else:
            place = f"after {in_words([other], notation)}" if other.parent else "at the start"
            yield f"{'mirrors' if is_mirrored else 'repeats'} the position {place}"


def in_words(line: list[Node], notation: str) -> str:
    """The moves that lead to some nodes, one after another, with their numbers."""
    before = line[0].parent
    assert before is not None
    moves = [node.written(notation) for node in line]
    return number_moves(moves, before.position.to_move, before.counters)


class Book:
    """Every best move, so many plies deep, and those that are within `margin` plies of a best one.

    The tree grows a ply at a time, so a position is continued where it comes up soonest.
    """

    def __init__(
        self, tables: Tablebase, position: Position, counters: Counters, depth: int, margin: int = 0
    ) -> None:
        if not 1 <= depth <= MAX_PLIES:
            raise InvalidInputError(f"--depth is {depth}; it must be from 1 to {MAX_PLIES} plies")
        if margin < 0:
            raise InvalidInputError(f"--margin is {margin}; it cannot be negative")
        self._tables, self._margin = tables, margin
        self.depth, self.moves = depth, 0
        self.clocks, self._has_clock = ClockProber(tables), table_family(position.game).has_dtz
        self.root = Node(position, counters, tables.probe(position))
        if position.result():
            raise InvalidInputError(f"the game is over in {position.fen()}; it has no lines")
        if self._has_clock:
            self.root.clock = self.clocks.probe(position, counters.quiet_plies)
        self._grow()

    def _grow(self) -> None:
        seen, waiting = {self.root.position: self.root}, deque([(self.root, 1)])
        while waiting:
            parent, ply = waiting.popleft()
            for node in self._continuations(parent):
                parent.children.append(node)
                if not node.position.result():
                    node.same_as = seen.get(node.position) or seen.get(node.position.mirrored())
                    if node.same_as is None:
                        seen[node.position] = node
                        waiting += [(node, ply + 1)] * (ply < self.depth)
            self.moves += len(parent.children)
            if self.moves > MOST_MOVES:
                raise InvalidInputError(
                    f"the book would have over {count(MOST_MOVES, 'move')}; "
                    f"from here, --depth can be at most {ply - 1}"
                )

    def _continuations(self, parent: Node) -> Iterator[Node]:
        ranked, occupied = self._tables.rank_moves(parent.position), parent.position.pieces()
        best, (quiet, ply) = ranked[0][1], parent.counters
        for move, value in ranked:
            distance = abs((value.plies or 0) - (best.plies or 0))
            if value.outcome is best.outcome and distance <= self._margin:
                counters = Counters(0 if move.target in occupied else quiet + 1, ply + 1)
                node = Node(parent.position.play(move), counters, value, move, parent)
                if self._has_clock:
                    node.clock = self.clocks.probe_move(parent.position, move, quiet)
                yield node
