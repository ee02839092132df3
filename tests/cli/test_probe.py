"""`retrozoo probe` for one position. Tanaka published the values of the start and its moves."""

import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from retrozoo import parse_position

START = "gle/1c1/1C1/ELG[] w - - 0 1"
LION_AND_WOLF = "7/7/L6/7/7/w6/7/7/7 w"


@pytest.fixture
def probe(cli, folder):
    return lambda *arguments: cli("probe", *arguments, "--tables", folder)


def test_json_gives_the_value_and_the_moves_best_first(probe):
    report = probe("dobutsu", "--json").json
    moves = report.pop("moves")
    assert report == {
        "game": "dobutsu", "position": START, "to_move": "first",
        "outcome": "loss", "plies": 78, "reachable": True,
    }  # fmt: skip
    assert [(move["plies"], move["best"]) for move in moves[:3]] == [(78, True)] * 3
    assert moves[3:] == [
        {"move": "b2b3", "san": "Cxb3", "outcome": "loss", "plies": 76, "best": False}
    ]


def test_moves_are_played_before_the_lookup(probe):
    report = probe("dobutsu", "--moves", "+B3B2HI", "--json").json
    assert (report["to_move"], report["outcome"], report["plies"]) == ("second", "win", 75)


def test_a_move_that_begins_with_a_minus_is_no_option(probe):
    report = probe("rkb/1P1/3/BKR w P 2", "--moves", "-C1B2ZO", "--json").json
    assert report["position"] == "gl1/1e1/3/ELG[Cc] w - - 0 2"


def test_the_line_ends_the_game_in_as_many_plies_as_promised(probe):
    line = probe("dobutsu", "--line", "--to", "tanaka", "--json").json["line"]
    assert len(line) == 78
    assert "the second player has won" in probe("dobutsu", "--moves", " ".join(line)).out


def test_a_finished_game_needs_no_table(cli):
    report = cli("probe", "dobutsu", "--moves", "b2b3 a4a3 b3b4+", "--json").json
    assert (report["outcome"], report["plies"], report["moves"]) == ("loss", 0, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
@pytest.mark.parametrize("notation", ["fen", "tanaka", "kif"])
def test_a_position_may_be_in_a_file(probe, tmp_path, encoding, notation):
    text = "# 2024/01/02\n開始日時：2024/01/02\n終了日時：2024/01/03\n" * (notation == "kif")
    text += parse_position(START).write(notation)
    (tmp_path / "saved").write_text(text + "\n\n", encoding, newline="\r\n")
    assert probe(tmp_path / "saved", "--json").json["position"] == START


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "holds no position"),
        (f"{START}\n{START}", "use probe --batch"),
        ("\n" * 70_000, "over 64 kB"),
    ],
    ids=["empty", "two", "huge"],
)
def test_a_file_must_hold_one_position(probe, tmp_path, content, words):
    (tmp_path / "saved").write_text(content)
    result = probe(tmp_path / "saved")
    assert (result.code, result.out) == (2, "")
    assert words in result.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "give a position or --batch"),
        (("missing.fen",), "no such file"),
        (("gle/1c1/1C1/ELG[]", "w"), "text with blanks needs quotes"),
        (("dobutsu", "--moves", "b2b3 b2b3"), "move 2: "),
        (("dobutsu", "--column", "1"), "only for a --batch"),
        (("--batch", "-", "--line"), "only for a single position"),
        (("dobutsu", "--svg", "no/such/folder.svg"), "cannot write"),
        (("gorogoro",), "has no tables"),
    ],
)
def test_bad_input_exits_with_2(probe, arguments, words):
    result = probe(*arguments)
    assert (result.code, result.out) == (2, "")
    assert words in result.err


def test_a_missing_table_exits_with_3_and_says_how_to_build_it(cli):
    result = cli("probe", LION_AND_WOLF)
    assert result.code == 3
    assert "run: retrozoo solve jungle LvW" in result.err


def test_solve_builds_the_missing_table_and_a_damaged_one_exits_with_4(cli, probe, tmp_path):
    built = cli("probe", LION_AND_WOLF, "--solve", "--json", "--tables", tmp_path)
    assert built.json == probe(LION_AND_WOLF, "--json").json
    damaged = shutil.copytree(tmp_path, tmp_path / "damaged")
    for table in damaged.rglob("*.h5"):
        table.write_bytes(table.read_bytes()[:500])
    assert cli("probe", LION_AND_WOLF, "--tables", damaged).code == 4


def test_the_picture_has_each_piece_on_its_square_or_in_its_hand(probe, tmp_path):
    assert probe("dobutsu", "--moves", "b2b3", "--svg", tmp_path / "board.svg").code == 0
    picture = ElementTree.parse(tmp_path / "board.svg")

    def pieces(place):
        found = picture.iterfind(f".//*[@{place}]")
        return {
            g.get(place): p.get("data-piece") for g in found for p in g.iterfind("*[@data-piece]")
        }

    assert pieces("data-hand") == {"first": "C"}
    assert pieces("data-square") == {
        "a4": "g", "b4": "l", "c4": "e", "b3": "C", "a1": "E", "b1": "L", "c1": "G",
    }  # fmt: skip


def test_a_piped_board_is_ascii_with_a_legend(probe):
    out = probe("dobutsu").out
    assert out.isascii() and "\x1b" not in out
    assert "4 | g  l  e |" in out and "G giraffe" in out
    assert "~~ water" in probe(LION_AND_WOLF).out


@pytest.mark.parametrize(
    ("variables", "animals", "colour"),
    [
        ({}, True, True),
        ({"NO_COLOR": "1"}, True, False),
        ({"RETROZOO_ASCII": "1"}, False, True),
        ({"TERM": "linux"}, False, True),
        ({"TERM": "dumb"}, False, False),
    ],
)
def test_a_terminal_gets_animals_and_colour_if_it_can_show_them(
    probe, monkeypatch, variables, animals, colour
):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for name, value in (
        {"TERM": "xterm", "NO_COLOR": "", "RETROZOO_ASCII": ""} | variables
    ).items():
        monkeypatch.setenv(name, value)
    out = probe("dobutsu").out
    assert ("🦁" in out, out.isascii(), "\x1b[" in out) == (animals, not animals, colour)


@pytest.mark.parametrize("position", ["dobutsu", LION_AND_WOLF])
def test_a_cold_probe_imports_no_compiler(folder, position):
    command = [sys.executable, "-X", "importtime", "-m", "retrozoo", "probe", position, "--line"]
    done = subprocess.run([*command, "--tables", folder], capture_output=True, check=True)
    modules = {line.split()[-1].partition(b".")[0] for line in done.stderr.splitlines()}
    assert b"h5py" in modules
    assert not modules & {b"numba", b"llvmlite", b"tqdm", b"matplotlib"}
