"""What people call the games."""

import re
import unicodedata

from retrozoo.games.registry import GAME_NAMES

_SHOGI_NAMES = {"dobutsushogi": "dobutsu", "doushouqi": "jungle", "shogi": "greenwood"}


def game_named(text: str) -> str | None:
    """The game that a name stands for, in any letter case: "Dōbutsu shōgi", "Goro goro"."""
    name = re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKD", text[:40]).lower())
    name = _SHOGI_NAMES.get(name, name)
    return name if name in GAME_NAMES else None
