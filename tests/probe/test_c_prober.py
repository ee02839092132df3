"""The C prober, against the distance tables."""

import ctypes
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import retrozoo
from retrozoo import jungle
from retrozoo.core.position import state_of
from retrozoo.storage.wdl.writer import WdlSolution, write_wdl
from wdl_support import build_wdl, expected_wdl, flipped, open_wdl, wdl_key, wdl_path

HERE = Path(__file__).parent
SOURCE = HERE.parents[1] / "tablebases/probe"
STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
ILLEGAL = 5


def compiled(factory, *arguments):
    program = factory.mktemp("cc") / "program"
    subprocess.run(["cc", *STRICT, *arguments, "-o", program], check=True)
    return program


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build_wdl(tmp_path_factory.mktemp("wdl"), "ETvLR", "EPvL", "ERvLR")


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    program = compiled(tmp_path_factory, "-O2", *SOURCE.glob("*.c"))

    def run(fens, *arguments):
        text = "".join(f"{fen}\n" for fen in fens)
        return subprocess.run([program, *arguments], input=text, capture_output=True, text=True)

    return run


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = compiled(tmp_path_factory, "-O1", "-shared", "-fPIC", SOURCE / "jungle_wdl.c")
    loaded = ctypes.CDLL(path)
    loaded.jungle_wdl_open.restype = ctypes.POINTER(ctypes.c_char)
    return loaded


@pytest.fixture(scope="module")
def fuzz(tmp_path_factory):
    sanitizers = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    program = compiled(tmp_path_factory, "-O1", *sanitizers, f"-I{SOURCE}", HERE / "fuzz.c")

    def run(table, scratch, damage, versions, packed, due):
        rows = np.column_stack([packed["squares"].reshape(-1, 16), packed["turn"], due.view("u1")])
        command = [program, table, scratch, damage, str(versions)]
        done = subprocess.run(command, input=rows.tobytes(), capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return int(done.stdout)

    return run


def probe_rows(library, tables, packed):
    rows = zip(packed["squares"], packed["turn"].tolist(), strict=True)
    return [library.jungle_wdl_probe(tables, squares.tobytes(), turn) for squares, turn in rows]


@pytest.mark.parametrize("name", ["RvE", "LvEW", "ETvLR", "LRvET", "ERvLR"])
def test_the_example_prints_the_values_of_the_distance_tables(probe, built, folder, name):
    packed, due = expected_wdl(folder, name, sample=500_000)
    rows = np.union1d(np.arange(2000), np.flatnonzero(due % 2)[:500])
    done = probe([position.fen() for position in jungle.unpack(packed[rows])], built)
    assert (done.returncode, list(map(int, done.stdout.split()))) == (0, due[rows].tolist())


@pytest.mark.parametrize(
    ("rules", "flags"),
    [("leiden", 3), ("tiger-lengthwise-only,elephant-never-takes-rat,trapped-cannot-capture", 28)],
)
@pytest.mark.parametrize("name", ["ERvT", "TRvR", "TRvE"])
def test_house_rules_are_followed(library, tmp_path, name, rules, flags):
    retrozoo.solve("jungle", name, rules=rules, folder=tmp_path)
    tables = library.jungle_wdl_open(bytes(build_wdl(tmp_path, name, rules=rules)), flags)
    packed, due = expected_wdl(tmp_path, name, rules)
    assert probe_rows(library, tables, packed) == due.tolist()
    library.jungle_wdl_close(tables)


@pytest.mark.parametrize(
    ("code", "value", "one_ply_earlier"),
    [(1, 2, -2), (2, 0, 0), (3, -2, 2), (4, 1, -1), (5, -1, 1), (6, -2, 1), (7, 2, -1)],
)
def test_a_quiet_move_to_the_last_ply_is_too_late(probe, tmp_path, code, value, one_ply_earlier):
    """A made-up table of one code, since no small table has a win with a DTZ of 60."""
    counts = dict.fromkeys(("positions", "wins", "losses", "draws", "changed"), 0)
    statistics = {"first": counts, "second": counts}
    solution = WdlSolution(lambda _: np.full((1, 49, 64), code, np.uint8), statistics)
    write_wdl(wdl_path(tmp_path, "EvL"), wdl_key("EvL"), solution)
    fens, due = [f"l6/7/7/7/7/7/7/7/6E {turn}" for turn in "wb"], [value, one_ply_earlier]
    assert list(map(int, probe(fens, tmp_path).stdout.split())) == due
    assert [open_wdl(tmp_path).probe(state_of(jungle.Position(fen))) for fen in fens] == due


def test_threads_share_the_tables(library, built, folder):
    packed, due = expected_wdl(folder, "ETvLR", sample=5000)
    tables = library.jungle_wdl_open(bytes(built), 0)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: probe_rows(library, tables, packed), range(4)))
    assert found == [due.tolist()] * 4
    assert library.jungle_wdl_largest(tables) == 4
    library.jungle_wdl_close(tables)


