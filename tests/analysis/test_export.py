import csv
import json
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

import retrozoo
from retrozoo import dobutsu, jungle
from support import COMMAND, without, without_options

SMALL = ("dobutsu", *without_options("GC"))


@pytest.fixture
def export(cli):
    def rows(tables, *arguments):
        result = cli("export", *arguments, "--tables", tables.folder)
        assert result.code == 0
        return list(csv.DictReader(result.out.splitlines()))

    return rows


def test_rows_are_unique_and_say_what_a_probe_says(export, small):
    rows = export(small, *SMALL)
    positions = [dobutsu.Position(row["position"]) for row in rows]
    indexer, packed = dobutsu.Indexer(without("GC")), dobutsu.pack(positions)
    assert (
        indexer.indices(packed).tolist()
        == np.flatnonzero(indexer.valid(np.arange(indexer.size))).tolist()
    )
    fens = [position.fen() for position in positions]
    assert [row["position"] for row in rows] == ["'" * fen.startswith("+") + fen for fen in fens]
    assert any(fen.startswith("+") for fen in fens)  # which a spreadsheet takes for a formula
    assert [int(row["plies"] or -1) for row in rows] == small.probe_many(packed).plies.tolist()
    assert [row["reachable"] == "true" for row in rows] == small.reachable_many(packed).tolist()
    reachable = Counter(row["outcome"] for row in rows if row["reachable"] == "true")
    stats = small.stats("dobutsu", without=without("GC"))
    assert reachable == Counter(win=stats["wins"], loss=stats["losses"], draw=stats["draws"])


@pytest.mark.parametrize(
    ("options", "keeps"),
    [
        (["--outcome", "draw"], lambda row: row["outcome"] == "draw"),
        (["--outcome", "win", "--outcome", "draw"], lambda row: row["outcome"] != "loss"),
        (["--plies", "0-2"], lambda row: row["plies"] in ("0", "1", "2")),
        (["--plies", "9-"], lambda row: int(row["plies"] or 0) >= 9),
        (["--unreachable"], lambda row: row["reachable"] == "false"),
        (["GvC"], lambda row: "G" in row["position"] and "c" in row["position"]),
    ],
    ids=["draws", "two outcomes", "short", "long", "unreachable", "material"],
)
def test_a_filter_keeps_exactly_its_rows(export, small, options, keeps):
    kept = export(small, *SMALL, *options)
    assert kept and kept == list(filter(keeps, export(small, *SMALL)))


def test_a_sample_repeats_with_its_seed_on_any_number_of_threads(export, tables):
    arguments = ("jungle", "ERvLT", "--outcome", "draw", "--sample", "50")
    one = export(tables, *arguments, "--seed", "1", "--threads", "1")
    assert len({row["position"] for row in one}) == 50
    assert {row["outcome"] for row in one} == {"draw"}
    assert one == export(tables, *arguments, "--seed", "1", "--threads", "7")
    assert one != export(tables, *arguments, "--seed", "2")


def test_json_lines_of_a_material_that_shares_its_table(cli, tables):
    lines = cli("export", "jungle", "CvW", "--json", "--tables", tables.folder).out.splitlines()
    weights = 0
    for row in map(json.loads, lines):
        position = jungle.Position(row["position"])
        assert sorted(position.pieces().values()) == ["C", "w"]
        assert retrozoo.Value(row["outcome"], row["plies"]) == tables.probe(position)
        weights += 1 if position == position.mirrored() else 2
    assert weights == 2 * 49 * 48


@pytest.mark.parametrize(
    ("name", "first_line"),
    [
        ("a.csv", "position,outcome,plies,clock_outcome\n"),
        ("a.TSV", "position\toutcome\tplies\tclock_outcome\n"),
        ("a.ndjson", '{"position": "'),
        ("a.txt", "position,outcome,plies,clock_outcome\n"),
    ],
)
def test_the_format_is_the_one_in_the_files_name(cli, folder, tmp_path, name, first_line):
    cli("export", "jungle", "CvW", "--sample", 1, "--output", tmp_path / name, "--tables", folder)
    assert (tmp_path / name).read_text().startswith(first_line)


def test_the_longest_wins_are_twelve(export, tables):
    assert len(export(tables, "dobutsu", "--reachable", "--plies", "173")) == 12


def test_arrays_show_boards_and_hands(small):
    rows = next(retrozoo.scan(small, "dobutsu", without=without("GC"), sample=200))
    numbers = {"C": 1, "E": 2, "G": 3, "L": 4, "+C": 5}
    for position, board, hands in zip(rows.positions(), rows.boards(), rows.hands(), strict=True):
        expected = np.zeros((4, 3), int)
        for square, piece in position.pieces().items():
            number = numbers[piece.upper()] * (1 if piece.isupper() else -1)
            expected[int(square[1]) - 1, "abc".index(square[0])] = number
        assert board.tolist() == expected.tolist()
        assert hands[1, numbers["G"]] == position.hand("second").count("G")


@pytest.mark.parametrize(
    "arguments",
    [
        ["dobutsu", "--plies", "9-3"],
        ["dobutsu", "--sample", "-1"],
        ["dobutsu", "GGGvC"],
        ["jungle"],
        ["jungle", "EvL", "--reachable"],
    ],
    ids=" ".join,
)
def test_a_bad_filter_is_refused_before_any_output(cli, folder, arguments):
    assert cli("export", *arguments, "--tables", folder)[:2] == (2, "")


def test_a_terminal_shows_progress_until_the_first_row(cli, folder, monkeypatch):
    monkeypatch.setattr(sys, "stderr", sys.stdout)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = cli("export", "jungle", "EvL", "--sample", 2, "--tables", folder).out
    before, rows = shown.split("position,outcome,plies,clock_outcome\n")
    assert "Exporting" in before and rows.count("\n") == 2 and "\r" not in rows


def test_a_closed_pipe_ends_it_quietly(folder):
    command = [*COMMAND, "export", "dobutsu", "--tables", folder]
    with subprocess.Popen(command, stdout=-1, stderr=-1) as process:
        assert process.stdout.readline() == b"position,outcome,plies,reachable\n"
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (0, b"")


@pytest.mark.slow
def test_all_reachable_rows_make_the_published_total(folder):
    command = [*COMMAND, "export", "dobutsu", "--reachable", "--tables", folder]
    with subprocess.Popen(command, stdout=-1) as process:
        lines = sum(block.count(b"\n") for block in iter(lambda: process.stdout.read(1 << 20), b""))
    assert lines - 1 == 246_803_167


def test_stats_saves_a_plot(cli, folder, tmp_path):
    arguments = ("stats", "jungle", "ERvLT", "--tables", folder, "--plot")
    assert cli(*arguments, tmp_path / "depths.png").code == 0
    assert (tmp_path / "depths.png").read_bytes().startswith(b"\x89PNG")
    assert cli(*arguments, tmp_path / "depths.doc").code == 2


@pytest.mark.parametrize("command", ["stats jungle EvL --plot", "export jungle EvL --output"])
def test_a_file_that_cannot_be_written_is_named(cli, folder, tmp_path, command):
    result = cli(*command.split(), tmp_path / "nowhere" / "out.png", "--tables", folder)
    assert result.code == 2
    assert "cannot write" in result.err and "no such file or directory" in result.err
