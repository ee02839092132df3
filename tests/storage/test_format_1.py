"""A table of format 1 has no checksums in its chunks, yet a flipped bit never gives a value."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import pytest
from isal import isal_zlib

import retrozoo
from retrozoo import jungle
from retrozoo.core.position import state_of
from retrozoo.engine.eval import jungle_tables
from retrozoo.engine.tb_probe import BY_DTM, PageLoader, new_page_table
from retrozoo.games.jungle.rules import STATE_SIZE
from retrozoo.storage import reader
from retrozoo.storage.format import CHUNK_BYTES

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1" / "jungle-EvL.h5"
MATERIAL = "ERvLT"  # 7 MB unpacked


def write_format_1(source, path):
    """As docs/table-format.md gives it: no metric or variant, and no Fletcher-32."""
    with h5py.File(source) as new, h5py.File(path, "w", libver=("v110", "v110")) as old:
        for name in new:
            data = new[name]
            copy = old.create_dataset(name, data.shape, "u1", chunks=data.chunks, compression=1)
            for start in range(0, data.size, data.chunks[0]):
                copy.id.write_direct_chunk((start,), data.id.read_direct_chunk((start,))[1][:-4])
        for name in ("format", "game", "rules", "material", "statistics", "digest"):
            old.attrs[name] = new.attrs[name]
        old.attrs["format_version"] = np.int64(1)


def flip_that_gzip_misses(path):
    """A byte's offset in the file and its damaged value, and the indices that it changes."""
    with h5py.File(path) as file:
        chunks = []
        file["values"].id.chunk_iter(chunks.append)
    sound = path.read_bytes()
    for chunk in sorted(chunks, key=lambda chunk: chunk.size):
        stream = bytearray(sound[chunk.byte_offset :][: chunk.size])
        truth = isal_zlib.decompress(stream)
        for at, bit in np.ndindex(len(stream), 8):
            stream[at] ^= 1 << bit
            with suppress(isal_zlib.error):
                data = isal_zlib.decompress(stream, bufsize=2 * CHUNK_BYTES)
                if data != truth and len(data) == len(truth):
                    changed = np.frombuffer(data, "u1") != np.frombuffer(truth, "u1")
                    indices = chunk.chunk_offset[0] + np.flatnonzero(changed)
                    return chunk.byte_offset + at, stream[at], indices
            stream[at] ^= 1 << bit
    raise AssertionError("gzip notices every flip")


@pytest.fixture(scope="module")
def sound(folder, tmp_path_factory):
    """The table, the flip, and positions whose bytes it changes."""
    path = tmp_path_factory.mktemp("format-1") / f"jungle-{MATERIAL}.h5"
    write_format_1(folder / "jungle" / path.name, path)
    at, byte, indices = flip_that_gzip_misses(path)
    indexer = jungle.Indexer(MATERIAL)
    return path, (at, byte), indexer.positions(indices[indexer.valid(indices)])


def damage(path, at, byte, keeps_time):
    """A failing disk changes no time stamp."""
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(at)
        file.write(bytes([byte]))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns + (0 if keeps_time else 10**9)))


def load_for_search(tables, packed):
    """Ask for a position's table and then for its page, as a kernel does."""
    position = jungle.unpack(packed)[0]
    directory = new_page_table(jungle_tables.INDEX_PARAMS_SIZE, STATE_SIZE)
    loader = PageLoader(directory, tables, position, jungle_tables)
    directory.wanted[:] = state_of(position)
    directory.request[:] = BY_DTM, 0, jungle.Indexer(MATERIAL).index(position)
    loader.serve()
    loader.serve()


READERS = {
    "probe": lambda tables, packed: tables.probe(jungle.unpack(packed)[0]),
    "probe_many": lambda tables, packed: tables.probe_many(packed),
    "scan": lambda tables, _: list(retrozoo.scan(tables, "jungle", MATERIAL, plies=1000)),
    "search": load_for_search,
}


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
@pytest.mark.parametrize("when", ["before opening", "after use", "after use, silently"])
def test_a_flip_that_gzip_misses_is_refused(sound, folder, tmp_path, monkeypatch, read, when):
    monkeypatch.setattr(reader, "_FRESH_SECONDS", 1e9)
    source, flip, packed = sound
    path = Path(shutil.copy(source, tmp_path))
    with retrozoo.open_tablebase(tmp_path, cache=1) as tables:
        if when != "before opening":
            expected = retrozoo.open_tablebase(folder).probe_many(packed).plies
            assert np.array_equal(tables.probe_many(packed).plies, expected)
        damage(path, *flip, keeps_time="silently" in when)
        with pytest.raises(retrozoo.CorruptTableError, match=r"digest|checksum"):
            read(tables, packed)


def test_export_refuses_it_and_verify_names_it(cli, sound, tmp_path):
    damage(Path(shutil.copy(sound[0], tmp_path)), *sound[1], keeps_time=False)
    result = cli("export", "jungle", MATERIAL, "--tables", tmp_path)
    assert result.code == 4 and result.out.count("\n") <= 1
    assert cli("verify", "--quick", "--tables", tmp_path).code == 1


def test_the_digest_is_computed_once_whether_it_matches_or_not(sound, tmp_path, monkeypatch):
    hash_chunks, calls = reader.TableFile._hash_chunks, []
    monkeypatch.setattr(
        reader.TableFile, "_hash_chunks", lambda *a: calls.append(1) or hash_chunks(*a)
    )
    monkeypatch.setattr(reader, "_FRESH_SECONDS", -1)
    path, position = Path(shutil.copy(sound[0], tmp_path)), jungle.unpack(sound[2])[0]
    tables = retrozoo.open_tablebase(tmp_path, cache=1)
    assert tables.probe(position) == tables.probe(position) and len(calls) == 1
    damage(path, *sound[1], keeps_time=False)
    for _ in range(3):
        with pytest.raises(retrozoo.CorruptTableError):
            tables.probe(position)
    assert len(calls) == 2


@pytest.mark.parametrize("step", [97, pytest.param(1, marks=pytest.mark.slow)])
def test_no_flip_changes_the_values_or_the_stored_statistics(tmp_path, step):
    indexer, path = jungle.Indexer("EvL"), tmp_path / FIXTURE.name
    packed = indexer.positions(np.flatnonzero(indexer.valid(np.arange(indexer.size))))
    readers = (lambda t: t.stats("jungle", "EvL"), lambda t: t.probe_many(packed).plies.tolist())
    truths = [read(retrozoo.open_tablebase(FIXTURE.parent)) for read in readers]
    for bit in range(0, 8 * FIXTURE.stat().st_size, step):
        data = bytearray(FIXTURE.read_bytes())
        data[bit // 8] ^= 1 << bit % 8
        path.write_bytes(data)
        for read, truth in zip(readers, truths, strict=True):
            with suppress(retrozoo.CorruptTableError):
                assert read(retrozoo.open_tablebase(tmp_path)) == truth, f"bit {bit}"
