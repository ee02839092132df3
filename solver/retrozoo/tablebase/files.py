"""The table files in one folder.

`TableFiles` opens them by name for probing. `survey_folder` goes the other way, for `tables` and
`verify`: it identifies every `*.h5` file as a table, or records why it is not one.
"""

import os
import re
import time
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from retrozoo.core.errors import CorruptTableError, MissingTableError, ResourceError, RetrozooError
from retrozoo.runtime.fork import fork_safe_lock
from retrozoo.runtime.resources import parse_size, usable_memory
from retrozoo.storage.cache import Cache
from retrozoo.storage.folder import (
    find_file,
    search_for_tables,
    table_file_names,
    with_tables_option,
)
from retrozoo.storage.format import CUSTOM_GAME, Statistics
from retrozoo.storage.reader import TableFile
from retrozoo.tablebase.registry import table_family
from retrozoo.tablebase.table import HISTOGRAM, Table

DEFAULT_CACHE = 512_000_000  # bytes; enough for all of Dōbutsu

_LISTING_SECONDS = 1.0  # how long `is_built` trusts a listing of the folder

_open_lock = fork_safe_lock()


class TableFiles:
    """Opens tables on demand, and reopens them when their files change. Threads may share it."""

    def __init__(self, folder: Path, cache: int | str | None = None) -> None:
        """`cache` limits the memory for decompressed pages: bytes, or a size such as "200M"."""
        self.folder = folder
        self.cache_bytes = DEFAULT_CACHE if cache is None else parse_size(cache, "cache")
        self._open_files: dict[Table, TableFile] = {}
        self._adopted: dict[Table, Path] = {}
        self._listing: tuple[float, set[str]] | None = None  # when it was made, and the file names
        self.mapped: dict[int, Any] = {}  # by rule flags: what `WdlTables` keeps between probes
        self.cache = Cache(self.cache_bytes, usable_memory)
        weakref.finalize(self, self.cache.clear)  # frees the pages before the files are collected

    def path(self, table: Table) -> Path | None:
        """Return the path of a table's file, or None if it has not been built."""
        return self._adopted.get(table) or find_file(self.folder, table.path)

    def destination(self, table: Table) -> Path:
        """Return where to write a table: over its old file, if there is one."""
        return self.path(table) or self.folder / table.path

    def present(self, tables: Iterable[Table]) -> set[Table]:
        """Return those of `tables` that have been built."""
        names = table_file_names(self.folder)
        return {table for table in tables if table.path.name in names}

    def is_built(self, table: Table) -> bool:
        """Return whether a table has a file. Unlike `path`, this is quick when it has none."""
        if (file := self._open_files.get(table)) and not file.is_stale():
            return True
        if table in self._adopted or os.path.isfile(self.folder / table.path):  # noqa: PTH113
            return True
        return table.path.name in self._file_names()

    def has_any(self, family: str) -> bool:
        """Return whether there may be tables of a family, such as "jungle-leiden-wdl"."""
        if os.path.isdir(self.folder / family):  # noqa: PTH112 - Path's can raise
            return True
        return any(name.startswith(f"{family}-") for name in self._file_names())

    def open(self, table: Table) -> TableFile:
        """Return a table's file, or raise MissingTableError with the command that builds it."""
        if (file := self._open_files.get(table)) and not file.is_stale():
            return file
        with _open_lock:
            if (file := self._open_files.get(table)) is None or file.is_stale():
                self._open_files[table] = file = self._load(table)
            return file

    def adopt(self, path: Path) -> Table | None:
        """Identify the table in a file of any name, and read that table from there from now on."""
        if not (found := identify(path)):
            return None
        table, _ = found
        self._adopted[table] = path
        return table

    def statistics(self, table: Table) -> Statistics:
        return self.open(table).statistics

    def close(self) -> None:
        """Drop the files and their cached pages. Reads that are in progress can finish."""
        self._open_files.clear()
        self.mapped.clear()
        self.cache.clear()

    def _file_names(self) -> set[str]:
        if not (listing := self._listing) or time.monotonic() > listing[0] + _LISTING_SECONDS:
            self._listing = listing = time.monotonic(), table_file_names(self.folder)
        return listing[1]

    def _load(self, table: Table) -> TableFile:
        command = table.selection.command("solve")
        if (path := self.path(table)) is None:
            self._listing = None  # the caller may well build the table and try again
            raise MissingTableError(
                f"no table for {table.label} ({table.key.rules} rules) in {self.folder}/",
                with_tables_option(command, self.folder),
            )
        file = TableFile(path, with_tables_option(f"{command} --force", self.folder))
        return _validate(table, file, self.cache)


