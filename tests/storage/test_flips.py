"""No single flipped bit of a table gives a wrong value."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from isal import isal_zlib

import retrozoo
from retrozoo.storage.format import CHUNK_BYTES, TableKey
from retrozoo.storage.reader import TableFile
from retrozoo.storage.writer import Dataset, Solution, write_table

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-2" / "jungle-EvL.h5"
SLOW = pytest.mark.slow


def flipped(data, bit):
    damaged = bytearray(data)
    damaged[bit // 8] ^= 1 << bit % 8
    return damaged


def contents(path, key, sizes):
    file = TableFile(path)
    try:
        file.open_datasets(key, sizes)
        return file.version, file.digest, file.compute_digest()
    finally:
        file.close()


def refusals(path, bits):
    """How many of some flips are refused. The others must change nothing that is read."""
    with h5py.File(path) as file:
        expected = TableFile(path).key, {name: file[name].size for name in file}
    sound, truth, refused = path.read_bytes(), contents(path, *expected), 0
    with path.open("r+b", buffering=0) as file:
        for bit in bits:
            file.seek(0)
            file.write(flipped(sound, bit))
            try:
                assert contents(path, *expected) == truth, f"bit {bit}"
            except retrozoo.CorruptTableError:
                refused += 1
        file.seek(0)
        file.write(sound)
    return refused


def flips_that_gzip_misses(path):
    """The bits whose flip gives other bytes of the same length and the same Adler-32."""
    with h5py.File(path) as file:
        values = file["values"].id
        chunks = [values.get_chunk_info(number) for number in range(values.get_num_chunks())]
    sound = path.read_bytes()
    for chunk in chunks:
        stream = sound[chunk.byte_offset :][: chunk.size - 4]
        truth = isal_zlib.decompress(stream)
        for bit in range(8 * len(stream)):
            try:
                data = isal_zlib.decompress(flipped(stream, bit), bufsize=2 * CHUNK_BYTES)
            except isal_zlib.error:
                continue
            if data != truth and len(data) == len(truth):
                yield 8 * chunk.byte_offset + bit


@pytest.mark.parametrize("size", [2000, pytest.param(None, marks=SLOW)])
def test_every_flip_that_gets_past_gzip_is_refused(tmp_path, size):
    """Short stretches of the table are quicker to try than whole chunks."""
    path = retrozoo.solve("jungle", "ERvL", folder=tmp_path, metric="dtm")[-1].path
    with h5py.File(path) as file:
        key, values = TableFile(path).key, file["values"][:]
    for start in range(0, values.size, size or values.size):
        datasets = {"values": Dataset.of(values[start:][:size])}
        write_table(path := tmp_path / f"{start}.h5", key, Solution(datasets, dict))
        if missed := list(flips_that_gzip_misses(path)):
            break
    sound = path.read_bytes()
    assert refusals(path, missed) == len(missed) > 0
    for bit in missed:
        path.write_bytes(flipped(sound, bit))
        with h5py.File(path) as file, pytest.raises(OSError, match="filter returned failure"):
            file["values"][:]


@pytest.mark.parametrize("step", [127, pytest.param(1, marks=SLOW)])
def test_no_flip_in_a_small_table_goes_unnoticed(tmp_path, step):
    path = Path(shutil.copy(FIXTURE, tmp_path))
    bits = range(0, 8 * path.stat().st_size, step)
    assert refusals(path, bits) > len(bits) / 2  # the rest of the file is unused


@pytest.mark.parametrize("step", [401, pytest.param(1, marks=SLOW)])
def test_no_flip_in_a_chunk_index_or_a_long_attribute_goes_unnoticed(tmp_path, step):
    data = np.repeat(np.arange(3, dtype=np.uint8), CHUNK_BYTES - 1)
    datasets = {"reachable": Dataset.of(data[:9]), "values": Dataset.of(data)}
    key = TableKey("dobutsu", "standard", "LL", variant="ranks = 5")
    write_table(path := tmp_path / "table.h5", key, Solution(datasets, lambda: {"a": "1" * 5000}))
    bits = range(0, 8 * path.stat().st_size, step)
    assert refusals(path, bits) > len(bits) / 2
