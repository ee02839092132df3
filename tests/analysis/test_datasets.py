"""The filters and formats that make a data set, against single probes."""

import csv
import json
import sys

import numpy as np
import pyarrow.parquet
import pytest

import retrozoo
from retrozoo import DRAW, LOSS, dobutsu, jungle
from retrozoo.analysis import export_text
from retrozoo.analysis import sample as sampling
from support import without, without_options

FILTERS = ("non_terminal", "zugzwang", "half_zugzwang")
SMALL = {"game": "dobutsu", "without": without("GC")}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    retrozoo.solve(**SMALL, folder=folder)
    retrozoo.solve("jungle", "RvR", "WvLR", folder=folder)
    with retrozoo.open_tablebase(folder) as tables:
        yield tables


def indices(tables, *arguments, **options):
    blocks = retrozoo.scan(tables, *arguments, **options)
    return [index for rows in blocks for index in rows.indices.tolist()]


def is_terminal(position, value):
    if position.game == "jungle":
        return value.plies in (0, 1)
    lions = [square for square, piece in position.pieces().items() if piece == "l"]
    return bool(position.result()) or any(move.target in lions for move in position.legal_moves())


@pytest.mark.parametrize(
    "table", [SMALL, {"game": "jungle", "material": "RvR"}], ids=["dobutsu", "jungle"]
)
def test_the_filters_keep_what_their_definitions_say(small, table):
    """On each position that a zugzwang filter keeps, and on a sample of them all."""
    kept = {name: set(indices(small, **table, **{name: True})) for name in FILTERS}
    assert all(kept.values())
    both = indices(small, **table, zugzwang=True, half_zugzwang=True)
    assert set(both) == kept["zugzwang"] | kept["half_zugzwang"]
    for chosen in ({"zugzwang": True}, {"half_zugzwang": True}, {}):
        (rows,) = retrozoo.scan(small, **table, **chosen, sample=100 if chosen else 2000)
        for index, position in zip(rows.indices.tolist(), rows.positions(), strict=True):
            value, (board, side, *_) = small.probe(position), position.fen().split()
            passed = type(position)(f"{board} {'bw'[side == 'b']}")
            expected = [False] * 3
            if not is_terminal(position, value):
                outcomes = {value.outcome, small.probe(passed).outcome}
                expected = [True, outcomes == {LOSS}, outcomes == {LOSS, DRAW}]
            assert [index in kept[name] for name in FILTERS] == expected


def test_tanakas_non_terminal_positions_are_counted(cli, folder):
    result = cli(
        "export", "dobutsu", "--reachable", "--non-terminal", "--count", "--tables", folder
    )
    assert result.out == "99485568\n"


@pytest.mark.slow
def test_the_zugzwangs_are_those_of_the_claim_with_any_counterpart(tables):
    assert len(indices(tables, "dobutsu", reachable=True, zugzwang=True)) == 21_896


def test_the_positions_that_the_30_move_rule_changes_are_listed(tables):
    (rows,) = retrozoo.scan(tables, "jungle", "EPvL", changed=True)
    positions = {each for position in rows.positions() for each in (position, position.mirrored())}
    statistics = tables.stats("jungle", "EPvL", dtz=True)
    assert len(positions) == statistics["first"]["changed"] + statistics["second"]["changed"] == 20
    assert {tables.probe_dtz(position).outcome for position in positions} == {DRAW}
    assert rows.outcomes.all()


@pytest.mark.parametrize("run", [1 << 22, 1000], ids=["in memory", "on disk"])
def test_a_shuffle_keeps_the_rows_and_repeats_with_its_seed(small, monkeypatch, run):
    monkeypatch.setattr(sampling, "_RUN", run)
    for sample in (None, 2500, 0):
        options = SMALL | {"sample": sample, "seed": 1}
        mixed = indices(small, **options, shuffle=True, threads=1)
        assert sorted(mixed) == indices(small, **options)
        assert mixed == indices(small, **options, shuffle=True, threads=3)
        assert not mixed or abs(np.corrcoef(mixed, range(len(mixed)))[0, 1]) < 0.1
    assert indices(small, **SMALL, shuffle=True) != indices(small, **SMALL, shuffle=True, seed=1)


