"""A FEN's halfmove clock is never dropped, and `solve jungle` builds the DTZ tables too."""

import pickle
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import retrozoo
from retrozoo import DRAW, LOSS, WIN, Engine, History, Value, jungle, parse_position

RACE = "7/6e/7/7/7/E6/5P1/7/7 w - - {} 30"  # won with DTZ 17, so up to count 43


@pytest.mark.parametrize(("count", "outcome"), [(43, WIN), (44, DRAW)])
@pytest.mark.parametrize(
    "read",
    [
        parse_position,
        jungle.Position,
        lambda fen: parse_position(fen).mirrored(),
        lambda fen: parse_position(fen).swapped(),
        lambda fen: pickle.loads(pickle.dumps(parse_position(fen))),
        lambda fen: retrozoo.parse_history(fen).position,
        lambda fen: eval(repr(parse_position(fen)), {"jungle": jungle}),
    ],
)
def test_a_position_keeps_the_halfmove_clock_of_its_fen(tables, read, count, outcome):
    position = read(RACE.format(count))
    assert position.quiet_plies == History(position).quiet_plies == count
    assert tables.probe_dtz(position).outcome == outcome
    assert tables.rank_moves_dtz(position)[0][1].outcome == outcome


def test_the_engine_sees_the_halfmove_clock_of_a_position(tables):
    position = parse_position("7/2p4/5e1/7/3P3/7/7/3E3/7 w - - 12 7")
    assert {Engine(tables, seed=seed).choose(position).move for seed in range(8)} == {"d5d4"}


def test_quiet_plies_overrides_the_halfmove_clock_of_the_fen(tables):
    position = parse_position(RACE.format(44))
    assert tables.probe_dtz(position, quiet_plies=0).outcome == WIN
    assert History(position, 3).position.quiet_plies == 3
    assert History(position).fen() == RACE.format(44)
    assert position == parse_position(RACE.format(0))


def test_a_mate_must_come_before_the_halfmove_clock_runs_out():
    fen = "7/7/3L3/7/7/7/7/7/6e w - - {} 40"  # two steps from the den
    assert retrozoo.find_mate(parse_position(fen.format(57)), 3).plies == 3
    assert retrozoo.find_mate(parse_position(fen.format(58)), 3).plies is None


@given(st.integers(1, 70), st.randoms())
def test_moves_advance_the_halfmove_clock_and_captures_reset_it(count, random):
    position = parse_position(f"7/2L1d2/1t2E2/Rr1e3/7/7/1T2l2/2Cw3/7 w - - {count} 9")
    history = History(position)
    for _ in range(6):
        if not position.legal_moves():
            break
        move = random.choice(position.legal_moves())
        declined = count >= 60  # playing on starts the count again
        count = 0 if move.target in position.pieces() else 1 if declined else count + 1
        position = position.play(move)
        history.push(move)
        assert position.quiet_plies == history.position.quiet_plies == count


def test_a_value_of_unknown_length_changes_sides_too():
    assert Value(WIN).one_ply_earlier() == Value(LOSS)
    assert Value(LOSS).one_ply_earlier() == Value(WIN)
    assert Value(DRAW).one_ply_earlier() == Value(DRAW)
    ranked = [Value(LOSS, 200), Value(LOSS), Value(DRAW), Value(WIN), Value(WIN, 201)]
    assert all(worse < better for worse, better in pairwise(ranked))


def test_a_default_solve_lets_the_engine_keep_a_win(cli, tmp_path):
    assert cli("solve", "jungle", "EPvEP", "--tables", tmp_path).code == 0
    fen = "7/2p4/5e1/7/3P3/7/7/3E3/7 w - - 12 7"
    assert cli("bestmove", fen, "--json", "--tables", tmp_path).json["move"] == "d5d4"


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ("", ["jungle-EvL", "jungle-dtz-EvL"]),
        ("--dtz", ["jungle-EvL", "jungle-dtz-EvL"]),
        ("--metric dtz --metric DTM", ["jungle-EvL", "jungle-dtz-EvL"]),
        ("--metric dtm", ["jungle-EvL"]),
        ("--metric dtz", ["jungle-dtz-EvL"]),
    ],
)
def test_metric_chooses_exactly_those_tables(cli, tmp_path, options, names):
    assert cli("solve", "jungle", "EvL", *options.split(), "--tables", tmp_path).code == 0
    assert sorted(path.stem for path in tmp_path.rglob("*.h5")) == names


def test_dtz_tables_alone_cannot_tell_how_many_outcomes_change(cli, tables, tmp_path):
    retrozoo.solve("jungle", pieces=2, metric="dtz", folder=tmp_path)
    alone = retrozoo.open_tablebase(tmp_path).stats("jungle", pieces=2, metric="dtz")
    assert alone == tables.stats("jungle", pieces=2, dtz=True) | {"changed": None}
    assert "unknown" in cli("stats", "jungle", "EvL", "--metric", "dtz", "--tables", tmp_path).out


def test_a_metric_with_no_game_passes_over_games_that_lack_it(cli):
    names = cli("solve", "--metric", "dtz", "--dry-run", "--json").json["tables"]
    assert names
    assert all(name.startswith("jungle-dtz-") for name in names)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("solve dobutsu --metric dtz", "needs the 30-move rule"),
        ("solve jungle EvL --metric dtc", 'unknown metric "dtc"'),
        ("stats jungle EvL --metric dtm --metric dtz", "one metric at a time"),
    ],
)
def test_a_metric_that_does_not_apply_is_refused(cli, command, cause):
    result = cli(*command.split())
    assert (result.code, cause in result.err) == (2, True)
