"""The table files in one folder.

What a folder holds: every `*.h5` file is a table, or is listed with the reason why not.
"""

import re
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from retrozoo.core.errors import CorruptTableError, MissingTableError, ResourceError, RetrozooError
from retrozoo.runtime.fork import fork_safe_lock
from retrozoo.runtime.resources import parse_size, usable_memory
from retrozoo.storage.cache import Cache
from retrozoo.storage.folder import find_file, in_folder, search_for_tables, table_names
from retrozoo.storage.format import OWN_GAME, Statistics
from retrozoo.storage.reader import TableFile
from retrozoo.tablebase.registry import table_family
from retrozoo.tablebase.table import HISTOGRAM, Table

DEFAULT_CACHE = 512_000_000  # bytes, which hold all of Dōbutsu

_opening = fork_safe_lock()


class TableFiles:
    """Opens tables on demand, and again when their files change. Threads may share it."""

    def __init__(self, folder: Path, cache: int | str | None = None) -> None:
        """`cache` bounds the memory for unpacked pages: bytes, or a size such as "200M"."""
        self.folder = folder
        self.cache_bytes = DEFAULT_CACHE if cache is None else parse_size(cache, "cache")
        self._open: dict[Table, TableFile] = {}
        self._adopted: dict[Table, Path] = {}
        self.cache = Cache(self.cache_bytes, usable_memory)
        weakref.finalize(self, self.cache.clear)  # at once, not when the files are collected

    def path(self, table: Table) -> Path | None:
        """Where a table is, if it has been built."""
        return self._adopted.get(table) or find_file(self.folder, table.path)

    def destination(self, table: Table) -> Path:
        """Where to write a table: over its old file, if there is one."""
        return self.path(table) or self.folder / table.path

    def present(self, tables: Iterable[Table]) -> set[Table]:
        """Those of some tables that have been built."""
        names = table_names(self.folder)
        return {table for table in tables if table.path.name in names}

    def open(self, table: Table) -> TableFile:
        if (file := self._open.get(table)) and not file.is_stale():
            return file
        with _opening:
            if (file := self._open.get(table)) is None or file.is_stale():
                self._open[table] = file = self._load(table)
            return file

    def adopt(self, path: Path) -> Table | None:
        """The table that a file holds, which is read from there whatever the file is called."""
        if not (found := identify(path)):
            return None
        table, _ = found
        self._adopted[table] = path
        return table

    def statistics(self, table: Table) -> Statistics:
        return self.open(table).statistics

    def close(self) -> None:
        """Let go of the files and their bytes. Readers that are under way can finish."""
        self._open.clear()
        self.cache.clear()

    def _load(self, table: Table) -> TableFile:
        command = table.selection.command("solve")
        if (path := self.path(table)) is None:
            raise MissingTableError(
                f"no table for {table.label} ({table.key.rules} rules) in {self.folder}/",
                in_folder(command, self.folder),
            )
        file = TableFile(path, in_folder(f"{command} --force", self.folder))
        return _checked(table, file, self.cache)


def identify(path: Path) -> tuple[Table, TableFile] | None:
    """Open a file as the table that its attributes say it is, unless it is a user's own game."""
    if (file := TableFile(path)).key == OWN_GAME:
        return None
    with file.guard():
        try:
            table = table_family(file.key.game).table(file.key)
        except RetrozooError as error:
            raise ValueError(error) from None
    return table, _checked(table, file)


def _checked(table: Table, file: TableFile, cache: Cache | None = None) -> TableFile:
    file.expect(table.key, table.sizes(), cache)
    if not _conforms(file.statistics, table.statistics_shape):
        raise file.damaged("its statistics are malformed")
    return file


def _conforms(data: object, shape: object) -> bool:
    if isinstance(shape, dict):
        return isinstance(data, dict) and all(_conforms(data.get(k), shape[k]) for k in shape)
    if shape is HISTOGRAM:
        return isinstance(data, dict) and all(k.isdecimal() and type(data[k]) is int for k in data)
    return isinstance(data, shape)  # type: ignore[arg-type]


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
