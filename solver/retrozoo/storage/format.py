"""What the writer and the reader agree on. docs/table-format.md is the specification."""

import hashlib
from typing import Any, NamedTuple, TypeAlias

FORMAT = "retrozoo"
FORMAT_VERSION = 2
CHUNK_BYTES = 1 << 16

VALUES = "values"  # one byte an index
REACHABLE = "reachable"  # one bit an index, the lowest first

DTM = "dtm"  # a distance counts the plies to the end of the game
DTZ = "dtz"  # it counts those to a capture or the end, under Jungle's 30-move rule

Statistics: TypeAlias = dict[str, Any]


class TableKey(NamedTuple):
    """What a table answers for."""

    game: str
    rules: str
    material: str
    metric: str = DTM
    variant: str = ""  # the whole definition, of any board but the game's usual one

    def __str__(self) -> str:
        notes = [f"{self.rules} rules"]
        notes += [] if self.metric == DTM else [self.metric]
        notes += [f"variant {_fingerprint(self.variant)}"] if self.variant else []
        return f"{self.game} {self.material} ({', '.join(notes)})"


OWN_GAME = TableKey("own", "", "")  # a file from `SolvedGame.save`, which is no game's table


def _fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


class Digest:
    """SHA-256 over the uncompressed datasets in order of name, and then over what they mean.

    People publish digests, so the same values must keep theirs in every format. The signed text is
    therefore format 1's, and a field that format 1 lacks is signed only if it is not the default.
    """

    def __init__(self) -> None:
        self._sha = hashlib.sha256()

    def add(self, data: Any) -> None:
        self._sha.update(data)

    def finish(self, key: TableKey, statistics: str) -> str:
        """The digest, given the statistics as the JSON that the file holds."""
        signed = {
            "format": FORMAT,
            "format_version": "1",
            "game": key.game,
            "rules": key.rules,
            "material": key.material,
            "statistics": statistics,
        }
        for name, default in TableKey._field_defaults.items():
            if (value := getattr(key, name)) != default:
                signed[name] = value
        self.add("".join(f"{name}={value}\n" for name, value in signed.items()).encode())
        return self._sha.hexdigest()
