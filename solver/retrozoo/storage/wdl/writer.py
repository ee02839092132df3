"""Writing a WDL table, and computing the digest of one that has been written."""

import hashlib
import json
import math
import zlib
from collections.abc import Callable, Sequence
from functools import cache, partial
from io import BytesIO
from pathlib import Path
from typing import NamedTuple, TypeAlias

import h5py
import numpy as np

from retrozoo.core.types import Bytes, piece_of
from retrozoo.games.jungle.material import Material, equivalence_of, materials
from retrozoo.games.jungle.position import GAME
from retrozoo.games.jungle.rules import reach
from retrozoo.runtime.files import atomic_write, write_all, writing
from retrozoo.storage.format import FORMAT, Digest, Statistics, TableKey
from retrozoo.storage.wdl.codec import Work, decode_block, encode_block
from retrozoo.storage.wdl.format import (
    BLOCKS,
    CHECKSUM_BYTES,
    DIRECTORY,
    HEADER,
    INNER,
    LANES,
    MAGIC,
    MATERIALS,
    PADDING,
    USER_BLOCK,
    VERSION,
    Record,
    canonical_order,
    find_block,
    inner_rooms,
    outer_rooms,
    stored_blocks,
)
from retrozoo.storage.wdl.reader import WdlFile
from retrozoo.storage.writer import Mapper

Squares: TypeAlias = tuple[int, ...]
Block: TypeAlias = tuple[int, Squares]  # its number, and the squares of the outer animals

_BLOCKS_PER_TASK = 64
_ORDERS = ((0, 1, 2), (0, 2, 1), (1, 2, 0))  # of the inner animals: each may come last
_TRIAL_BLOCKS = 12
_MAX_ATTRIBUTES = 32


class WdlSolution(NamedTuple):
    """The contents of a WDL table.

    `cube(squares)` makes a new array of the codes for some outer squares. Its axes are the inner
    animals in canonical order: two by place, and the last by square. Threads call it at once.
    """

    cube: Callable[[Squares], Bytes]
    statistics: Statistics


def write_wdl(path: Path, key: TableKey, solution: WdlSolution, ordered_map: Mapper = map) -> str:
    """Write a table, and return its digest. The file's bytes do not depend on `ordered_map`."""
    model, rule_flags = Material.parse(key.material), GAME.rule_book.parse(key.rules)
    pieces = canonical_order(model)
    blocks, rooms = stored_blocks(*outer_rooms(pieces)), inner_rooms(pieces)
    order = _best_order(solution, rooms, blocks) if len(pieces) >= INNER else _ORDERS[0]

    digest, data = Digest(), bytearray()
    sizes = np.zeros(1 + math.prod(map(len, outer_rooms(pieces))), "<u4")
    tasks = [blocks[at : at + _BLOCKS_PER_TASK] for at in range(0, len(blocks), _BLOCKS_PER_TASK)]
    for encoded in ordered_map(partial(_encode, solution, rooms, order), tasks):
        for number, block, cube_digest in encoded:
            sizes[1 + number] = len(block)
            data += block
            digest.add(cube_digest)
    data += bytes(PADDING)
    statistics = json.dumps(solution.statistics, separators=(",", ":"))
    signature = digest.finish(key, statistics)

    if len(pieces) >= INNER:
        pieces = (*pieces[:-INNER], *(pieces[axis - INNER] for axis in order))
    records = _records(model, pieces, rule_flags)
    listed = b"".join(record.pack() for record in records)
    image, offsets = _hdf5_image(
        {
            MATERIALS: np.frombuffer(listed, np.uint8),
            DIRECTORY: np.cumsum(sizes).astype("<u4"),
            BLOCKS: np.frombuffer(data, np.uint8),
        },
        {"format": FORMAT, **key._asdict(), "statistics": statistics, "digest": signature},
    )
    counts = rule_flags, len(pieces), len(records)
    header = HEADER.pack(MAGIC, VERSION, *counts, *offsets, len(data) - PADDING)
    header += zlib.crc32(header + listed).to_bytes(CHECKSUM_BYTES, "little")
    image[: len(header)] = header
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            write_all(file, image)
    return signature


def read_cube(file: WdlFile, model: Material, block: Block) -> Bytes:
    """A block's cube, just as `WdlSolution.cube` made it. Damage raises a ValueError."""
    number, squares = block
    address, length = find_block(*file.addresses, number)
    if not address:
        raise ValueError("a block fails its checksum")
    stored, pieces = file.records[0].pieces, canonical_order(model)
    cube = decode_block(address, length, rooms := inner_rooms(stored))
    if stored != pieces:
        cube = _reordered(cube, rooms, [stored[-INNER:].index(piece) for piece in pieces[-INNER:]])
    cube *= _is_position(*(rooms := inner_rooms(pieces)))
    for square in squares:
        cube[np.equal(rooms[0], square)] = cube[:, np.equal(rooms[1], square)] = 0
        cube[:, :, square] = 0
    return cube


