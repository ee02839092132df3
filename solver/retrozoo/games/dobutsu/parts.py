"""What Dōbutsu owes to shared code, each part imported only when it is wanted."""

from typing import Any

from retrozoo.games.contract import Tables


def tables() -> Tables[Any]:
    from retrozoo.games.dobutsu import packing, summary
    from retrozoo.games.dobutsu.selection import DobutsuSelection
    from retrozoo.games.dobutsu.tables import FAMILY

    return Tables(DobutsuSelection, FAMILY, packing, summary)
