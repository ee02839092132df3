"""What the writer and the reader agree on. docs/table-format.md is the specification."""

import hashlib
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

FORMAT = "retrozoo"
FORMAT_VERSION = 1
CHUNK_BYTES = 1 << 16

VALUES = "values"  # one byte an index
REACHABLE = "reachable"  # one bit an index, the lowest first

Statistics: TypeAlias = dict[str, Any]

_SIGNED = ("format", "format_version", "game", "rules", "material", "statistics")


class TableKey(NamedTuple):
    """What a table answers for."""

    game: str
    rules: str
    material: str

    def __str__(self) -> str:
        return f"{self.game} {self.material} ({self.rules} rules)"


class Digest:
    """SHA-256 over the uncompressed datasets in order of name, and then the attributes."""

    def __init__(self) -> None:
        self._sha = hashlib.sha256()

    def add(self, data: Any) -> None:
        self._sha.update(data)

    def finish(self, attributes: Mapping[str, object]) -> str:
        for name in _SIGNED:
            self._sha.update(f"{name}={attributes[name]}\n".encode())
        return self._sha.hexdigest()
