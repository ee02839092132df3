"""The committed digests and statistics, against which anyone can check their own tables.

`python -m retrozoo.research.catalogue FOLDER...` prints the catalogue of some folders.
"""

import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

from retrozoo.games.registry import summary_of
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.listing import survey_folder

_IN_WHEEL = Path(__file__).with_name("catalogue.jsonl")
_IN_CLONE = Path(__file__).parents[3] / "tablebases" / "catalogue.jsonl"


@cache
def committed_digests() -> dict[str, str]:
    """By table name."""
    lines = (_IN_WHEEL if _IN_WHEEL.exists() else _IN_CLONE).read_text("utf-8").splitlines()
    return {entry["name"]: entry["digest"] for entry in map(json.loads, lines)}


def entries(folder: Path) -> list[dict[str, Any]]:
    files, found = TableFiles(folder), []
    (survey := survey_folder(folder)).require_undamaged()
    survey.require_readable()
    for table, path, digest in survey.tables:
        files.adopt(path)
        statistics = summary_of(table.key.game).statistics(table.selection, files.statistics)
        found.append({"name": table.name, "digest": digest, **_brief(statistics)})
    return found


def _brief(statistics: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _brief(value) if isinstance(value, dict) else value
        for name, value in statistics.items()
        if not name.endswith("by_plies")
    }


if __name__ == "__main__":
    merged = {entry["name"]: entry for folder in sys.argv[1:] for entry in entries(Path(folder))}
    for name in sorted(merged, key=lambda name: (merged[name]["game"], len(name), name)):
        print(json.dumps(merged[name], separators=(",", ":")))
