"""What a folder holds."""

from pathlib import Path
from typing import Any

from retrozoo.core.errors import CorruptTableError, ResourceError
from retrozoo.storage.folder import table_files
from retrozoo.tablebase.files import identify


def list_tables(folder: Path) -> dict[str, Any]:
    """The tables under a folder, and the `*.h5` files that do not open as one."""
    tables: list[dict[str, Any]] = []
    damaged: list[dict[str, str]] = []
    unreadable: list[dict[str, str]] = []
    for path in table_files(folder):
        try:
            found = identify(path)
        except (CorruptTableError, ResourceError) as error:
            failures = damaged if isinstance(error, CorruptTableError) else unreadable
            failures.append({"path": str(path), "error": str(error)})
            continue
        if not found:
            continue
        table, file = found
        facts = {"path": str(path), "bytes": path.stat().st_size, "digest": file.digest}
        tables.append({"name": table.name, **table.key._asdict(), **facts})
        file.close()
    return {"folder": str(folder), "tables": tables, "damaged": damaged, "unreadable": unreadable}
