"""numba's options, the cache of machine code, and SIMD types."""

from numba.core import event

_timer = event.TimingListener()
event.register("numba:compile", _timer)  # loading a kernel from the cache is no such event


def compile_seconds() -> float:
    """Return how long this process has spent compiling."""
    return float(_timer.duration) if _timer.done else 0.0
