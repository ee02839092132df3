"""The decorators that compile code with numba, and the cache of the resulting machine code.

A *kernel* is a compiled function that Python calls. Kernels release the GIL, so they run on
ordinary threads. They cannot allocate: numba's runtime is off, which saves reference counting, and
arrays are passed in to be filled. Importing this module imports numba, which takes 0.3 s.

numba's own cache notices a change to a kernel's file, but not to a function that the kernel calls.
It also fails on a full disk or a truncated file, and runs damaged code. In the cache here, the
folder is named after a hash of all imported source, each file begins with its checksum, and any
failure only causes a recompilation.
"""

import hashlib
import inspect
import pickle
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.extending import register_jitable

from retrozoo.jit.pipeline import InlineCompiler, KernelCompiler
from retrozoo.runtime.files import atomic_write, write_all
from retrozoo.runtime.resources import cache_folder
from retrozoo.runtime.sources import source_digest

# numba has no public way to store a compiled function.
# ruff: noqa: SLF001

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class _Cache(NullCache):  # type: ignore[misc]
    """Stores one file per signature, so that concurrent processes need no shared index."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._sources = source_digest(function.__module__)  # now, before the files can change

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
            with atomic_write(path) as file:
                write_all(file, hashlib.sha256(data).digest() + data)

    def _path(self, signature: Any, generator: Any) -> Path:
        function = self._function
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        origin = function.__module__, function.__qualname__, function.__code__.co_firstlineno
        target = sys.version, numba.__version__, generator.magic_tuple()
        key = hashlib.sha256(repr((origin, target, signature)).encode() + dumps(cells)).hexdigest()
        return Path(cache_folder(), self._sources, f"{function.__name__}-{key[:16]}.nbc")


Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
INLINE_OPTIONS = OPTIONS | {"forceinline": True, "pipeline_class": InlineCompiler}

_registered: set[Callable[..., Any]] = set()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code between runs."""
    dispatcher = numba.njit(nogil=True, pipeline_class=KernelCompiler, **OPTIONS)(function)
    if function.__module__.startswith("retrozoo.") and dispatcher is not function:
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Let kernels call and inline a function. Called from Python, it is still ordinary Python."""
    if function not in _registered:
        _registered.add(function)
        register_jitable(**INLINE_OPTIONS)(function)
    return function


def allow_in_kernels(*modules: ModuleType) -> None:
    """Apply `inline` to every function of modules that must not import numba themselves."""
    for module in modules:
        for _, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__:
                inline(function)
