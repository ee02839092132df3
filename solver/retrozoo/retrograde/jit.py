"""Every numba option, in one place. Importing this module imports numba, which takes 0.3 s.

Kernels release the GIL, so they run on ordinary threads. They cannot allocate: without numba's
runtime there are no reference counts to pay for, and results come back through arguments.
"""

import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from retrozoo.retrograde.machine_code import keep_machine_code

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}

_registered: set[Callable[..., Any]] = set()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code between runs."""
    dispatcher = numba.njit(nogil=True, **OPTIONS)(function)
    if function.__module__.startswith("retrozoo.") and dispatcher is not function:
        keep_machine_code(dispatcher)
    return cast(Function, dispatcher)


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
