"""Every numba option, in one place. Importing this module imports numba, which takes 0.3 s.

Kernels release the GIL, so they run on ordinary threads. They cannot allocate: without numba's
runtime there are no reference counts to pay for, and results come back through arguments.
"""

import hashlib
import inspect
import os
import re
import tempfile
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (retrozoo[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_configuring = threading.Lock()
_registered: set[Callable[..., Any]] = set()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code between runs."""
    folder = _cache_folder(function.__module__)
    with _configuring:  # numba reads its cache folder from a global, when it decorates
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
        try:
            return cast(Function, numba.njit(nogil=True, cache=bool(folder), **OPTIONS)(function))
        finally:
            numba.config.CACHE_DIR = theirs


def inline(function: Function) -> Function:
    """Let kernels call a function, which stays plain Python for everyone else."""
    if function not in _registered:
        _registered.add(function)
        register_jitable(forceinline=True, **OPTIONS)(function)
    return function


def allow_in_kernels(*modules: ModuleType) -> None:
    """Apply `inline` to every function of modules that must not import numba themselves."""
    for module in modules:
        for _, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__:
                inline(function)


@cache
def _cache_folder(module: str) -> str:
    """A folder named after all the source that a module's kernels can depend on, or "".

    numba by itself notices a change to the kernel's own file, but not to a function it calls.
    """
    if not module.startswith("retrozoo."):
        return ""
    sources = "".join(_source(name) for name in sorted(_imported_by(module)))
    base = os.environ.get("RETROZOO_CACHE") or platformdirs.user_cache_dir("retrozoo", False)
    folder = Path(base, hashlib.sha256(sources.encode()).hexdigest()[:16])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return ""
    return str(folder)


def _imported_by(module: str) -> set[str]:
    found, pending = set(), [module]
    while pending:
        if (name := pending.pop()) not in found and _source(name):
            found.add(name)
            for parent, names in _IMPORT.findall(_source(name)):
                pending += [parent, *(f"{parent}.{n}" for n in re.findall(r"\b[a-z_]+\b", names))]
    return found


@cache
def _source(module: str) -> str:
    path = _ROOT / f"{module.replace('.', '/')}.py"
    return path.read_text(encoding="utf-8") if path.is_file() else ""
