"""Retrograde analysis and tablebases for Dōbutsu shōgi and Jungle.

The public interface is what `__init__.pyi` lists, and `__all__` in each game's module. Everything
else is private. Names are imported on first use, so that a single lookup starts quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
