"""Keeping a kernel's machine code between runs, in place of numba's own cache.

That one notices a change to the kernel's own file but not to a function that it calls. It fails
on a full disk or a truncated file, and runs a damaged one. Here the folder is named after all the
source, each file begins with its checksum, and whatever goes wrong only means compiling again.
"""

import hashlib
import pickle
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from retrozoo.retrograde.machine import cache_folder
from retrozoo.retrograde.sources import source_digest
from retrozoo.storage.atomic import whole_file
from retrozoo.storage.raw import write_all

# numba has no public way to store a compiled function.
# ruff: noqa: SLF001

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def keep_machine_code(dispatcher: Any) -> None:
    dispatcher._cache = _Cache(dispatcher.py_func)


class _Cache(NullCache):  # type: ignore[misc]
    """One file for each signature, so that runs at the same time need no index to agree on."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._sources = source_digest(function.__module__)  # now, while they are what was imported

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            stored = self._path(signature, context.codegen()).read_bytes()
            checksum, data = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(data).digest() == checksum:
                stored_signature, parts = pickle.loads(data)
                if stored_signature == signature:  # two types can have one name
                    return CompileResult._rebuild(context, *parts)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:
            name = self._function.__qualname__
            warnings.warn(f"{name} uses a large global, so it is never cached", stacklevel=1)
            return
        path, data = self._path(signature, compiled.codegen), dumps((signature, compiled._reduce()))
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with whole_file(path) as file:
                write_all(file, hashlib.sha256(data).digest() + data)

    def _path(self, signature: Any, generator: Any) -> Path:
        function = self._function
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        origin = function.__module__, function.__qualname__, function.__code__.co_firstlineno
        target = sys.version, numba.__version__, generator.magic_tuple()
        key = hashlib.sha256(repr((origin, target, signature)).encode() + dumps(cells)).hexdigest()
        return Path(cache_folder(), self._sources, f"{function.__name__}-{key[:16]}.nbc")
