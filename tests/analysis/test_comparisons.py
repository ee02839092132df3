"""`stats` on several materials."""

import csv

import pytest

from retrozoo.analysis.plots import plot_materials, plot_shares

COUNTS = ("positions", "wins", "losses", "draws")


@pytest.fixture
def stats(cli, folder):
    return lambda line: cli("stats", *line.split(), "--tables", folder)


def csv_rows(result):
    return list(csv.DictReader(result.out.splitlines()))


def test_the_rows_of_all_three_piece_materials_add_up_to_the_known_total(stats):
    rows = csv_rows(stats("jungle --pieces 3 --each --format csv"))
    assert len({row["material"] for row in rows}) == len(rows) == 2 * 28 * 8
    totals = [sum(int(row[name]) for row in rows) for name in COUNTS]
    assert totals == [54_355_896, 30_277_979, 23_397_652, 680_265]


def test_several_materials_have_the_figures_of_each_alone_in_every_format(stats):
    alone = [stats(f"jungle {name} --dtz --json").json for name in ("LvE", "EPvL")]
    names = (*COUNTS, "longest", "changed")
    expected = [
        [each["material"], side, *(str(each[side][name]) for name in names)]
        for each in alone
        for side in ("first", "second")
    ]
    line = "jungle LvE EPvL --dtz"
    assert [part["first"] for part in stats(f"{line} --json").json["each"]] == [
        each["first"] for each in alone
    ]
    assert [[*row.values()] for row in csv_rows(stats(f"{line} --format csv"))] == expected
    assert [row.split() for row in stats(line).out.replace(",", "").splitlines()[2:-1]] == expected
    latex = stats(f"{line} --format latex").out.replace(",", "").splitlines()
    assert latex[1] == r"\begin{tabular}{llrrrrrr}"
    assert [row.removesuffix(r" \\").split(" & ") for row in latex[4:-2]] == expected


def test_dobutsu_has_tanakas_rows(stats):
    rows = {row["kind"]: int(row["positions"]) for row in csv_rows(stats("dobutsu --format csv"))}
    assert rows == {"reachable": 246_803_167, "terminal": 147_317_599, "non-terminal": 99_485_568}


def test_the_charts_show_the_rat_beating_the_elephant(tables):
    cells = (
        plot_materials(tables.stats("jungle", pieces=2, each=True)).axes[0].images[0].get_array()
    )
    assert cells[0, -1] > 0 > cells[1, -1]  # the rat's column, against the elephant and the lion
    assert (cells == -cells.T).all()
    ranked = plot_materials(tables.stats("jungle", pieces=2, sort="draws")).axes[0].images[0]
    assert sorted(cells.sum(axis=0), reverse=True) == pytest.approx(
        [*ranked.get_array().sum(axis=0)]
    )
    assert (ranked.get_array() == -ranked.get_array().T).all()
    wins, _, losses = plot_shares(tables.stats("jungle", "RvE", each=True)).axes[0].containers
    assert (wins.datavalues > losses.datavalues).all()


@pytest.mark.parametrize(
    "line",
    [
        "dobutsu --each",
        "jungle --each",
        "jungle EvL --json --format csv",
        "jungle EvL --metric wdl --at-home",
        "jungle EvL --sort size",
        "dobutsu --sort wins",
        "dobutsu --space --reachable",
    ],
)
def test_options_that_do_not_fit_are_refused(stats, line):
    assert stats(line)[:2] == (2, "")
