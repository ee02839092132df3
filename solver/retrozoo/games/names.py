"""What people call the games."""

import re
import unicodedata

from retrozoo.games.registry import GAME_NAMES

_OTHER_NAMES = {
    **dict.fromkeys(("dobutsushogi", "doubutsu", "doubutsushogi", "animalshogi"), "dobutsu"),
    **dict.fromkeys(("doushouqi", "junglechess", "animalchess"), "jungle"),
    **dict.fromkeys(("gorogoroshogi", "gorogorodobutsushogi"), "gorogoro"),
    "shogi": "greenwood",
}


def game_named(text: str) -> str | None:
    """The game that a name stands for, in any letter case: "Dōbutsu shōgi", "Goro goro"."""
    name = re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKD", text[:40]).lower())
    name = _OTHER_NAMES.get(name, name)
    return name if name in GAME_NAMES else None