def compute_digest(file: WdlFile, key: TableKey, statistics: str) -> str:
    """The digest of what a file really holds."""
    digest, model = Digest(), Material.parse(key.material)
    for block in stored_blocks(*outer_rooms(canonical_order(model))):
        digest.add(hashlib.sha256(read_cube(file, model, block).data).digest())
    return digest.finish(key, statistics)


@cache
def _is_position(*rooms: Squares) -> Bytes:
    first, second, last = np.ix_(rooms[0], rooms[1], range(LANES))
    apart = (first != second) & (first != last) & (second != last)
    return np.array(apart & np.isin(last, rooms[2]), np.uint8)


def _encode(
    solution: WdlSolution, rooms: list[Squares], order: Sequence[int], blocks: list[Block]
) -> list[tuple[int, bytes, bytes]]:
    """For each block: its number, its bytes, and the SHA-256 of its cube."""
    encoded, work = [], Work.empty()
    for number, squares in blocks:
        cube_digest = hashlib.sha256((cube := solution.cube(squares)).data).digest()
        block = encode_block(cube, rooms[-1], order, number, work)
        encoded.append((number, block, cube_digest))
    return encoded


def _best_order(solution: WdlSolution, rooms: list[Squares], blocks: list[Block]) -> Sequence[int]:
    """The order of the inner animals that takes the least room in a sample of the blocks."""
    sample = blocks[:: max(len(blocks) // _TRIAL_BLOCKS, _TRIAL_BLOCKS + 1)]
    return min(
        _ORDERS, key=lambda o: sum(len(b) for _, b, _ in _encode(solution, rooms, o, sample))
    )


def _reordered(cube: Bytes, rooms: list[Squares], order: Sequence[int]) -> Bytes:
    """A cube with its axes in another order, and the last one still by square."""
    turned = np.zeros((len(rooms[order[0]]), len(rooms[order[1]]), LANES), np.uint8)
    turned[:, :, rooms[order[2]]] = cube[:, :, rooms[2]].transpose(order)
    return turned


def _records(model: Material, pieces: Sequence[int], rule_flags: int) -> list[Record]:
    """Every material that shares a table with `model`, which comes first."""
    candidates = _by_moves(model.size, rule_flags)[_moves_of(model, rule_flags)]
    found = (equivalence_of(material, rule_flags) for material in candidates if material != model)
    return [Record(False, tuple(pieces))] + [
        Record(swapped, tuple(actors[piece] for piece in pieces))
        for named_after, swapped, actors in found
        if named_after == model
    ]


@cache
def _by_moves(size: int, rule_flags: int) -> dict[object, list[Material]]:
    """Only materials whose animals move alike can share a table, and that is quick to tell."""
    alike: dict[object, list[Material]] = {}
    for material in materials(size):
        alike.setdefault(_moves_of(material, rule_flags), []).append(material)
    return alike


def _moves_of(material: Material, rule_flags: int) -> object:
    return frozenset(
        tuple(sorted(len(reach(piece_of(kind, 0), rule_flags)) for kind in side))
        for side in material
    )


def _hdf5_image(
    datasets: dict[str, np.ndarray], texts: dict[str, str]
) -> tuple[memoryview, list[int]]:
    """An HDF5 file with an empty user block, and where its datasets begin."""
    creation, access = h5py.h5p.create(h5py.h5p.FILE_CREATE), h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    creation.set_userblock(USER_BLOCK)
    creation.set_attr_phase_change(_MAX_ATTRIBUTES, 0)
    creation.set_obj_track_times(False)
    access.set_libver_bounds(h5py.h5f.LIBVER_V110, h5py.h5f.LIBVER_V110)
    access.set_fileobj_driver(h5py.h5fd.fileobj_driver, image := BytesIO())
    created = h5py.h5f.create(repr(image).encode(), h5py.h5f.ACC_TRUNC, creation, access)
    with h5py.File(created) as file:
        file.attrs["format_version"] = np.int64(VERSION)
        for name, text in texts.items():
            file.attrs[name] = np.bytes_(text.encode())
        offsets = [
            file.create_dataset(name, data=data).id.get_offset() for name, data in datasets.items()
        ]
    return image.getbuffer(), offsets
