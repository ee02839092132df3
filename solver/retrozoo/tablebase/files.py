"""The table files in one folder."""

import threading
from collections.abc import Iterable
from pathlib import Path

from retrozoo.core.errors import MissingTableError, RetrozooError
from retrozoo.games.registry import table_family
from retrozoo.games.tables import HISTOGRAM, Table
from retrozoo.retrograde.machine import usable_memory
from retrozoo.storage.cache import Cache
from retrozoo.storage.folder import find_file, in_folder, table_names
from retrozoo.storage.format import OWN_GAME, Statistics
from retrozoo.storage.reader import TableFile
from retrozoo.tablebase.budget import parse_size

DEFAULT_CACHE = 512_000_000  # bytes, which hold all of Dōbutsu
CACHE = Cache(usable_memory)  # memory belongs to the process, so all its folders share one


class TableFiles:
    """Opens tables on demand, and again when their files change. Threads may share it."""

    def __init__(self, folder: Path, cache: int | str | None = None) -> None:
        """`cache` bounds the memory for unpacked pages: bytes, or a size such as "200M"."""
        self.folder = folder
        self.cache_bytes = DEFAULT_CACHE if cache is None else parse_size(cache, "cache")
        self._open: dict[Table, TableFile] = {}
        self._adopted: dict[Table, Path] = {}
        self._lock = threading.Lock()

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
        with self._lock:
            if (file := self._open.get(table)) is None or file.is_stale():
                if file:
                    self._open.pop(table).close()
                self._open[table] = file = self._load(table)
            return file

    def adopt(self, path: Path) -> Table | None:
        """The table that a file holds, which is read from there whatever the file is called."""
        if not (found := identify(path)):
            return None
        table, file = found
        file.close()
        self._adopted[table] = path
        return table

    def statistics(self, table: Table) -> Statistics:
        """It leaves no more files open, since HDF5 takes over half a megabyte for each."""
        if table in self._open:
            return self.open(table).statistics
        (file := self._load(table)).close()
        return file.statistics

    def close(self) -> None:
        """Let go of the files and their bytes. Readers that are under way can finish."""
        with self._lock:
            while self._open:
                self._open.popitem()[1].close()

    def _load(self, table: Table) -> TableFile:
        command = table.selection.command("solve")
        if (path := self.path(table)) is None:
            raise MissingTableError(
                f"no table for {table.label} ({table.key.rules} rules) in {self.folder}/",
                in_folder(command, self.folder),
            )
        file = TableFile(path, in_folder(f"{command} --force", self.folder))
        return _checked(table, file)


def identify(path: Path) -> tuple[Table, TableFile] | None:
    """Open a file as the table that its attributes say it is, unless it is a user's own game."""
    if (file := TableFile(path)).key == OWN_GAME:
        file.close()
        return None
    with file.guard():
        try:
            table = table_family(file.key.game).table(file.key)
        except RetrozooError as error:
            raise ValueError(error) from None
    return table, _checked(table, file)


def _checked(table: Table, file: TableFile) -> TableFile:
    file.expect(table.key, table.sizes(), CACHE)
    if not _conforms(file.statistics, table.statistics_shape):
        raise file.damaged("its statistics are malformed")
    return file


def _conforms(data: object, shape: object) -> bool:
    if isinstance(shape, dict):
        return isinstance(data, dict) and all(_conforms(data.get(k), shape[k]) for k in shape)
    if shape is HISTOGRAM:
        return isinstance(data, dict) and all(k.isdecimal() and type(data[k]) is int for k in data)
    return isinstance(data, shape)  # type: ignore[arg-type]