@pytest.fixture
def export(cli, small, tmp_path):
    def write(name, *arguments):
        result = cli("export", *arguments, "--output", tmp_path / name, "--tables", small.folder)
        assert result[:2] == (0, "")
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("game", "arguments"),
    [
        (dobutsu, ["dobutsu", *without_options("GC"), "--plies", "0-3"]),
        (dobutsu, ["dobutsu", *without_options("GC"), "--non-terminal"]),
        (jungle, ["jungle", "WvLR"]),
    ],
    ids=["dobutsu", "non-terminal", "jungle"],
)
def test_every_format_says_what_rank_moves_says(export, small, monkeypatch, game, arguments):
    monkeypatch.setattr(sys.modules[retrozoo.scan.__module__], "_BATCH", 25)
    arguments = (*arguments, "--sample", 60, "--shuffle", "--with-moves")
    lines = [*map(json.loads, export("x.jsonl", *arguments).read_text().splitlines())]
    positions = [game.Position(line["position"]) for line in lines]
    assert len(lines) == 60
    for line, position in zip(lines, positions, strict=True):
        value = small.probe(position)
        assert retrozoo.Value(line["outcome"], line["plies"]) == value
        ranked = [
            (game.action_of(position, move), move, v) for move, v in small.rank_moves(position)
        ]
        ranked = sorted(sorted(ranked), key=lambda each: each[2], reverse=True)
        assert line["moves"] == [
            {
                "move": move,
                "action": action,
                "outcome": v.outcome,
                "plies": v.plies,
                "best": v == value,
            }
            | ({"clock_outcome": v.outcome} if game is jungle else {})  # these games are short
            for action, move, v in ranked
        ]
        assert line["best"] == [move for _, move, v in ranked if v == value]

    table = pyarrow.parquet.read_table(export("x.parquet", *arguments))
    assert table.drop_columns("index").to_pylist() == lines

    rows = csv.DictReader(export("x.tsv", *arguments).read_text().splitlines(), delimiter="\t")
    for row, line in zip(rows, lines, strict=True):
        moves = [f"{m['move']}:{m['outcome']}:{m['plies'] or ''}" for m in line["moves"]]
        assert (row["best"].split(), row["moves"].split()) == (line["best"], moves)

    packed = game.pack(positions)
    expected = {"indices": table["index"], "packed": packed, **small.probe_many(packed)._asdict()}
    expected |= {name: getattr(game, name)(packed) for name in ("boards", "hands", "turns")}
    expected |= zip(
        ("legal", "best", "move_outcomes", "move_plies"),
        small.move_values_many(packed),
        strict=True,
    )
    expected |= {"reachable": small.reachable_many(packed)} if game is dobutsu else {}
    if game is jungle:
        expected |= {
            "clock_outcome": expected["outcomes"],
            "move_clock_outcome": expected["move_outcomes"],
        }
    with np.load(export("x.npz", *arguments)) as arrays:
        assert set(arrays) == set(expected)
        assert [name for name in expected if not np.array_equal(arrays[name], expected[name])] == []


def test_a_file_with_no_rows_still_has_its_columns(export):
    arguments = ("jungle", "RvR", "--plies", 200, "--with-moves")
    with np.load(export("x.npz", *arguments)) as arrays:
        assert (arrays["boards"].shape, arrays["best"].shape) == ((0, 9, 7), (0, 32))
    table = pyarrow.parquet.read_table(export("x.parquet", *arguments))
    assert (len(table), table.column_names[-2:]) == (0, ["best", "moves"])


def test_a_failure_leaves_no_partial_file(cli, folder, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(export_text, "format_rows", fail)
    result = cli("export", "jungle", "EvL", "--output", tmp_path / "x.csv", "--tables", folder)
    assert result.code == 2 and "no space left" in result.err
    assert not any(tmp_path.iterdir())


def test_a_missing_table_or_package_spares_the_old_file(cli, folder, tmp_path, monkeypatch):
    (path := tmp_path / "x.parquet").write_text("old")
    table = next(folder.rglob("jungle-EPvL.h5"))
    (tmp_path / table.name).symlink_to(table)
    result = cli("export", "jungle", "EPvL", "--with-moves", "--output", path, "--tables", tmp_path)
    assert result.code == 3 and "retrozoo solve jungle" in result.err
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.delitem(sys.modules, "retrozoo.analysis.export_parquet", raising=False)
    monkeypatch.delattr("retrozoo.analysis.export_parquet", raising=False)
    result = cli("export", "jungle", "EPvL", "--output", path, "--tables", tmp_path)
    assert result.code == 2 and '"parquet" extra' in result.err
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"plies": "10-20"}, "range"),
        ({"outcome": 1}, "unknown outcome"),
        ({"sample": 2.5}, "whole number"),
        ({"seed": -1}, "negative"),
        ({"non_terminal": "no"}, "True or False"),
        ({"changed": True}, "takes no --changed"),
    ],
    ids=str,
)
def test_a_bad_filter_is_refused_at_the_call(small, options, words):
    with pytest.raises(retrozoo.InvalidInputError, match=words):
        retrozoo.scan(small, **SMALL, **options)
