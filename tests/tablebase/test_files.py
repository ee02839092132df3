"""Table files under locks, descriptor limits, symlinks and rebuilds, none of which is damage."""

import errno
import os
import resource
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import pytest

import retrozoo
from retrozoo import jungle
from retrozoo.storage import reader
from retrozoo.storage.folder import table_files
from support import run_process

FIXTURES = Path(__file__).parents[1] / "fixtures"
FEN = "7/7/E6/7/7/l6/7/7/7 w"
POSITION = retrozoo.parse_position(FEN)
VALUE = retrozoo.open_tablebase(FIXTURES / "format-1").probe(POSITION)


@pytest.fixture
def table(tmp_path):
    return Path(shutil.copy(FIXTURES / "format-2" / "jungle-EvL.h5", tmp_path))


@pytest.mark.parametrize("locking", [None, False, True, "best-effort"])
@pytest.mark.parametrize("mode", ["r", "r+"])
def test_a_table_opens_beside_the_users_own_h5py(table, mode, locking):
    with h5py.File(table, mode, locking=locking), retrozoo.open_tablebase(table.parent) as tables:
        assert tables.probe(POSITION) == VALUE


HOLD = "import h5py, sys; f = h5py.File(sys.argv[1], 'r+', locking={}); print(flush=True); input()"


@pytest.mark.parametrize("locking", [True, False])
def test_a_table_that_another_program_writes_to_is_not_called_damaged(cli, table, locking):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD.format(locking), table], **pipes) as other:
        other.stdout.readline()
        for command in (["probe", FEN], ["tables"], ["solve", "jungle", "EvL"]):
            result = cli(*command, "--tables", table.parent)
            assert result.code == 2 and "another program has it open for writing" in result.err
            assert "--force" not in result.err
        other.communicate(b"\n")
    assert cli("probe", FEN, "--tables", table.parent).code == 0


@pytest.mark.parametrize("number", [errno.EACCES, errno.EIO, errno.ESTALE, errno.EMFILE])
def test_a_failure_of_the_system_is_named(cli, table, monkeypatch, number):
    def fail(*_, **__):
        raise OSError(number, "Unable to synchronously open file")

    monkeypatch.setattr(h5py, "File", fail)
    result = cli("probe", FEN, "--tables", table.parent)
    cause = "too many files" if number == errno.EMFILE else os.strerror(number).lower()
    assert result.code == 2 and f"cannot read {table}: {cause}" in result.err


def test_many_tables_need_few_descriptors(cli, folder):
    command = ("stats", "jungle", "--pieces", "3", "--json", "--tables", folder)
    limited = run_process(
        *command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (12, 12))
    )
    assert limited.json == cli(*command).json


def test_closing_breaks_no_reader(folder):
    tables, chosen = retrozoo.open_tablebase(folder), ("jungle", "ELvTR")
    sizes, positions = [], list(jungle.unpack(jungle.Indexer("ERvL").positions(np.arange(50))))
    for rows in retrozoo.scan(tables, *chosen, plies=20):
        tables.close()
        sizes.append(len(rows))
    assert len(sizes) > 1 and sum(sizes) == sum(map(len, retrozoo.scan(tables, *chosen, plies=20)))
    values = [tables.probe(position) for position in positions]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda p: tables.close() or tables.probe(p), positions)) == values


@pytest.mark.parametrize("at", [20, 100, 400, -20])
@pytest.mark.parametrize("repair", ["rebuilt", "copied over"])
def test_a_table_that_was_repaired_is_opened_again(table, at, repair):
    sound, damaged = table.read_bytes(), bytearray(table.read_bytes())
    damaged[at] ^= 1
    table.write_bytes(damaged)
    with retrozoo.open_tablebase(table.parent) as tables:
        with pytest.raises(retrozoo.CorruptTableError) as kept_alive:
            tables.probe(POSITION)
        if repair == "rebuilt":
            retrozoo.solve("jungle", "EvL", folder=table.parent, force=True)
        else:
            table.write_bytes(sound)
        assert tables.probe(POSITION) == VALUE and kept_alive


def test_a_table_replaced_before_its_damage_showed_is_opened_again(table, monkeypatch):
    monkeypatch.setattr(reader, "_FRESH_SECONDS", 0)
    with h5py.File(table, "r+") as file:
        file["values"].id.write_direct_chunk((0,), bytes(100))
    with retrozoo.open_tablebase(table.parent) as tables:
        tables.stats("jungle", "EvL")
        retrozoo.solve("jungle", "EvL", folder=table.parent, force=True)
        assert tables.probe(POSITION) == VALUE


def test_a_small_table_of_format_1_is_checked_against_its_digest(cli, tmp_path):
    with h5py.File(shutil.copy(FIXTURES / "format-1" / "jungle-EvL.h5", tmp_path), "r+") as file:
        file["values"][jungle.Indexer("EvL").index(POSITION)] = 77
    result = cli("probe", FEN, "--tables", tmp_path)
    assert result.code == 4 and "digest" in result.err
    assert cli("verify", "--quick", "--tables", tmp_path).code == 1


@pytest.mark.parametrize("name", ["my tables", "it's $HOME; #", "-x", "~tables"])
@pytest.mark.parametrize(
    "command", [["probe", FEN], ["stats", "jungle", "EvL", "--at-home"]], ids=str
)
def test_the_suggested_command_works_when_pasted(cli, tmp_path, monkeypatch, name, command):
    monkeypatch.chdir(tmp_path)
    result = cli(*command, f"--tables={name}")
    assert result.code == 3
    assert cli(*shlex.split(result.err.split("run: retrozoo ")[1])).code == 0
    assert cli(*command, f"--tables={name}").code == 0
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_cycles_of_symlinks_are_searched_once(cli, table):
    (inner := table.parent / "inner").mkdir()
    table = table.rename(inner / table.name)
    for name, target in {"a": ".", "b": ".", "c": "inner", "d.h5": "d.h5", "e.h5": "x"}.items():
        (inner.parent / name).symlink_to(target)
    (inner / "up").symlink_to("..")
    os.mkfifo(inner / "pipe.h5")
    assert table_files(inner.parent) == [table]
    assert cli("probe", FEN, "--tables", inner.parent).code == 0
    assert cli("probe", "dobutsu", "--tables", inner.parent).code == 3


@pytest.mark.parametrize("given", ["a\0b", 7, ["tables"]], ids=repr)
def test_a_folder_that_is_not_a_path_is_rejected(given):
    with pytest.raises(retrozoo.InvalidInputError, match="folder"):
        retrozoo.open_tablebase(given)
