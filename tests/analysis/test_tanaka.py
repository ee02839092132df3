"""Tanaka's three files: writing them, and comparing with them."""

import errno
import gzip
import hashlib
import io
import os
import tarfile
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import retrozoo
from retrozoo import dobutsu
from retrozoo.analysis.tanaka import files, records
from retrozoo.analysis.tanaka.compare import compare_records
from retrozoo.analysis.tanaka.records import Records, position_of
from support import without, without_options

NAMES = ("allstates.dat", "winLoss.dat", "winLossCount.dat")
DTYPES = ("<u8", "i1", "u1")

# A slow solver that shares nothing with retrozoo. A position is (board, hands) as the mover sees
# it, with board[4 * x + y] and the pieces numbered as in the key, the opponent's negative.
CHICK, ELEPHANT, GIRAFFE, HEN, LION = range(1, 6)
STRAIGHT, DIAGONAL = [(0, -1), (0, 1), (-1, 0), (1, 0)], [(-1, -1), (1, -1), (-1, 1), (1, 1)]
STEPS = [[], STRAIGHT[:1], DIAGONAL, STRAIGHT, STRAIGHT + DIAGONAL[:2], STRAIGHT + DIAGONAL]
PIECES = {"C": CHICK, "E": ELEPHANT, "G": GIRAFFE, "L": LION}


def key_of(board, hands):
    keys = [
        sum(piece % 16 << 4 * square for square, piece in enumerate(image))
        for image in (board, board[8:] + board[4:8] + board[:4])
    ]
    return min(keys) + sum(number << 48 + 2 * hand for hand, number in enumerate(hands))


def steps_on(board):
    for origin, piece in enumerate(board):
        for dx, dy in STEPS[max(piece, 0)]:
            x, y = origin // 4 + dx, origin % 4 + dy
            if 0 <= x < 3 and 0 <= y < 4 and board[4 * x + y] <= 0:
                yield origin, 4 * x + y


def successors(board, hands):
    empty = [square for square in range(12) if not board[square]]
    drops = [(-piece, square) for piece in (1, 2, 3) if hands[piece - 1] for square in empty]
    for origin, target in [*steps_on(board), *drops]:
        after, held = list(board), list(hands)
        if taken := -board[target]:
            held[0 if taken == HEN else taken - 1] += 1
        if origin < 0:
            after[target] = -origin
            held[-origin - 1] -= 1
        else:
            promotes = board[origin] == CHICK and target % 4 == 0
            after[origin], after[target] = 0, HEN if promotes else board[origin]
        yield [-piece for piece in reversed(after)], held[3:] + held[:3]


def start_of(material):
    board = [0] * 12
    ranks = dobutsu.Position.start(without=without(material)).fen().partition("[")[0].split("/")
    for y, rank in enumerate(ranks):
        squares = "".join("." * int(each) if each.isdigit() else each for each in rank)
        for x, letter in enumerate(reversed(squares)):
            board[4 * x + y] = PIECES.get(letter, 0) - PIECES.get(letter.swapcase(), 0)
    return board, [0] * 6


@cache
def slowly_solved(material):
    """The three columns, by his recurrence: round n settles what the earlier rounds decide."""
    values, children, queue = {}, {}, [start_of(material)]
    seen = {key_of(*queue[0])}
    for board, hands in queue:
        key = key_of(board, hands)
        if any(board[target] == -LION for _, target in steps_on(board)):
            values[key] = 1, 0
        elif board.index(-LION) % 4 == 3:
            values[key] = -1, 0
        else:
            children[key] = {key_of(*after): after for after in successors(board, hands)}
            queue += [after for child, after in children[key].items() if child not in seen]
            seen.update(children[key])
    for count in range(1, 256):
        found = {}
        for key in children.keys() - values.keys():
            best = -min(values.get(child, (0, 0))[0] for child in children[key])
            found |= {key: (best, count)} if best else {}
        if not found:
            break
        values |= found
    rows = [(key, *values.get(key, (0, 0))) for key in sorted(seen)]
    return [np.array(*each) for each in zip(zip(*rows, strict=True), DTYPES, strict=True)]


def save(folder, columns):
    folder.mkdir(exist_ok=True)
    for name, column in zip(NAMES, columns, strict=True):
        (folder / name).write_bytes(column.tobytes())
    return folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def archive(path, members, mode="w:gz"):
    with tarfile.open(path, mode) as tar:
        for name, data in members:
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return path


