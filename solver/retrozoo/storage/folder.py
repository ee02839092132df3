"""Where tables live."""

import os
from pathlib import Path

from retrozoo.core.errors import InvalidInputError


def tables_folder(chosen: str | os.PathLike[str] | None = None) -> Path:
    """The one chosen, or $RETROZOO_TABLES, or ./tablebases if it exists, or the user's data."""
    if named := chosen or os.environ.get("RETROZOO_TABLES"):
        folder = Path(named).expanduser()
        if os.path.exists(folder) and not folder.is_dir():  # noqa: PTH110 - this never raises
            raise InvalidInputError(f"{folder} is a file; tables live in a folder")
        return folder
    if Path("tablebases").is_dir():
        return Path("tablebases")
    import platformdirs

    return platformdirs.user_data_path("retrozoo", appauthor=False) / "tablebases"


def find_file(folder: Path, usual: Path) -> Path | None:
    """A table in its usual place, or under the same name in any subfolder."""
    if os.path.isfile(folder / usual):  # noqa: PTH113 - this never raises
        return folder / usual
    return next((path for path in table_files(folder) if path.name == usual.name), None)


def table_files(folder: Path) -> list[Path]:
    return sorted(
        Path(parent, name)
        for parent, _, names in os.walk(folder, followlinks=True)
        for name in names
        if name.endswith(".h5") and not name.startswith(".")
    )