@pytest.mark.parametrize(
    ("animals", "turn"),
    [
        ({7: 0, 15: 0}, 0),  # on one square
        ({7: 22, 15: 0}, 0),  # an elephant in the water
        ({7: 3, 15: 0}, 0),  # in its own den
        ({7: 59, 15: 3}, 0),  # both in a den
        ({7: 64, 15: 1}, 0),
        ({7: 0, 15: 1}, 2),
        ({}, 0),
    ],
)
def test_squares_that_are_no_position_are_an_error(library, built, animals, turn):
    tables = library.jungle_wdl_open(bytes(built), 0)
    squares = bytes(animals.get(animal, 63) for animal in range(16))
    assert library.jungle_wdl_probe(tables, squares, turn) == ILLEGAL
    library.jungle_wdl_close(tables)


def test_the_example_names_each_error_and_goes_on(probe, built, tmp_path):
    shutil.copy(wdl_path(built, "EvL"), tmp_path)
    data = (path := wdl_path(built, "EPvL")).read_bytes()
    (tmp_path / path.name).write_bytes(flipped(data, 8 * len(data) - 200))
    answers = {
        "7/7/3P3/7/7/7/l6/7/6E w": "damaged",
        "7/7/3P3/7/7/7/r6/7/6E w": "missing",
        "7/7/3E3/7/7/7/l6/7/6E w": "illegal",
        "7/7/3E3/7/7/7/l6/7 w": "illegal",
        "7" * 1000: "illegal",
        "": "illegal",
        "7/7/3E3/7/7/7/l6/7/7 w - - 0 1": "2",
    }
    done = probe(answers, tmp_path)
    assert (done.returncode, done.stdout.split()) == (1, list(answers.values()))
    assert probe(list(answers)[-1:], tmp_path, "leiden").stdout == "missing\n"
    assert probe([], tmp_path, "laiden").returncode == probe([], tmp_path / "none").returncode == 2


@pytest.mark.parametrize("rules", ["standard", "leiden,tiger-lengthwise-only"])
@pytest.mark.parametrize("damage", [lambda data: flipped(data, 170), lambda data: data[:20]])
def test_a_damaged_header_is_told_from_a_missing_table(probe, tmp_path, rules, damage):
    path = wdl_path(build_wdl(tmp_path, "EvL", rules=rules), "EvL", rules)
    path.write_bytes(damage(path.read_bytes()))
    fens = ["7/7/3E3/7/7/7/l6/7/7 w", "7/7/3e3/7/7/7/L6/7/7 w", "7/7/3R3/7/7/7/r6/7/7 w"]
    assert probe(fens, tmp_path, rules).stdout.split() == ["damaged", "damaged", "missing"]
    assert probe(fens, tmp_path, "leiden").stdout.split() == ["missing"] * 3


def test_the_committed_table_of_format_3_still_reads(probe, folder):
    packed, due = expected_wdl(folder, "EvL")
    fens = [position.fen() for position in jungle.unpack(packed)]
    found = probe(fens, HERE.parent / "fixtures/format-3").stdout.split()
    assert list(map(int, found)) == due.tolist()


@pytest.mark.parametrize(("damage", "versions"), [("flips", 2500), ("cuts", 200)])
def test_damage_gives_no_wrong_value(fuzz, built, folder, tmp_path, damage, versions):
    positions = expected_wdl(folder, "EvL", sample=200)
    assert fuzz(wdl_path(built, "EvL"), tmp_path, damage, versions, *positions) > 100


@pytest.mark.slow
def test_no_flipped_bit_gives_a_wrong_value(fuzz, built, folder, tmp_path):
    path, positions = wdl_path(built, "EvL"), expected_wdl(folder, "EvL", sample=200)
    assert fuzz(path, tmp_path, "flips", 8 * path.stat().st_size, *positions) > 1000


def test_a_forged_table_cannot_lead_the_prober_out_of_bounds(fuzz, built, folder, tmp_path):
    positions = expected_wdl(folder, "ETvLR", sample=300)
    assert fuzz(wdl_path(built, "ETvLR"), tmp_path, "forgeries", 400, *positions) > 0