@pytest.fixture(scope="module")
def handicap(tmp_path_factory):
    """The options that choose the game with one giraffe and one chick, and its built table."""
    path = tmp_path_factory.mktemp("handicap")
    retrozoo.solve("dobutsu", without=without("GC"), folder=path)
    return [*without_options("GC"), "--tables", path]


@pytest.fixture
def columns(monkeypatch):
    monkeypatch.setattr(files, "_BLOCK", 1000)  # so that a small file has many blocks
    return [column.copy() for column in slowly_solved("GC")]


@pytest.fixture
def export(cli, handicap):
    return lambda *options: cli("export", "dobutsu", "--format", "tanaka", *handicap, *options)


@pytest.fixture
def compare(cli, handicap):
    return lambda path, *options: cli("reproduce", "--outcomes", path, *handicap, *options)


@pytest.mark.parametrize("material", ["", "GC", "CC", "EE"])
def test_the_files_equal_those_of_a_slow_solver(cli, tmp_path, material):
    retrozoo.solve("dobutsu", without=without(material), folder=tmp_path)
    options = [*without_options(material), "--tables", tmp_path, "--output", tmp_path / "a/b"]
    assert cli("export", "dobutsu", "--format", "tanaka", *options) == (0, "", "")
    assert contents(tmp_path / "a/b") == contents(save(tmp_path / "slow", slowly_solved(material)))


@pytest.mark.slow
def test_the_whole_game_has_the_hashes_of_an_independent_solver(cli, folder, tmp_path):
    cli("export", "dobutsu", "--format", "tanaka", "--output", tmp_path, "--tables", folder)
    found = cli("reproduce", "--outcomes", tmp_path, "--tables", folder, "--json")
    hashes = []
    for name in NAMES:
        with (tmp_path / name).open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
        (tmp_path / name).unlink()
    assert hashes == [
        "26d4b50dad8b3f2059a8d40c28d0c45c9a88298c426d03c63fa290b9bd3454a1",
        "b4ef508e7fbb65b68931ab1d1407097958e2047cfa298414d154036216b9abf9",
        "49d42ebf31a6da6e0420644fc3a1199f0c5e938a9ac1af0fe0d9ea3644a1d41e",
    ]
    assert (found.code, found.json["matches"]) == (0, 246_803_167)


def test_a_key_names_its_position():
    assert position_of(0x200D51FB300E) == dobutsu.Position.start()
    board = [0, HEN, 0, LION, 0, 0, 0, 0, -LION, 0, 0, 0]
    assert position_of(key_of(board, [0, 0, 1, 0, 2, 1])) == dobutsu.Position("l2/2+C/3/2L[Ggee] w")
    for key in (0, 0x200D51FB3007, 0x200D51FB300E | 1 << 48, 0x200D51FB300E | 1 << 60):
        assert position_of(key) is None


