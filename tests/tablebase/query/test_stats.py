"""Where `stats` takes its figures from, and how it sorts them."""

import csv
import shutil
import subprocess
import sys

import pytest

import retrozoo
from retrozoo.tablebase.catalogue import without_histograms
from support import without

EVERY_OUTCOME = ["win", "draw", "loss"]


def figures(statistics):
    """Leave out the title, and which of the equally long wins is shown."""
    if isinstance(statistics, list):
        return [*map(figures, statistics)]
    if not isinstance(statistics, dict):
        return statistics
    left_out = ("title", "filters", "position")
    return {name: figures(value) for name, value in statistics.items() if name not in left_out}


@pytest.mark.parametrize(
    ("materials", "options"),
    [
        ((), {"pieces": 2}),
        ((), {"pieces": 2, "to_move": "second"}),
        (("LvEP", "WvDR"), {"dtz": True}),
        (("RvEL",), {"to_move": "second"}),
    ],
    ids=str,
)
def test_counting_every_position_gives_the_solvers_totals(tables, materials, options):
    stored = tables.stats("jungle", *materials, **options)
    counted = tables.stats("jungle", *materials, **options, outcome=EVERY_OUTCOME)
    assert figures(counted) == figures(stored)


def test_counting_the_reachable_positions_gives_the_solvers_totals(small):
    options = {"without": without("GC")}
    stored = small.stats("dobutsu", **options)
    counted = small.stats("dobutsu", **options, reachable=True, non_terminal=True)
    assert counted.items() >= (stored["non_terminal"] | {"by_plies": stored["by_plies"]}).items()
    owners = small.stats("dobutsu", "GCv", "GvC", "CvG", "vGC", **options)["each"]
    assert sum(part["reachable"] for part in owners) == stored["reachable"]


def test_the_changed_positions_are_all_draws_under_the_rule(tables):
    counts = tables.stats("jungle", "LvEP", changed=True, metric="dtz")["first"]
    assert counts["positions"] == counts["draws"] == counts["changed"] == 12


@pytest.mark.parametrize(
    "line",
    [
        "dobutsu",
        "jungle WvLR TLvEC --dtz",
        "jungle --pieces 3",
        "jungle --pieces 2 --sort draws --to-move second",
    ],
)
def test_the_catalogue_answers_as_the_tables_would_and_says_so(cli, folder, tmp_path, line):
    def drop_histograms(found):
        parts = {"each": [*map(without_histograms, found["each"])]} if "each" in found else {}
        return without_histograms(found) | parts

    built, unbuilt = (("stats", *line.split(), "--tables", each) for each in (folder, tmp_path))
    found = cli(*unbuilt, "--json").json
    assert found.pop("source") == "catalogue"
    assert (command := found.pop("command")).startswith(f"retrozoo solve {line.split()[0]}")
    assert found == drop_histograms(cli(*built, "--json").json)
    *same, last = cli(*unbuilt).out.splitlines()
    assert same == cli(*built).out.splitlines() and "catalogue" in last and command in last
    as_csv = cli(*unbuilt, "--format", "csv")
    assert as_csv.out == cli(*built, "--format", "csv").out and "catalogue" in as_csv.err


def test_built_tables_and_the_catalogue_add_up(folder, tables, tmp_path):
    shutil.copy(folder / "jungle" / "jungle-EvL.h5", tmp_path)
    with retrozoo.open_tablebase(tmp_path) as some:
        assert "source" not in some.stats("jungle", "EvL")
        total = some.stats("jungle", pieces=2)
    assert (total["source"], total["draws"], "by_plies" in total) == ("catalogue", 12_890, False)


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("jungle --pieces 3 --each --at-home", "jungle --pieces 3 --tables"),
        ("jungle EvL --outcome win", "jungle EvL"),
        ("jungle EvL --rules tiger-lengthwise-only", "jungle EvL"),
        ("dobutsu --zugzwang", "dobutsu"),
        ("dobutsu GGEEvCC", "dobutsu"),
        ("dobutsu --plot depths.png", "dobutsu"),
    ],
)
def test_what_the_catalogue_cannot_answer_needs_the_table(cli, tmp_path, line, command):
    result = cli("stats", *line.split(), "--tables", tmp_path)
    assert result[:2] == (3, "") and f"retrozoo solve {command}" in result.err


def test_the_guide_has_percentages_and_is_sorted_by_them(cli, folder):
    line = ("stats", "jungle", "--pieces", 2, "--each", "--at-home", "--tables", folder)
    plain, by_wins = (
        list(csv.DictReader(cli(*line, *more, "--format", "csv").out.splitlines()))
        for more in ((), ("--sort", "wins"))
    )
    assert by_wins == sorted(plain, key=lambda row: -int(row["wins"])) != plain
    assert len(plain) == 64 and {row["positions"] for row in plain} == {"400"}
    for name in ("wins", "losses", "draws"):
        assert all(float(row[f"{name}_percent"]) == int(row[name]) / 4 for row in plain)
    in_json = cli(*line, "--sort", "wins", "--json").json["each"]
    assert [part["material"] for part in in_json] == [row["material"] for row in by_wins]


@pytest.mark.parametrize("materials", ["EvL", "EvL RvR", "--pieces 2 --each"])
def test_no_positions_make_a_table_of_zeros_and_no_plot(cli, folder, tmp_path, materials):
    line = ("stats", "jungle", *materials.split(), "--plies", 200, "--tables", folder)
    assert cli(*line).out.splitlines()[-1].split()[-5:] == ["0"] * 5
    assert cli(*line, "--plot", tmp_path / "none.png").code == 2


def test_totals_need_no_compiler(tmp_path):
    code = "import sys, retrozoo; retrozoo.open_tablebase(sys.argv[1]).stats('jungle', 'EvL')"
    subprocess.run(
        [sys.executable, "-c", f"{code}; assert 'numba' not in sys.modules", tmp_path], check=True
    )