def identify(path: Path) -> tuple[Table, TableFile] | None:
    """Open a file as the table that its attributes name. Return None for a user's own game."""
    if (file := TableFile(path)).key == CUSTOM_GAME:
        return None
    with file.translate_errors():
        try:
            table = table_family(file.key.game).table(file.key)
        except RetrozooError as error:
            raise ValueError(error) from None
    return table, _validate(table, file)


def _validate(table: Table, file: TableFile, cache: Cache | None = None) -> TableFile:
    file.open_datasets(table.key, table.sizes(), cache)
    if not _matches_shape(file.statistics, table.statistics_shape):
        raise file.damaged("its statistics are malformed")
    return file


def _matches_shape(data: object, shape: object) -> bool:
    if isinstance(shape, dict):
        return isinstance(data, dict) and all(_matches_shape(data.get(k), shape[k]) for k in shape)
    if shape is HISTOGRAM:
        return isinstance(data, dict) and all(k.isdecimal() and type(data[k]) is int for k in data)
    return isinstance(data, shape)  # type: ignore[arg-type]


# The file names that a probe would open as a table. Some file systems ignore case.
_TABLE_NAME = re.compile(
    r"jungle(-[a-z]+)*-[a-z]+v[a-z]+"
    r"|dobutsu(-3x\d|(-[a-z0-9]+)*-[0-9a-f]{8})?(-(no|without)-[a-z-]+)?",
    re.IGNORECASE,
)


class FoundTable(NamedTuple):
    """A file that opens as a table."""

    table: Table
    path: Path
    digest: str  # as stored in the file, not recomputed


@dataclass
class Survey:
    """What a folder holds. Each dictionary maps a path to a message for the user."""

    tables: list[FoundTable] = field(default_factory=list)
    damaged: dict[Path, str] = field(default_factory=dict)
    unreadable: dict[Path, str] = field(default_factory=dict)
    skipped: dict[Path, str] = field(default_factory=dict)  # harmless, such as hidden files
    unselected: list[Path] = field(default_factory=list)

    def require_undamaged(self) -> None:
        if self.damaged:
            raise CorruptTableError("\nerror: ".join(self.damaged.values()))

    def require_readable(self) -> None:
        if self.unreadable:
            raise ResourceError("\nerror: ".join(self.unreadable.values()))

    def unopened(self) -> dict[str, Any]:
        """Return, as JSON, the files that were not opened and so may or may not be sound."""
        skipped = self.skipped | dict.fromkeys(self.unselected, "it is not selected")
        return {
            "unreadable": _json_rows(self.unreadable, "error"),
            "skipped": _json_rows(skipped, "reason"),
        }


def survey_folder(folder: Path, is_selected: Callable[[Path], bool] = lambda _: True) -> Survey:
    """Open the selected files under a folder, and record why each other file was not opened."""
    survey = Survey()
    paths, failures = search_for_tables(folder)
    for path, cause in sorted(failures.items()):
        is_system_folder = path.name.startswith(".") or path.name == "lost+found"
        matters = path == folder or (is_selected(path) and not is_system_folder)
        listed = survey.unreadable if matters else survey.skipped
        listed[path] = f"cannot read {path}: {cause}"
    for path in paths:
        try:
            if path.name.startswith("."):
                survey.skipped[path] = f"{path} is hidden"
            elif not is_selected(path):
                survey.unselected.append(path)
            elif found := _inspect(path):
                survey.tables.append(found)
            else:
                survey.skipped[path] = f"{path} is a game of your own, which load_game checks"
        except CorruptTableError as error:
            survey.damaged[path] = str(error)
        except ResourceError as error:
            survey.unreadable[path] = str(error)
    return survey


def _inspect(path: Path) -> FoundTable | None:
    """Identify the table in a file, if any. A file with another table's name counts as damaged."""
    found, held = None, "a game of your own"
    if opened := identify(path):
        table, file = opened
        file.close()
        found, held = FoundTable(table, path, file.digest), f"the table {table.name}"
    has_own_name = found and found.table.name.lower() == path.stem.lower()
    if not has_own_name and _TABLE_NAME.fullmatch(path.stem):
        raise CorruptTableError(f"{path} holds {held}, not {path.stem}; rename or delete the file")
    return found


def list_tables(folder: Path) -> dict[str, Any]:
    """Return what `retrozoo tables --json` prints."""
    survey = survey_folder(folder)
    tables = [
        {"name": table.name, **table.key._asdict()}
        | {"path": str(path), "bytes": path.stat().st_size, "digest": digest}
        for table, path, digest in survey.tables
    ]
    damaged = _json_rows(survey.damaged, "error")
    return {"folder": str(folder), "tables": tables, "damaged": damaged, **survey.unopened()}


def _json_rows(messages: dict[Path, str], name: str) -> list[dict[str, str]]:
    return [{"path": str(path), name: message} for path, message in messages.items()]
