"""Proved wins, against the tables and against a search with no cleverness."""

import threading
from itertools import islice

import pytest

from retrozoo import LOSS, WIN, History, Value, find_mate, parse_position
from support import random_game

SIZES = [10, pytest.param(200, marks=pytest.mark.slow)]


@pytest.mark.parametrize("game", ["dobutsu", "jungle"])
@pytest.mark.parametrize("plies", [1, 3, 5, 7])
@pytest.mark.parametrize("number", SIZES)
def test_mate_is_the_tables_win_and_its_line_is_perfect(tables, sample, game, plies, number):
    for position in sample(game, number, lambda value: value == Value(WIN, plies)):
        mate = find_mate(position, 7)
        assert mate.plies == mate.proved_plies == len(mate.line) == plies, position
        for left, move in zip(reversed(range(plies)), mate.line, strict=True):
            position = position.play(move)
            assert tables.probe(position).plies == left


@pytest.mark.parametrize("game", ["dobutsu", "jungle"])
@pytest.mark.parametrize("number", SIZES)
def test_there_is_no_mate_where_the_tables_have_none(sample, game, number):
    just_beyond = sample(game, number, lambda value: value == Value(WIN, 9))
    for position in just_beyond + sample(game, number, lambda value: value.outcome is not WIN):
        assert find_mate(position, 7)[:3] == (None, [], 7), position


def test_mate_under_the_30_move_rule_is_a_win_by_the_dtz_tables(tables, sample):
    outcomes = set()
    for position in sample("jungle", 40, lambda value: value == Value(WIN, 7)):
        for count in (53, 54, 57):
            mate, clock = (
                find_mate(position, 7, quiet_plies=count),
                tables.probe_dtz(position, count),
            )
            assert mate.plies == 7 if count == 53 else clock.outcome is WIN or not mate.plies
            history = History(position, count)
            for move in mate.line:
                assert not history.draw_offer()
                history.push(move)
            outcomes.add((count, mate.plies))
    assert {(54, 7), (54, None), (57, None)} <= outcomes


def test_command_takes_the_halfmove_clock_from_the_fen(cli):
    assert "wins in 5" in cli("mate", "e6/7/7/3R3/7/7/7/7/7 w - - 55 40").out
    late = cli("mate", "e6/7/7/3R3/7/7/7/7/7 w - - 56 40")
    assert "no forced win within 5 plies" in late.out
    assert "30-move rule" in late.err


def wins_within(position, plies):
    def loses(after):
        replies = after.legal_moves()
        return not replies or (
            plies > 1 and all(wins_within(after.play(reply), plies - 2) for reply in replies)
        )

    return any(loses(position.play(move)) for move in position.legal_moves())


def test_goro_goro_mates_are_those_of_plain_minimax():
    """The finder only picks the positions: the first of each kind in some random games."""
    found = set()
    for seed in range(3):
        game = list(random_game(parse_position("gorogoro"), seed))[10:-1]
        for plies in (1, 3, None):
            for position in islice((p for p in game if find_mate(p, 3).plies == plies), 1):
                assert next((n for n in (1, 3) if wins_within(position, n)), None) == plies
                found.add(plies)
    assert found == {1, 3, None}


def test_classic_three_cats_problem_is_solved_by_giving_up_the_elephant():
    position = parse_position("3sks3/9/4S4/9/9/8B/9/9/K8[Srrbggggnnnnllllpppppppppppppppppp] w")
    mate = find_mate(position, 3)
    assert mate.line[0] == "i4e8+"
    for move in mate.line:
        position = position.play(move)
    assert (mate.plies, position.result()) == (3, Value(LOSS, 0))


def test_stopped_proof_says_how_far_it_got():
    (stop := threading.Event()).set()
    mate = find_mate(parse_position("greenwood"), 9, stop=stop)
    assert (mate.plies, mate.proved_plies, mate.complete) == (None, 2, False)


def test_command_gives_the_line(cli):
    fen = "2k2/5/2P2/5/5/2K2[G] w"
    assert cli("mate", fen).out == "The first player wins in 1 ply: G@c5\n"
    report = cli("mate", fen, "--json").json
    assert (report["plies"], report["line"], report["proved_plies"]) == (1, ["G@c5"], 1)


def test_command_says_that_there_is_none(cli):
    assert "no forced win within 3 plies" in cli("mate", "jungle", "--plies", 3).out


def test_command_says_when_the_time_ran_out(cli):
    report = cli("mate", "greenwood", "--plies", 31, "--time", 0.05, "--json").json
    assert report["plies"] is None
    assert 2 <= report["proved_plies"] < 31
    assert "time ran out" in cli("mate", "greenwood", "--time", 0.05).out


def test_finished_game_needs_no_search(cli):
    assert "first player has won" in cli("mate", "k4/2G2/1G3/5/5/4K[] b").out


@pytest.mark.parametrize("plies", [0, -1, 101])
def test_depth_out_of_range_is_rejected(cli, plies):
    result = cli("mate", "dobutsu", "--plies", plies)
    assert result.code == 2
    assert "from 1 to 100" in result.err
