from dataclasses import dataclass

import pytest

import retrozoo
from retrozoo import DRAW, LOSS, WIN, Value


def test_a_quick_win_is_best_and_a_quick_loss_is_worst():
    order = [Value(LOSS, 2), Value(LOSS, 78), Value(DRAW), Value(WIN, 75), Value(WIN, 1)]
    assert sorted(order, reverse=True)[::-1] == order


def test_a_value_reads_as_words_and_as_code():
    assert str(Value(WIN, 1)) == "win in 1 ply"
    assert repr(Value(LOSS, 78)) == "Value(outcome=LOSS, plies=78)"


def test_corrupt_missing_and_invalid_are_distinct_errors():
    assert issubclass(retrozoo.MissingTableError, KeyError)
    assert issubclass(retrozoo.IllegalMoveError, ValueError)
    assert not issubclass(retrozoo.CorruptTableError, (KeyError, ValueError))


@dataclass(frozen=True)
class Nim:
    heaps: tuple

    def legal_moves(self):
        return [(heap, left) for heap, size in enumerate(self.heaps) for left in range(size)]

    def play(self, move):
        heap, left = move
        return Nim((*self.heaps[:heap], left, *self.heaps[heap + 1 :]))

    def result(self):
        return None


@dataclass(frozen=True)
class Graph:
    """A game on named nodes. Those without an entry are final."""

    node: str

    def legal_moves(self):
        return {"a": "bc", "b": "a", "c": "d", "e": "dc", "f": "gc"}.get(self.node, "")

    def play(self, move):
        return Graph(move)

    def result(self):
        return Value(DRAW) if self.node == "g" else None


def test_the_reference_solver_finds_boutons_theorem():
    for position, value in retrozoo.solve_game(Nim((3, 4, 5))).items():
        a, b, c = position.heaps
        assert value.outcome is (WIN if a ^ b ^ c else LOSS)


def test_the_reference_solver_takes_the_short_win_and_draws_by_cycle_or_by_rule():
    values = {
        each.node: str(value) for each, value in retrozoo.solve_game(*map(Graph, "aef")).items()
    }
    assert values == {
        **dict.fromkeys("abfg", "draw"),
        **dict.fromkeys("ce", "win in 1 ply"),
        "d": "loss in 0 plies",
    }


def test_the_reference_solver_stops_at_its_limit():
    with pytest.raises(retrozoo.ResourceError, match="more than 10 positions"):
        retrozoo.solve_game(Nim((3, 4, 5)), limit=10)
