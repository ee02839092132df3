"""Opening a WDL table by its user block, without HDF5."""

import math
import zlib
from pathlib import Path

import numpy as np

from retrozoo.games.jungle.material import MAX_PIECES
from retrozoo.games.jungle.rules import swims
from retrozoo.runtime.memory import MappedFile
from retrozoo.storage.wdl.format import (
    CHECKSUM_BYTES,
    HEADER,
    MAGIC,
    OFFSET_BYTES,
    PADDING,
    RECORD_BYTES,
    VERSION,
    Header,
    Record,
    outer_rooms,
)


class WdlFile:
    """A mapped table whose header has been checked. Damage raises a ValueError."""

    def __init__(self, path: Path) -> None:
        self.path, self._file = path, (file := MappedFile(path))
        header = Header(*HEADER.unpack(stored := file.read(0, HEADER.size)))
        if (header.magic, header.version) != (MAGIC, VERSION):
            raise ValueError(f"it is no WDL table of format {VERSION}")
        materials = file.read(header.materials, header.records * RECORD_BYTES)
        checksum = int.from_bytes(file.read(HEADER.size, CHECKSUM_BYTES), "little")
        if zlib.crc32(stored + materials) != checksum:
            raise ValueError("its header fails its checksum")
        if not (materials and 2 <= header.animals <= MAX_PIECES):
            raise ValueError("its header is malformed")

        self.rule_flags = header.rule_flags
        self.records = [  # the first is the material that the table is named after
            Record.unpack(materials[at : at + RECORD_BYTES], header.animals)
            for at in range(0, len(materials), RECORD_BYTES)
        ]
        if len({tuple(map(swims, record.pieces)) for record in self.records}) > 1:
            raise ValueError("its list of materials is malformed")
        blocks = math.prod(map(len, outer_rooms(self.records[0].pieces)))
        file.read(header.directory + blocks * OFFSET_BYTES, OFFSET_BYTES)
        file.read(header.blocks + header.blocks_size, PADDING)
        self._checked = np.zeros(blocks + PADDING, np.uint8)

        # The arguments of `find_block`, which hold for as long as this object lives.
        self.addresses = (
            file.address + header.directory,
            file.address + header.blocks,
            header.blocks_size,
            self._checked.ctypes.data,
        )
