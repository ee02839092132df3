"""The table file: what it promises to strangers, and what it does about damage."""

import shlex
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import retrozoo
from retrozoo import jungle
from support import digest_by_the_manual

FIXTURES = [Path(__file__).parents[1] / f"fixtures/format-{n}/jungle-EvL.h5" for n in (1, 2)]
FIXTURE = FIXTURES[-1]
FEN = "7/7/E6/7/7/l6/7/7/7 w"


@pytest.fixture
def table(tmp_path):
    return Path(shutil.copy(FIXTURE, tmp_path))


def everything(folder):
    indexer = jungle.Indexer("EvL")
    indices = np.arange(indexer.size)
    with retrozoo.open_tablebase(folder) as tables:
        values = tables.probe_many(indexer.positions(indices[indexer.valid(indices)]))
        return values.outcomes.tolist(), values.plies.tolist(), tables.stats("jungle", "EvL")


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.parent.name)
def test_a_table_of_every_format_opens_whole_and_has_todays_digest(tmp_path, fixture):
    (built,) = retrozoo.solve("jungle", "EvL", folder=tmp_path, metric="dtm")
    assert everything(fixture.parent) == everything(tmp_path)
    with retrozoo.open_tablebase(fixture.parent) as tables:
        assert [result.failures for result in retrozoo.verify(tables, "jungle", "EvL")] == [0]
    with h5py.File(fixture) as file:
        assert file.attrs["digest"].decode() == built.digest


@pytest.mark.parametrize("name", ["dobutsu.h5", "jungle/jungle-ELvEL.h5"])
def test_h5py_alone_reads_a_table_and_its_digest(folder, name):
    with h5py.File(folder / name) as file:
        assert file["values"].compression == "gzip"
        assert digest_by_the_manual(file) == file.attrs["digest"].decode()


def edit(change):
    def apply(path):
        with h5py.File(path, "r+") as file:
            change(file)

    return apply


def replace_values(make):
    def change(file):
        values = file["values"][:]
        del file["values"]
        make(file, values)

    return edit(change)


def virtual(file, values):
    layout = h5py.VirtualLayout(values.shape, values.dtype)
    layout[:] = h5py.VirtualSource(FIXTURE, "values", values.shape)
    file.create_virtual_dataset("values", layout)


def stored(file, values, **options):
    usual = {"data": values, "compression": "gzip", "fletcher32": True}
    file.create_dataset("values", **usual | options)


def unfiltered(file):
    file["values"].id.write_direct_chunk((0,), file["values"][:].tobytes(), filter_mask=3)


DAMAGE = {
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-40]),
    "empty": lambda path: path.write_bytes(b""),
    "text": lambda path: path.write_text("hello"),
    "another HDF5 file": lambda path: h5py.File(path, "w").close(),
    "other rules": edit(lambda file: file.attrs.modify("rules", np.bytes_("leiden"))),
    "odd statistics": edit(lambda file: file.attrs.create("statistics", "[1]")),
    "a value erased": replace_values(lambda file, values: stored(file, values * 0)),
    "chunks never written": replace_values(
        lambda file, values: stored(file, None, shape=values.shape, dtype="u1")
    ),
    "another shape": replace_values(lambda file, values: stored(file, values[1:])),
    "another type": replace_values(lambda file, values: stored(file, values.astype("i2"))),
    "no gzip": replace_values(lambda file, values: stored(file, values, compression=None)),
    "no checksums": replace_values(lambda file, values: stored(file, values, fletcher32=False)),
    "filters skipped": edit(unfiltered),
    "an older version": edit(lambda file: file.attrs.modify("format_version", 1)),
    "another metric": edit(lambda file: file.attrs.modify("metric", np.bytes_("dtz"))),
    "another variant": edit(lambda file: file.attrs.create("variant", np.bytes_("ranks = 5"))),
    "virtual": replace_values(virtual),
    "a link": replace_values(
        lambda file, _: file.__setitem__("values", h5py.ExternalLink(FIXTURE, "values"))
    ),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damage_is_exit_code_4_and_the_remedy_works(cli, table, damage):
    damage(table)
    result = cli("probe", FEN, "--tables", table.parent)
    assert (result.code, result.out) == (4, "")
    remedy = shlex.split(result.err.split("run: retrozoo ")[1])
    assert cli(*remedy).code == 0
    assert cli("probe", FEN, "--tables", table.parent).code == 0


def test_a_newer_format_is_refused_and_left_alone(cli, table):
    edit(lambda file: file.attrs.modify("format_version", 4))(table)
    before = table.read_bytes()
    for command in (
        ["probe", FEN],
        ["stats", "jungle", "EvL"],
        ["solve", "jungle", "EvL"],
        ["tables"],
    ):
        result = cli(*command, "--tables", table.parent)
        assert result.code == 4 and "upgrade retrozoo" in result.err
    assert table.read_bytes() == before


def test_tables_lists_sizes_and_digests(cli, table):
    (entry,) = cli("tables", "--json", "--tables", table.parent).json["tables"]
    with h5py.File(table) as file:
        assert (entry["bytes"], entry["digest"]) == (
            table.stat().st_size,
            digest_by_the_manual(file),
        )


def test_the_folder_is_the_option_then_the_variable_then_tablebases(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RETROZOO_TABLES", "variable")
    assert retrozoo.open_tablebase("option").folder == Path("option")
    assert retrozoo.open_tablebase().folder == Path("variable")
    monkeypatch.delenv("RETROZOO_TABLES")
    assert retrozoo.open_tablebase().folder.parts[-2:] == ("retrozoo", "tablebases")
    Path("tablebases").mkdir()
    assert retrozoo.open_tablebase().folder == Path("tablebases")
