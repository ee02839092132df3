"""Runs to the den, which a selective search could overlook."""

from itertools import islice

import pytest
from benchmarks import tactics

from retrozoo import LOSS, WIN, Engine, Value, find_mate, parse_position

THREATENED = "7/1dlc3/r1petL1/3wR2/7/3W3/1E5/2C1DP1/1T5 b"


@pytest.mark.parametrize("seed", range(3))
def test_search_of_8_plies_stops_a_win_in_7(seed):
    position = parse_position(THREATENED)
    move = Engine(seed=seed).choose(position, depth=8).move
    assert find_mate(position.play("a7a6"), 7).plies == 7
    assert find_mate(position.play(move), 7).plies is None


def test_search_sees_every_run_to_the_den_within_its_depth():
    for position, plies, defence in islice(tactics.runs(tactics.Prover()), 3):
        choice = Engine(seed=0).choose(position, depth=plies or 10)
        assert choice.value == Value(WIN, plies) if plies else choice.move == defence


def test_race_search_finds_the_dtm_of_short_wins(tables, sample):
    """With two animals a side, the den is all but always the quickest way to win."""
    prover, quick_wins = tactics.Prover(), 0
    for position in sample("jungle", 200, lambda value: value.outcome is not LOSS):
        if len(position.pieces()) == 4:
            value = tables.probe(position)
            expected = value.plies if value >= Value(WIN, 9) else None
            assert prover.shortest(position) == expected, position
            quick_wins += expected is not None
    assert quick_wins > 20


@pytest.mark.slow
def test_hard_finds_or_stops_99_percent_of_runs():
    """By nodes, so that a busy machine does not matter: about as many as 0.1 s allows."""
    assert tactics.runs_seen(100, nodes=150_000) >= 99
