"""The table files in one folder."""

import weakref
from collections.abc import Iterable
from pathlib import Path

from retrozoo.core.errors import MissingTableError, RetrozooError
from retrozoo.games.registry import table_family
from retrozoo.games.tables import HISTOGRAM, Table
from retrozoo.retrograde.machine import usable_memory
from retrozoo.storage.cache import Cache
from retrozoo.storage.folder import find_file, in_folder, table_names
from retrozoo.storage.fork import fork_safe_lock
from retrozoo.storage.format import OWN_GAME, Statistics
from retrozoo.storage.reader import TableFile
from retrozoo.tablebase.budget import parse_size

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