@pytest.mark.parametrize(("call", "failing"), [("write_all", 5), ("fsync", 3)])
def test_a_full_disk_leaves_all_three_earlier_files(export, tmp_path, monkeypatch, call, failing):
    earlier = contents(save(tmp_path, slowly_solved("")))
    owner, calls = files if call == "write_all" else os, []
    real = getattr(owner, call)

    def fail_once(*arguments):
        calls.append(call)
        if len(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(*arguments)

    export("--output", tmp_path.parent / "compiled")  # the JIT cache syncs its files too
    monkeypatch.setattr(owner, call, fail_once)
    result = export("--output", tmp_path)
    assert result.code == 2 and "no space left on device" in result.err
    assert contents(tmp_path) == earlier


def test_too_little_memory_is_a_clear_error(export, tmp_path, monkeypatch):
    monkeypatch.setattr(records, "usable_memory", lambda: 1000)
    assert "of memory, and only" in export("--output", tmp_path).err
    assert not contents(tmp_path)


def test_a_slow_machine_needs_no_checkpoint_file(export, tmp_path, monkeypatch):
    monkeypatch.setattr("retrozoo.solvers.checkpoint.SECONDS_IN_MEMORY", 0)
    assert export("--output", tmp_path).code == 0


def test_too_small_a_disk_is_refused_before_any_work(export, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "free_disk", lambda _: 1000)
    assert "free" in export("--output", tmp_path / "out").err
    assert not contents(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "give --output FOLDER"),
        ("--output -", "give --output FOLDER"),
        ("--output out.tar.gz", "must be a folder"),
        ("--output file", "must be a folder"),
        ("--output file/out", "not a directory"),
        ("--output out --plies 3", "leave out --plies"),
        ("--output out --unreachable", "leave out --unreachable"),
        ("--output out --with-moves", "leave out --with-moves"),
        ("--output out --json", "leave out --json"),
        ("--output out GvC", "leave out a material"),
        ("--output out --rules no-drops", "leave out --rules"),
        ("--output out --variant 3x5", "leave out --variant"),
    ],
)
def test_export_refuses_what_the_files_cannot_hold(export, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    result = export(*options.split())
    assert result.code == 2 and message in result.err
    assert contents(tmp_path) == {"file": b""}


def test_export_needs_dobutsu_and_its_table(cli, tmp_path):
    options = ["--format", "tanaka", "--output", tmp_path / "out"]
    assert "only for dobutsu" in cli("export", "jungle", *options).err
    assert cli("export", "dobutsu", *options, "--tables", tmp_path).code == 3
    assert not contents(tmp_path)


def test_the_files_are_found_from_their_folder_its_parent_or_any_of_them(
    compare, tmp_path, columns
):
    folder, size = save(tmp_path / "dobutsu", columns), len(columns[0])
    for path in (folder, tmp_path, folder / "winLoss.dat"):
        result = compare(path, "--json")
        totals = [result.json[name] for name in ("rows", "matches", "missing", "extra")]
        assert (result.code, totals, result.json["differences"]) == (0, [size, size, 0, 0], [])
    assert compare(folder).out.startswith(f"{size:,} of {size:,} positions match")


def test_a_comparison_builds_its_table(cli, tmp_path):
    folder, options = save(tmp_path / "files", slowly_solved("")), without_options("")
    assert cli("reproduce", "--outcomes", folder, *options, "--tables", tmp_path / "new").code == 0


@pytest.mark.parametrize(
    ("name", "mode", "order"),
    [
        ("a.tar.gz", "w:gz", (0, 1, 2)),
        ("a.tar (1).gz", "w:gz", (2, 0, 1)),
        ("a.tar", "w", (1, 2, 0)),
    ],
)
def test_an_archive_is_read_in_any_order_and_never_unpacked(
    compare, tmp_path, monkeypatch, columns, name, mode, order
):
    (inner := tmp_path / "inner").mkdir()
    monkeypatch.chdir(inner)
    members = [(f"dobutsu/{NAMES[n]}", columns[n].tobytes()) for n in order]
    others = [("../outside", b"text"), ("dobutsu/._winLoss.dat", b"a Mac's metadata")]
    result = compare(archive(inner / name, others + members, mode), "--json")
    assert (result.code, result.json["matches"]) == (0, len(columns[0]))
    assert sorted(tmp_path.rglob("*")) == [inner, inner / name]


def test_each_kind_of_difference_is_named_as_a_position(compare, tmp_path, columns):
    keys, outcomes, counts = columns
    outcomes[keys == 0x153B], counts[keys == 0x5CBD] = -1, 3
    extra = key_of([0, 0, 0, -LION, 0, 0, 0, 0, LION, 0, 0, 0], [1, 0, 1, 0, 0, 0])
    columns = [column[keys != 0xB0000015D] for column in columns]
    row = int(np.searchsorted(columns[0], extra))
    save(tmp_path, [np.insert(c, row, new) for c, new in zip(columns, (extra, 1, 0), strict=True)])

    result, size = compare(tmp_path), len(keys)
    assert result.code == 1
    assert result.out.splitlines() == [
        "row 1: 2l/2G/2L/2C[] w - - 0 1: published loss with count 0; computed win with count 0",
        "row 49: 2g/2l/2+c/2L[] w - - 0 1: published loss with count 3; computed loss with count 1",
        "missing: l1g/2L/2C/3[] w - - 0 1: computed win with count 1",
        f"row {row + 1:,}: L2/3/3/2l[GC] w - - 0 1: published win with count 0; extra",
        f"{size - 3:,} of {size:,} positions match in outcome and count.",
        "Changed: 2. Reachable but missing: 1. Extra: 1.",
    ]
    found = compare(tmp_path, "--json").json
    assert [found[name] for name in ("rows", "matches", "missing", "extra")] == [
        size,
        size - 3,
        1,
        1,
    ]
    assert found["differences"][1] == {
        "line_number": 49,
        "key": "0x5cbd",
        "position": "2g/2l/2+c/2L[] w - - 0 1",
        "published": {"outcome": "loss", "plies": 4, "count": 3},
        "computed": {"outcome": "loss", "plies": 2, "count": 1},
    }


def test_many_differences_of_one_kind_do_not_hide_another(compare, tmp_path, columns):
    columns[2] += 1
    columns[0][-1] = 2**64 - 1
    found = compare(save(tmp_path, columns), "--json").json
    assert (found["matches"], found["missing"], found["extra"]) == (0, 1, 1)
    *changed, missing, extra = found["differences"]
    assert [each["line_number"] for each in changed] == list(range(1, 11))
    assert missing["published"] is extra["computed"] is extra["position"] is None
    assert "the key 0xffffffffffffffff: published" in compare(tmp_path).out


_ROWS = st.dictionaries(st.integers(0, 12), st.tuples(st.integers(-1, 1), st.integers(0, 1)))
_CUTS = st.lists(st.integers(0, 9), max_size=4).map(sorted)


@given(_ROWS, _CUTS, _ROWS, _CUTS)
def test_the_totals_do_not_depend_on_where_blocks_end(theirs, their_cuts, ours, our_cuts):
    def blocks(rows, cuts):
        table = np.array([(key, *rows[key]) for key in sorted(rows)], int).reshape(-1, 3)
        for block in np.split(table, cuts):
            yield Records(*map(np.ndarray.astype, block.T, DTYPES))

    found = compare_records(blocks(theirs, their_cuts), blocks(ours, our_cuts))
    assert (found["rows"], found["matches"]) == (len(theirs), len(theirs.items() & ours.items()))
    assert found["missing"] == len(ours.keys() - theirs.keys())
    assert found["extra"] == len(theirs.keys() - ours.keys())
    for each in found["differences"]:
        key = int(each["key"], 16)
        assert theirs.get(key) != ours.get(key)
        assert each["line_number"] == (sorted(theirs).index(key) + 1 if key in theirs else None)


def swapped(keys, row):
    return np.concatenate([keys[: row - 1], keys[[row, row - 1]], keys[row + 1 :]])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda k, o, c: (k.view("u1")[:-3], o, c), "allstates.dat is too short"),
        (lambda k, o, c: (k, o[:-1], c), "winLoss.dat is too short"),
        (lambda k, o, c: (k, o, c[:0]), "winLossCount.dat is too short"),
        (lambda k, o, c: (k[:0], o[:0], c[:0]), "are empty"),
        (lambda k, o, c: (swapped(k, 5), o, c), "not sorted: the key in row 6 "),
        (lambda k, o, c: (swapped(k, 2000), o, c), "not sorted: the key in row 2,001 "),
        (lambda k, o, c: (k.repeat(2)[: k.size], o, c), "not sorted: the key in row 2 "),
        (lambda k, o, c: (k.byteswap(), o, c), "does not hold Tanaka's keys"),
        (lambda k, o, c: (k, c, o), "an outcome is 1, 0 or -1"),
        (lambda *_: slowly_solved(""), "LL, not LLGC; use --without chick --without chick"),
    ],
)
def test_short_unsorted_and_foreign_files_are_refused(compare, tmp_path, columns, damage, message):
    result = compare(save(tmp_path, damage(*columns)))
    assert (result.code, result.out) == (2, "")
    assert message in result.err and str(tmp_path) in result.err


def test_a_damaged_or_incomplete_archive_is_refused(compare, tmp_path, columns):
    path, members = tmp_path / "a.tar.gz", [*contents(save(tmp_path, columns)).items()]
    whole = archive(path, members).read_bytes()
    wrong_checksum = whole[:-8] + bytes(4) + whole[-4:]
    short_tar = gzip.compress(gzip.decompress(whole)[:50_000])
    for data in (whole[:-1000], wrong_checksum, short_tar, gzip.compress(b"text"), b"<html>", b""):
        path.write_bytes(data)
        assert "download it again" in compare(path).err
    assert f"there is no {members[0][0]}" in compare(archive(path, members[1:])).err
    assert "more than one" in compare(archive(path, members + members[:1])).err
    assert "no such file" in compare(tmp_path / "absent.tar.gz").err
    (tmp_path / "winLoss.dat").unlink()
    assert "there is no winLoss.dat" in compare(tmp_path).err


@pytest.mark.parametrize("option", ["--column 2", "--from fen", "--rules no-try", "--variant 3x5"])
def test_a_comparison_refuses_options_that_it_cannot_obey(compare, tmp_path, option):
    result = compare(tmp_path, *option.split())
    assert result.code == 2 and f"leave out {option.split()[0]}" in result.err
