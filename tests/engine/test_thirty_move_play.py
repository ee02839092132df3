"""`hard` under Jungle's 30-move rule."""

import random
import shutil

import pytest

import retrozoo
from retrozoo import DRAW, LOSS, WIN, Engine, History, Side, Value, parse_position

LIMIT = 60
WIN_IN_93 = "7/7/7/7/3e3/p6/7/5E1/5P1 w"
ONE_WIN_IN_TIME = "7/2p4/5e1/7/3P3/7/7/3E3/7 w"
CAPTURE_OR_RUN = "7/6p/7/L6/t6/7/7/7/7 w"


@pytest.fixture(scope="module")
def dtm_tables(folder, tmp_path_factory):
    """The Jungle tables without their DTZ tables."""
    path = tmp_path_factory.mktemp("plain")
    shutil.copytree(folder / "jungle", path / "jungle")
    with retrozoo.open_tablebase(path) as tables:
        yield tables
    shutil.rmtree(path)


def played_out(tables, history, engine, seed=0):
    """The winner, or None. The engine moves first, and its opponent puts the next capture off."""
    choose, side = random.Random(seed).choice, history.position.to_move
    while not (history.ending() or history.draw_offer()):
        if history.position.to_move is side:
            history.push(engine.choose(history).move)
        else:
            ranked = tables.rank_moves_dtz(history.position, history.quiet_plies)
            history.push(choose([move for move, clock in ranked if clock == ranked[0][1]]))
    return history.ending() and history.ending().winner


def wins_by_a_capture(tables, sample, number):
    """Won positions, with their DTZ, in which the shortest win is not the quickest to a capture."""
    won = sample("jungle", 12 * number, lambda value: value.outcome is WIN and value.plies >= 13)
    found = [(position, tables.probe_dtz(position).dtz) for position in won]
    return [(p, dtz) for p, dtz in found if dtz and 2 < dtz < tables.probe(p).plies][:number]


@pytest.mark.parametrize("spare", [0, 8])
@pytest.mark.parametrize("games", [5, pytest.param(150, marks=pytest.mark.slow)])
def test_hard_wins_with_few_plies_to_spare_or_none(tables, sample, games, spare):
    starts, engine = wins_by_a_capture(tables, sample, games), Engine(tables, seed=0)
    assert len(starts) == games
    for position, dtz in starts:
        history = History(position, max(LIMIT - dtz - spare, 0))
        assert played_out(tables, history, engine) is position.to_move, history


def test_hard_takes_the_shortest_of_the_moves_that_win_in_time(tables, sample):
    for position, dtz in wins_by_a_capture(tables, sample, 15):
        for count in range(LIMIT - dtz, max(LIMIT - dtz - 12, 0), -3):
            plain, clocks = (
                dict(tables.rank_moves(position)),
                tables.rank_moves_dtz(position, count),
            )
            shortest = max(plain[move] for move, clock in clocks if clock.outcome is WIN)
            choice = Engine(tables, seed=0).choose(History(position, count))
            assert choice.value == plain[choice.move] == shortest
            assert dict(clocks)[choice.move].outcome is WIN


def test_hard_plays_the_only_win_in_time(tables):
    history, engine = History(parse_position(ONE_WIN_IN_TIME), 12), Engine(tables, seed=1)
    assert engine.choose(history).move == "d5d4"
    assert played_out(tables, history, engine) is Side.FIRST


def test_hard_knows_that_the_win_in_93_is_a_draw(tables):
    position, engine = parse_position(WIN_IN_93), Engine(tables, seed=1)
    choice = engine.choose(position)
    assert (choice.value, choice.clock.outcome) == (Value(WIN, 93), DRAW)
    assert "30-move rule" in choice.notes[0]
    assert tables.probe(position.play(choice.move)).outcome is LOSS  # in case play goes on
    assert played_out(tables, History(position), engine) is None


def test_loser_plays_for_the_30_move_rule(tables, sample):
    for position, _ in wins_by_a_capture(tables, sample, 10):
        lost = position.play(tables.rank_moves_dtz(position)[0][0])
        dtz, engine = tables.probe_dtz(lost).dtz, Engine(tables, seed=0)
        move = engine.choose(History(lost, LIMIT - dtz)).move
        assert dict(tables.rank_moves_dtz(lost))[move].dtz == dtz
        assert played_out(tables, History(lost, LIMIT - dtz + 1), engine) is None


def test_search_does_not_count_on_a_win_that_comes_too_late(tables, dtm_tables):
    """The capture leads to the position after the first move of the win in 93."""
    start = parse_position(WIN_IN_93)
    move = tables.rank_moves(start)[0][0]
    assert (move, tables.probe_dtz(start.play(move)).outcome) == ("f2f3", DRAW)
    position = parse_position("7/7/7/7/3e3/p6/5c1/5E1/5P1 w")
    exact, likely = (
        Engine(t).choose(position, moves=[move], depth=1) for t in (tables, dtm_tables)
    )
    assert (exact.value, likely.value) == (None, None)
    assert abs(exact.score) < 50 < 500 < likely.score


def test_without_dtz_tables_hard_says_so_and_searches_for_a_capture(dtm_tables):
    position = parse_position(CAPTURE_OR_RUN)
    usual = Engine(dtm_tables).choose(History(position, 49))
    assert (usual.move, usual.source, usual.notes) == ("a6d6", "table", ())
    late = Engine(dtm_tables).choose(History(position, 56))
    assert (late.move, late.value, late.clock.outcome) == ("a6a5", Value(WIN, 15), WIN)
    assert "30-move rule" in late.notes[-1]
    assert "run: retrozoo solve jungle" in late.notes[-1]
    searched = Engine(dtm_tables).choose(History(position, 52))
    assert (searched.source, searched.clock.outcome) == ("search", WIN)
    assert searched.value == dict(dtm_tables.rank_moves(position))[searched.move]


def test_without_dtz_tables_hard_keeps_to_the_shortest_win_if_it_proves_no_other(dtm_tables):
    choice = Engine(dtm_tables).choose(parse_position(WIN_IN_93), nodes=5000)
    assert (choice.source, choice.value) == ("table", Value(WIN, 93))
    assert "30-move rule" in choice.notes[0]
