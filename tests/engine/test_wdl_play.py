"""The engine with WDL tables, judged by the distance tables."""

import numpy as np
import pytest

import retrozoo
from retrozoo import WIN, Engine, History, Value, jungle
from retrozoo.engine.types import reported_score
from wdl_support import LONG_WIN, MATERIAL, WINNING_CAPTURE, expected_wdl


def test_the_engine_keeps_the_wdl_value_and_claims_only_what_is_true(wdl_only, tables, each_wdl):
    engine = Engine(wdl_only, seed=0)
    for position, value in zip(jungle.unpack(each_wdl[0][::2]), each_wdl[1][::2], strict=True):
        choice = engine.choose(position, nodes=300)
        assert -tables.probe_wdl(position.play(choice.move)) >= value
        true = dict(tables.rank_moves(position))[choice.move]
        assert choice.value in (true, Value(true.outcome))
        assert np.sign(reported_score(choice)) == int(value / 2)


@pytest.mark.parametrize(("metrics", "fen"), [("wdl", None), ("wdl dtz", LONG_WIN)])
def test_the_engine_wins_against_perfect_defence(folder_with, tables, folder, metrics, fen):
    packed, _ = expected_wdl(folder, MATERIAL, sample=2000)
    outcomes, dtz = tables.probe_dtz_many(packed)
    start = jungle.Position(fen) if fen else jungle.unpack(packed[(outcomes > 0) & (dtz > 20)])[0]
    engines = Engine(retrozoo.open_tablebase(folder_with(*metrics.split())), seed=0), Engine(tables)
    history = History(start)
    while not (history.ending() or history.draw_offer()):
        history.push(engines[len(history.moves) % 2].choose(history, nodes=30_000).move)
    assert history.ending().winner is start.to_move


def test_the_search_finds_a_winning_capture_and_claims_no_length(wdl_only, tables):
    choice = Engine(wdl_only).choose(jungle.Position(WINNING_CAPTURE), depth=2)
    assert tables.probe_wdl(jungle.Position(WINNING_CAPTURE).play(choice.move)) == -2
    assert (choice.move, choice.value, choice.clock.outcome) == ("d2e2", Value(WIN), WIN)
    assert choice.score == 20_000 - 1


def test_a_dtm_table_still_gives_the_search_the_length(folder_with, tables):
    both, position = (
        retrozoo.open_tablebase(folder_with("wdl", "dtm")),
        jungle.Position(WINNING_CAPTURE),
    )
    scores = [Engine(each, seed=0).choose(position, depth=2).score for each in (both, tables)]
    assert scores[0] == scores[1] > 29_900


def test_the_engine_names_the_five_piece_build(tables):
    notes = Engine(tables).choose(jungle.Position(WINNING_CAPTURE), depth=1).notes
    assert "run: retrozoo solve jungle --pieces 5 --metric wdl" in notes[-1]
