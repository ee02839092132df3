"""Regular expressions that are compiled when they are first used.

A lookup imports every notation and needs one. Compiling them all would be a quarter of its imports.
"""

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, pattern: str, flags: int) -> None:
        self._source = pattern, flags

    def __getattr__(self, name: str) -> Any:
        """Each method is fetched once, and is found on this object from then on."""
        setattr(self, name, found := getattr(re.compile(*self._source), name))
        return found


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """`re.compile`, for a module's constants."""
    return cast("re.Pattern[str]", _Lazy(pattern, flags))
