"""Reviewing the moves that no table covers, and those that the 30-move rule decides."""

import os
import re
import shutil
import threading
from itertools import count
from types import SimpleNamespace

import pytest
from benchmarks import tactics

import retrozoo
from retrozoo import InvalidInputError, parse_records, review_record
from retrozoo.engine import types

OPEN_DEN = "7/1dlc3/r1petL1/3wR2/7/3W3/1E5/2C1DP1/1T5 b\na7a6"  # loses in 7 more plies
LOST_LION = "l5t/1d3c1/r1p1w1e/7/7/6L/E1W1P1R/1C3D1/T6 w\ng4g5 b8b7 g5g6 g7g6"
MISSED_MATE = "2k2/5/2P2/5/5/2K2[G] w\nc1c2"
TOO_LATE = "7/2p4/5e1/7/3P3/7/7/3E3/7 w - - 12 7\n"


@pytest.fixture(autouse=True)
def steady_clock(monkeypatch):
    """Each look at the clock takes 1 ms, so that a busy machine searches as far as an idle one."""
    ticks = count()
    monkeypatch.setattr(types, "time", SimpleNamespace(perf_counter=lambda: next(ticks) / 1000))


def reviewed(tables, text, **options):
    (record,) = parse_records(text)
    return review_record(tables, record, **options)


def test_leaving_the_den_open_is_a_proved_blunder(tables):
    (move,) = reviewed(tables, OPEN_DEN)["moves"]
    assert [move[field] for field in ("mark", "before", "after", "plies")] == [None] * 4
    engine = move["engine"]
    assert (engine["mark"], engine["proved"], engine["score"]) == ("blunder", True, 8 - 30_000)
    assert engine["best"] in ("d8e8", "e7e8")


def test_losing_a_lion_is_an_estimated_blunder(tables):
    review = reviewed(tables, LOST_LION, time=0.06)
    walk, take = (move["engine"] for move in review["moves"][2:])
    assert (walk["mark"], walk["proved"], take["mark"]) == ("blunder", False, "best")
    assert walk["score"] < -200 < 200 < take["score"]
    assert (review["searched"]["first"]["blunders"], review["last_blunder"]) == (1, None)


def test_missed_mate_is_shown_with_the_mate(cli, folder):
    out = cli("review", MISSED_MATE, "--tables", folder, "--time", 0.02).out
    assert re.search(r"@c5#?: proved win within 1 ply", out)


def test_text_says_how_sure_each_value_is(cli, folder):
    game = "7/1Lc4/7/7/7/7/w6/7/R5d w\nb8c8 a3a4"
    out = cli("review", game, "--tables", folder).out
    assert "proved win within 5 plies" in out and "exact loss in 4 plies" in out
    assert "forced ends" in out
    out = cli("review", "a3a4", "--start", "jungle", "--time", 0.02).out
    assert "estimate" in out and "forced ends" not in out


def test_annotated_pgn_has_the_estimates_once_however_often_it_is_reviewed(tables):
    text = LOST_LION
    for _ in range(2):
        (record,) = parse_records(text)
        text = retrozoo.annotated_pgn(record, review_record(tables, record, time=0.03))
    (record,) = parse_records(text)
    assert [len(record.comments[ply]) for ply in (1, 2, 3, 4)] == [1] * 4
    assert len(record.variations[3]) == 1
    assert "Lg6 $4 {estimate -" in " ".join(text.split())


def test_zero_time_or_a_stop_skips_the_search_and_the_listener_gets_progress(tables):
    assert [move["engine"] for move in reviewed(tables, LOST_LION, time=0)["moves"]] == [None] * 4
    stop, heard = threading.Event(), []

    def listener(done, plies):
        heard.append((done, plies))
        if done == 2:
            stop.set()

    moves = reviewed(tables, LOST_LION, time=0.02, stop=stop, listener=listener)["moves"]
    assert heard == [(1, 4), (2, 4)]
    assert [move["engine"] is None for move in moves] == [False, False, True, True]


@pytest.mark.parametrize("seconds", ["-1", "nan", "inf"])
def test_impossible_time_is_refused(cli, seconds):
    result = cli("review", "b2b3", f"--time={seconds}")
    assert (result.code, result.out) == (2, "")


def test_text_in_place_of_a_record_or_of_the_tables_is_refused(tables):
    with pytest.raises(InvalidInputError, match="parse_records"):
        review_record(tables, "b2b3")
    with pytest.raises(InvalidInputError, match="open_tablebase"):
        review_record("tablebases", *parse_records("b2b3"))


def test_shortest_win_is_a_blunder_if_it_comes_too_late(tables):
    (late,), (timely,) = (reviewed(tables, TOO_LATE + move)["moves"] for move in ("d2e2", "d5d4"))
    assert (late["mark"], late["after"], late["best"]) == ("blunder", "win", ["d5d4"])
    assert (late["clock"]["outcome"], timely["clock"]["outcome"]) == ("draw", "win")
    assert (timely["mark"], timely["after"], timely["engine"]) == ("best", "win", None)


def test_review_without_dtz_tables_says_so_and_sees_the_limit_when_it_is_near(folder, tmp_path):
    shutil.copytree(folder / "jungle", tmp_path / "jungle", copy_function=os.symlink)
    with retrozoo.open_tablebase(tmp_path) as tables:
        assert "EPvEP's DTZ" in reviewed(tables, TOO_LATE + "d2e2")["notes"][0]
        (move,) = reviewed(tables, "7/6p/7/L6/t6/7/7/7/7 w - - 56 70\na6d6")["moves"]
    assert (move["mark"], move["draws_by"]) == ("blunder", "the 30-move rule")


@pytest.mark.parametrize(("games", "least"), [(1, 1), pytest.param(40, 36, marks=pytest.mark.slow)])
def test_review_finds_planted_blunders(tables, games, least):
    assert tactics.blunders_found(tables, "jungle", games, time=0.1) >= least
