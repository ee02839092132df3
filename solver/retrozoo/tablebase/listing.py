"""What a folder holds: every `*.h5` file is a table, or is listed with the reason why not."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from retrozoo.core.errors import CorruptTableError, ResourceError
from retrozoo.games.tables import Table
from retrozoo.storage.folder import search_for_tables
from retrozoo.tablebase.files import identify

# The stems under which lookups search for tables. Some file systems ignore case.
_TABLE_NAME = re.compile(
    r"jungle(-[a-z]+)*-[a-z]+v[a-z]+"
    r"|dobutsu(-3x\d|(-[a-z0-9]+)*-[0-9a-f]{8})?(-(no|without)-[a-z-]+)?",
    re.IGNORECASE,
)


class Found(NamedTuple):
    """A file that opens as a table."""

    table: Table
    path: Path
    digest: str  # the one that the file states


@dataclass
class Survey:
    """A folder's files. Each mapping has a sentence for each of its paths."""

    tables: list[Found] = field(default_factory=list)
    damaged: dict[Path, str] = field(default_factory=dict)
    unreadable: dict[Path, str] = field(default_factory=dict)
    skipped: dict[Path, str] = field(default_factory=dict)  # with no sign of a fault in a table
    unselected: list[Path] = field(default_factory=list)

    def require_undamaged(self) -> None:
        if self.damaged:
            raise CorruptTableError("\nerror: ".join(self.damaged.values()))

    def require_readable(self) -> None:
        if self.unreadable:
            raise ResourceError("\nerror: ".join(self.unreadable.values()))

    def unopened(self) -> dict[str, Any]:
        """As JSON, the paths that may or may not hold sound tables."""
        skipped = self.skipped | dict.fromkeys(self.unselected, "it is not selected")
        return {"unreadable": _rows(self.unreadable, "error"), "skipped": _rows(skipped, "reason")}


def survey_folder(folder: Path, is_selected: Callable[[Path], bool] = lambda _: True) -> Survey:
    """Open the selected files under a folder, and account for all the others."""
    survey = Survey()
    paths, failures = search_for_tables(folder)
    for path, cause in sorted(failures.items()):
        is_systems = path.name.startswith(".") or path.name == "lost+found"
        matters = path == folder or (is_selected(path) and not is_systems)
        listed = survey.unreadable if matters else survey.skipped
        listed[path] = f"cannot read {path}: {cause}"
    for path in paths:
        try:
            if path.name.startswith("."):
                survey.skipped[path] = f"{path} is hidden"
            elif not is_selected(path):
                survey.unselected.append(path)
            elif found := _open(path):
                survey.tables.append(found)
            else:
                survey.skipped[path] = f"{path} is a game of your own, which load_game checks"
        except CorruptTableError as error:
            survey.damaged[path] = str(error)
        except ResourceError as error:
            survey.unreadable[path] = str(error)
    return survey


def _open(path: Path) -> Found | None:
    """The table in a file, if any. A file must not have the name of a table that it is not."""
    found, held = None, "a game of your own"
    if opened := identify(path):
        table, file = opened
        file.close()
        found, held = Found(table, path, file.digest), f"the table {table.name}"
    is_its_own = found and found.table.name.lower() == path.stem.lower()
    if not is_its_own and _TABLE_NAME.fullmatch(path.stem):
        raise CorruptTableError(f"{path} holds {held}, not {path.stem}; rename or delete the file")
    return found


def list_tables(folder: Path) -> dict[str, Any]:
    """A survey as JSON."""
    survey = survey_folder(folder)
    tables = [
        {"name": table.name, **table.key._asdict()}
        | {"path": str(path), "bytes": path.stat().st_size, "digest": digest}
        for table, path, digest in survey.tables
    ]
    damaged = _rows(survey.damaged, "error")
    return {"folder": str(folder), "tables": tables, "damaged": damaged, **survey.unopened()}


def _rows(sentences: dict[Path, str], name: str) -> list[dict[str, str]]:
    return [{"path": str(path), name: sentence} for path, sentence in sentences.items()]
