"""Making `fork` safe in a process that has threads.

Only the forking thread survives in the child, so a lock held by any other thread would never be
released there. A fork therefore waits until no other thread holds one of our locks, is compiling a
kernel, or is halfway through importing a module that the child may need.
"""

# Hooks run before a fork in reverse order of registration. These three modules take their own
# locks in theirs, and the threads that ours waits for need those locks, so ours is registered last.
import concurrent.futures.thread  # noqa: F401
import logging  # noqa: F401

import h5py  # noqa: F401

# isort: split
import _imp
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

Owner = TypeVar("Owner")

_RETRY_SECONDS = 0.01
_GIVE_UP_SECONDS = 120  # longer than any kernel takes to compile
_PACKAGES = {"retrozoo", "h5py", "isal", "llvmlite", "numba", "numpy", "platformdirs", "psutil"}
_COMPILER_LOCKS = {  # by module. Neither library has a hook of its own, or a public lock.
    "numba.core.compiler_lock": attrgetter("global_compiler_lock._lock"),
    "llvmlite.binding.ffi": attrgetter("lib._lock._lock"),
}

_locks: "list[threading.RLock]" = []
_resets: WeakKeyDictionary[Any, Callable[[Any], None]] = WeakKeyDictionary()
_forking = threading.local()


def fork_safe_lock() -> "threading.RLock":
    """Return a new lock that forks wait for. It lives for ever, and must be held only briefly."""
    _locks.append(lock := threading.RLock())
    return lock


def reset_after_fork(owner: Owner, reset: Callable[[Owner], None]) -> None:
    """Call `reset(owner)` in every child. Use this for a lock that is held too long to wait for."""
    _resets[owner] = reset


def _before_fork() -> None:
    """Take all the locks, backing off on failure, since other threads take them in any order."""
    _forking.held = held = ExitStack()
    deadline = time.monotonic() + _GIVE_UP_SECONDS
    while not _take_locks(held) and time.monotonic() < deadline:
        held.close()
        time.sleep(_RETRY_SECONDS)


def _take_locks(held: ExitStack) -> bool:
    if _others_are_importing():
        return False
    for lock in (locks := _all_locks()):
        if not lock.acquire(timeout=_RETRY_SECONDS):
            return False
        held.callback(lock.release)
    _imp.acquire_lock()  # no import can begin now
    held.callback(_imp.release_lock)
    return not _others_are_importing() and locks == _all_locks()


def _all_locks() -> "list[threading.RLock]":
    loaded = {name: sys.modules.get(name) for name in _COMPILER_LOCKS}
    try:
        return [_COMPILER_LOCKS[name](each) for name, each in loaded.items() if each] + _locks
    except AttributeError:  # their import has just begun, which the caller will notice
        return [*_locks]


def _others_are_importing() -> bool:
    """Return whether another thread is importing a module that we depend on.

    The user's own modules do not count, because importing one may run a whole program.
    """
    module_locks = vars(sys.modules["_frozen_importlib"])["_module_locks"].copy()
    return any(
        (lock := reference()) is not None and lock.owner != threading.get_ident()
        for name, reference in module_locks.items()
        if (package := name.partition(".")[0]) in _PACKAGES or package in sys.stdlib_module_names
    )


def _release_locks() -> None:
    vars(_forking).pop("held", ExitStack()).close()


def _in_child() -> None:
    _release_locks()
    for owner, reset in list(_resets.items()):
        reset(owner)
    if sys.version_info < (3, 12):  # until then, every cached_property has a lock
        modules = [each for name, each in sys.modules.items() if name.startswith("retrozoo.")]
        classes = {each for m in modules for each in vars(m).values() if isinstance(each, type)}
        for member in (member for each in classes for member in vars(each).values()):
            if isinstance(member, cached_property):
                vars(member)["lock"] = threading.RLock()


if sys.platform != "win32":
    os.register_at_fork(
        before=_before_fork, after_in_parent=_release_locks, after_in_child=_in_child
    )
