"""What people call the games, and the built-in variants."""

import re
import unicodedata

from retrozoo.core.position import game_of
from retrozoo.games.registry import GAME_NAMES, GAME_WITH_VARIANTS, built_in_types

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


def definition_named(text: str) -> str:
    """That of the taller board that a name such as "3x5" or "Dobutsu 3x5" stands for, or ""."""
    parts = re.fullmatch("(.*?)([0-9])[x×]([0-9])", text.strip()[:40].lower())
    if not parts or (parts[1] and game_named(parts[1]) != GAME_WITH_VARIANTS):
        return ""
    games, shape = map(game_of, built_in_types(GAME_WITH_VARIANTS)), (int(parts[2]), int(parts[3]))
    return next((g.definition for g in games if (g.board.files, g.board.ranks) == shape), "")
