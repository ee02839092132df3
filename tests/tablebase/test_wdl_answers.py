"""What probes, arrays and batches make of WDL tables, against the distance tables."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

import retrozoo
from retrozoo import DRAW, WIN, Engine, Value, dobutsu, jungle
from retrozoo.core.errors import CorruptTableError, InvalidInputError, MissingTableError
from retrozoo.tablebase import report
from wdl_support import (
    CURSED_WIN,
    LONG_WIN,
    MATERIAL,
    WINNING_CAPTURE,
    build_wdl,
    wdl_path,
)


@pytest.mark.parametrize("metrics", ["wdl", "dtm dtz", "wdl dtm", "wdl dtz"])
def test_any_tables_that_can_tell_give_the_wdl_value(folder_with, each_wdl, metrics):
    tables, (packed, due) = retrozoo.open_tablebase(folder_with(*metrics.split())), each_wdl
    assert [tables.probe_wdl(position) for position in jungle.unpack(packed)] == due.tolist()
    values = tables.probe_wdl_many(packed)
    assert (values.dtype, values.tolist()) == (np.int8, due.tolist())


@pytest.mark.parametrize("metric", ["dtm", "dtz"])
def test_one_distance_table_cannot_tell_a_cursed_win(folder_with, metric):
    tables = retrozoo.open_tablebase(folder_with(metric))
    won, cursed = jungle.Position(LONG_WIN), jungle.Position(CURSED_WIN)
    assert tables.probe_wdl(won) == tables.probe_wdl_many(jungle.pack([won]))[0] == 2
    with pytest.raises(MissingTableError, match="solve jungle EPvEP --metric wdl"):
        tables.probe_wdl_many(jungle.pack([won, cursed]))


def test_dobutsu_has_no_cursed_values(tables):
    start = dobutsu.Position.start()
    assert tables.probe_wdl(start) == tables.probe_wdl_many(dobutsu.pack([start]))[0] == -2


def test_an_array_may_mix_rules_and_metrics(folder_with):
    path = build_wdl(folder_with("dtm"), "EvR", rules="elephant-takes-rat")
    fen = "7/7/7/7/7/7/7/2rE3/7 w"
    packed = jungle.pack([jungle.Position(fen), jungle.Position(fen, "elephant-takes-rat")])
    with retrozoo.open_tablebase(path) as tables:
        assert tables.probe_wdl_many(packed).tolist() == [-2, 2]
        assert [each.tolist() for each in tables.probe_many(packed)] == [[-1, 1], [4, -1]]
        packed["rules"][1] = 255
        with pytest.raises(InvalidInputError, match="1"):
            tables.probe_wdl_many(packed)


def test_a_wdl_table_gives_outcomes_and_no_plies(wdl_only, each_wdl):
    packed, due = each_wdl
    outcomes, plies = wdl_only.probe_many(packed)
    assert (outcomes.tolist(), set(plies.tolist())) == (np.sign(due).tolist(), {-1})
    assert wdl_only.probe(jungle.Position(CURSED_WIN)) == Value(WIN, None)


def test_move_values_claim_only_what_is_true(wdl_only, tables, each_wdl):
    found, due = wdl_only.move_values_many(each_wdl[0]), tables.move_values_many(each_wdl[0])
    assert np.array_equal(found.outcomes, due.outcomes)
    assert ((found.plies == due.plies) | (found.plies == -1)).all()
    assert not (found.best & ~due.best).any()
    is_certain = (each_wdl[1] == 0) | (due.plies == 1).any(axis=1)
    assert np.array_equal(found.best[is_certain], due.best[is_certain])


def test_a_policy_is_scored_on_outcomes_alone(wdl_only, tables, each_wdl):
    legal = tables.move_values_many(each_wdl[0]).legal
    found, due = wdl_only.score_policy(each_wdl[0], legal), tables.score_policy(each_wdl[0], legal)
    assert found.keeps_outcome == pytest.approx(due.keeps_outcome)
    assert (found.by_outcome[DRAW], found.by_plies) == (due.by_outcome[DRAW], {})
    assert np.isnan(found.best)
    assert "unknown" in str(found)


@pytest.mark.parametrize("count", [0, 1, 59, 60])
def test_a_probe_claims_only_what_is_true(cli, folder_with, folder, each_wdl, count):
    path, (packed, values) = folder_with("wdl"), each_wdl
    for position, value in zip(jungle.unpack(packed[::6]), values[::6], strict=True):
        fen = position.fen().replace(" 0 1", f" {count} 40")
        found, due = (cli("probe", fen, "--json", "--tables", at).json for at in (path, folder))
        assert (found["wdl"], due["wdl"]) == (value, value)
        assert (found["outcome"], found["plies"]) == (due["outcome"], None)
        assert (found["clock"] is None) == (abs(value) == 2 and 0 < count < 60)
        moves = {move["move"]: move for move in due["moves"]}
        for ours, true in [(found, due), *((each, moves[each["move"]]) for each in found["moves"])]:
            assert ours["outcome"] == true["outcome"]
            assert ours["plies"] in (None, true["plies"])
            assert ours.get("best") in (None, true.get("best"))
            assert not ours["clock"] or ours["clock"]["outcome"] == true["clock"]["outcome"]


@pytest.mark.parametrize("metrics", ["wdl", "wdl dtm", "wdl dtz", "dtm", "dtm dtz"])
def test_a_batch_is_the_same_by_arrays(cli, folder_with, each_wdl, tmp_path, monkeypatch, metrics):
    fens = [position.fen() for position in jungle.unpack(each_wdl[0][::3])]
    lines = [fen.replace(" 0 1", f" {count} 40") for fen in fens for count in (0, 30, 60)]
    (batch := tmp_path / "positions.txt").write_text("\n".join(lines))
    command = "probe", "--batch", batch, "--json", "--tables", folder_with(*metrics.split())
    singly = cli(*command)
    monkeypatch.setattr(report, "_MIN_FOR_NUMBA", 0)
    monkeypatch.setattr(report, "_MIN_ARRAY_SIZE", 0)
    monkeypatch.delattr(report, "value_report")
    assert (singly.code, len(singly.out.splitlines())) == (0, len(lines))
    assert cli(*command) == singly


@pytest.mark.parametrize(
    "command",
    [("probe", LONG_WIN, "--line"), ("book", LONG_WIN), ("export", "jungle", MATERIAL)],
    ids=lambda command: command[0],
)
def test_what_needs_distances_names_the_dtm_table(cli, folder_with, command):
    result = cli(*command, "--tables", folder_with("wdl"))
    assert result.code == 3
    assert "run: retrozoo solve jungle EPvEP --tables" in result.err


def test_a_probe_does_not_import_numba(folder_with):
    command = ["-X", "importtime", "-m", "retrozoo", "probe", CURSED_WIN, "--json", "--tables"]
    done = subprocess.run([sys.executable, *command, folder_with("wdl")], capture_output=True)
    assert json.loads(done.stdout)["wdl"] == 1
    assert b"numba" not in done.stderr


READERS = {
    "probe": lambda tables, position: tables.probe(position),
    "array": lambda tables, position: tables.probe_wdl_many(jungle.pack([position])),
    "search": lambda tables, _: Engine(tables).choose(jungle.Position(WINNING_CAPTURE), depth=1),
}


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
@pytest.mark.parametrize("damage", ["cut short", "zeroed blocks"])
def test_a_table_that_is_damaged_in_use_is_refused_until_mended(
    folder_with, tmp_path, read, damage
):
    shutil.copytree(folder_with("wdl") / "jungle-wdl", tmp_path / "jungle-wdl")
    path, position = wdl_path(tmp_path, MATERIAL), jungle.Position(LONG_WIN)
    tables, sound = retrozoo.open_tablebase(tmp_path), path.read_bytes()
    read(tables, position)
    start, size = (int.from_bytes(sound[at : at + 4], "little") for at in (36, 40))
    zeroed = sound[:start] + bytes(size) + sound[start + size :]
    path.write_bytes(sound[:600] if damage == "cut short" else zeroed)
    with pytest.raises(CorruptTableError, match=r"damaged.*EPvEP --metric wdl --force"):
        read(tables, position)
    path.write_bytes(sound)
    read(tables, position)
    assert tables.probe_wdl(position) == 2


def test_a_distance_table_is_used_as_soon_as_it_is_built(tmp_path):
    position = jungle.Position("7/7/3E3/7/7/7/7/7/l6 w")
    tables = retrozoo.open_tablebase(build_wdl(tmp_path, "EvL"))
    assert tables.probe(position) == Value(WIN)
    retrozoo.solve("jungle", "EvL", folder=tmp_path)
    assert tables.probe(position) == Value(WIN, 3)
