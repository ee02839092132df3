"""`clock`, the value under the 30-move rule, in `probe`, in batches and through the route.

The positions and their values are those of a solver that shares no code with ours.
"""

import json

import pytest
from fastapi.testclient import TestClient

import retrozoo
from retrozoo import parse_history
from retrozoo.web.app import create_app
from retrozoo.web.schemas import Probe

TOO_LONG = "7/7/7/7/3e3/p6/7/5E1/5P1 w"  # a win in 93 that no count allows
ONE_WAY = "7/2p4/5e1/7/3P3/7/7/3E3/7 w - - 12 7"  # of two wins in 49, only d5d4 is in time
LOST_IN_18 = "7/7/4e2/7/7/7/4P2/7/2E4 b"  # with a DTZ of 18 too
DUEL, OVER = "7/7/L6/7/7/w6/7/7/7 w - - 55 1", "3L3/7/7/7/7/w6/7/7/7 b"


@pytest.fixture
def probe(cli, folder):
    return lambda *arguments, tables=folder: cli("probe", *arguments, "--tables", tables)


@pytest.fixture
def batch(probe, tmp_path):
    def run(lines, *options, **where):
        (tmp_path / "batch").write_text("\n".join(lines))
        return probe("--batch", tmp_path / "batch", *options, **where)

    return run


def clocks(result):
    return [json.loads(line)["clock"] for line in result.out.splitlines()]


@pytest.mark.parametrize(("count", "outcome"), [(0, "loss"), (42, "loss"), (43, "draw")])
def test_the_halfmove_clock_changes_only_the_clock_field(probe, count, outcome):
    fen = f"{LOST_IN_18} - - {count} 50"
    report = probe(fen, "--json").json
    assert report["clock"] == {"count": count, "outcome": outcome, "dtz": 18}
    assert (report["outcome"], report["plies"]) == ("loss", 18)
    best = [move["clock"] for move in report["moves"] if move["clock"]["best"]]
    assert best and best == [report["clock"] | {"best": True}] * len(best)
    assert ("30-move rule" in probe(fen).out) == (outcome == "draw")


def test_a_win_that_takes_too_long_is_called_a_draw(probe):
    assert probe(TOO_LONG, "--json").json["clock"] == {"count": 0, "outcome": "draw", "dtz": None}
    assert "would win in 93 plies.\nBut the 30-move rule draws it" in probe(TOO_LONG).out


def test_the_move_that_wins_in_time_is_marked_best(probe):
    moves = probe(ONE_WAY, "--json").json["moves"]
    assert [move["move"] for move in moves if move["best"]] == ["d5d4", "d2e2"]
    assert [move["move"] for move in moves if move["clock"]["outcome"] == "win"] == ["d5d4"]
    out = probe(ONE_WAY).out
    assert "d2e2 would only draw" in out
    assert [line.split()[1] for line in out.splitlines() if line[:1] == "*"] == ["d5d4"]


def test_a_shortest_win_that_comes_too_late_is_not_promised(probe):
    """Ld6 wins in 11 plies with no capture, and only 4 are left. Lxa5 resets the clock."""
    out = probe("7/6p/7/L6/t6/7/7/7/7 w - - 56 70").out
    assert "would win in 11 plies" in out and "A win in time takes at least 15 plies." in out


@pytest.mark.parametrize(
    ("fen", "winner"), [(ONE_WAY, "first"), (LOST_IN_18, "first"), (TOO_LONG, None), (DUEL, None)]
)
def test_the_line_can_be_played_out_under_the_rule(probe, fen, winner):
    line, history = probe(fen, "--line", "--json").json["clock"]["line"], parse_history(fen)
    for move in line:
        assert not history.draw_offer()
        history.push(move)
    assert history.ending().winner == winner if winner else history.draw_offer()
    numbered = probe(fen, "--line").out.splitlines()[-1].rpartition(": ")[2]
    assert [word for word in numbered.split() if word[0].isalpha()] == line


def test_the_web_api_gives_the_same_clock_and_documents_it(probe, tables):
    client = TestClient(create_app(tables), base_url="http://127.0.0.1")
    answer = client.get("/api/probe", params={"position": ONE_WAY, "line": True}).json()
    assert answer == probe(ONE_WAY, "--line", "--json").json
    assert Probe(**answer).model_dump(mode="json", exclude_unset=True) == answer


@pytest.mark.parametrize("times", [1, 400], ids=["singly", "in arrays"])
def test_each_line_of_a_batch_has_its_own_clock(probe, batch, times):
    lines = [TOO_LONG, ONE_WAY, f"{LOST_IN_18} - - 42 1", f"{LOST_IN_18} - - 43 1", OVER]
    expected = [probe(line, "--json").json["clock"] for line in lines]
    assert clocks(batch(lines * times, "--json")) == expected * times
    rows = batch(lines * times).out.splitlines()
    flags = [["30-move-draw"], [], [], ["30-move-draw"], []]
    assert [row.split("\t")[3:] for row in rows] == flags * times
    for start in (0, 1):  # so that the first row has four fields, and then three
        assert batch(rows[start:]).out.splitlines() == rows[start:]


def test_without_its_table_the_clock_is_null_until_solve_builds_it(probe, batch, tmp_path):
    retrozoo.solve("jungle", "LvW", metric="dtm", folder=tmp_path / "plain")
    where = {"tables": tmp_path / "plain"}
    report = probe(DUEL, "--json", **where).json
    assert [each["clock"] for each in (report, *report["moves"])] == [None] * 4
    assert "run: retrozoo solve jungle LvW" in probe(DUEL, **where).err
    assert "It is unknown whether the 30-move rule draws it" in probe(DUEL, **where).out
    assert probe(DUEL.replace("55", "0"), **where).err == ""
    over, in_time = {"count": 0, "outcome": "loss", "dtz": 0}, {"count": 51, "outcome": "win"}
    for times in (1, 700):
        lines = [DUEL, OVER, DUEL.replace("55", "51")] * times
        expected = [None, over, in_time | {"dtz": None}] * times
        assert clocks(batch(lines, "--json", **where)) == expected
        result = batch(lines, **where)
        flags = [row.split("\t")[3:] for row in result.out.splitlines()]
        assert flags == [["30-move-unknown"], [], []] * times
        assert result.err.count("run: retrozoo solve jungle LvW") == 1
    assert clocks(batch([DUEL], "--json", "--solve", **where))[0]["outcome"] == "draw"


def test_dobutsu_has_no_clock(probe):
    assert "clock" not in probe("dobutsu", "--json").out


def test_the_web_api_answers_from_a_wdl_table(wdl_only):
    client = TestClient(create_app(wdl_only), base_url="http://127.0.0.1")
    query = {"position": "7/2P4/7/e6/7/7/7/3E3/6p w", "summary": True}
    answer = client.get("/api/probe", params=query).json()
    assert Probe(**answer).model_dump(mode="json", exclude_unset=True) == answer
    assert (answer["outcome"], answer["plies"], answer["wdl"]) == ("win", None, 2)
    assert {move["best"] for move in answer["moves"] if move["outcome"] == "win"} == {None}
    assert client.get("/api/probe", params=query | {"line": True}).json()["kind"] == "missing_table"
