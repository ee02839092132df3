"""Where tables live."""

import os
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.runtime.files import OWNER, PARTIAL, remove_unclaimed

# The functions of os.path never raise, whatever the name. Those of Path do.
# ruff: noqa: PTH110, PTH111, PTH112, PTH113


def tables_folder(chosen: str | os.PathLike[str] | None = None) -> Path:
    """The one chosen, or $RETROZOO_TABLES, or ./tablebases if it exists, or the user's data."""
    folder = user_path(chosen, "the tables' folder") if chosen else _default_folder()
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise InvalidInputError(f"{folder} is a file; tables live in a folder")
    return folder


def _default_folder() -> Path:
    if named := os.environ.get("RETROZOO_TABLES"):
        return user_path(named, "RETROZOO_TABLES")
    if os.path.isdir("tablebases"):
        return Path("tablebases")
    import platformdirs

    return platformdirs.user_data_path("retrozoo", appauthor=False) / "tablebases"


def user_path(given: object, what: str) -> Path:
    """A path that a user gave. As in a shell, a ~ that names nobody's home stays as it is."""
    if not isinstance(given, str | bytes | os.PathLike):
        raise InvalidInputError(f"{what} must be a path, not {type(given).__name__}")
    if "\0" in (text := os.fsdecode(given)):
        raise InvalidInputError(f"{what} is {quote(text)}, but no path has a null character")
    return Path(os.path.expanduser(text))


def in_folder(command: str, folder: Path) -> str:
    """A command line to suggest, with --tables unless it would find that folder by itself."""
    if os.path.realpath(folder) == os.path.realpath(_default_folder()):
        return command
    return f"{command} --tables {shlex.quote(str(folder.absolute()))}"


def find_file(folder: Path, usual: Path) -> Path | None:
    """A table in its usual place, or under the same name in any subfolder."""
    if os.path.isfile(folder / usual):
        return folder / usual
    alike = files_under(folder, usual.name)
    return min((path for path in alike if path.name == usual.name), default=None)


def table_names(folder: Path) -> set[str]:
    """The names of the `table_files`, which take a fraction of the time of their paths."""
    return {entry.name for entry in _entries(folder, ".h5") if not entry.name.startswith(".")}


def table_files(folder: Path) -> list[Path]:
    return sorted(path for path in files_under(folder, ".h5") if not path.name.startswith("."))


def search_for_tables(folder: Path) -> tuple[list[Path], dict[Path, str]]:
    """Every `*.h5` file, hidden or not, and the cause for each place that could not be searched."""
    failures: dict[Path, str] = {}
    entries = _entries(folder, ".h5", failures.__setitem__) if os.path.lexists(folder) else ()
    return sorted(Path(entry.path) for entry in entries), failures


def files_under(folder: Path, suffix: str) -> Iterator[Path]:
    """The plain files whose names end so. Links are followed, but no folder is entered twice."""
    return (Path(entry.path) for entry in _entries(folder, suffix))


def _entries(
    folder: Path, suffix: str, on_failure: Callable[[Path, str], None] = lambda *_: None
) -> Iterator[os.DirEntry[str]]:
    seen, pending, suffix = set(), [os.fspath(folder)], suffix.lower()
    while pending:
        if (real := os.path.realpath(parent := pending.pop())) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(parent) as listing:
                entries = sorted(listing, key=lambda entry: entry.name, reverse=True)
        except OSError as error:
            on_failure(Path(parent), str(error.strerror).lower())
            continue
        for entry in entries:
            try:
                if entry.is_symlink():
                    entry.stat()  # is_dir and is_file say nothing of a broken link
                if entry.is_dir():  # a folder's own name is preferred to that of a link to it
                    pending.insert(0 if entry.is_symlink() else len(pending), entry.path)
                elif entry.name.lower().endswith(suffix):
                    if entry.is_file():
                        yield entry
                    else:
                        on_failure(Path(entry.path), "it is not a plain file")
            except OSError as error:
                on_failure(Path(entry.path), f"it is a broken link ({str(error.strerror).lower()})")


def clear_leftovers(folder: Path) -> None:
    """Delete the partial files of runs that died, in a folder and those below it."""
    for partial in files_under(folder, PARTIAL):
        if OWNER in partial.name:
            remove_unclaimed(partial)
