"""What Jungle owes to shared code, each part imported only when it is wanted."""

from typing import Any

from retrozoo.games.contract import Play, Tables


def play() -> Play:
    from retrozoo.games.jungle import evaluation, lookup
    from retrozoo.games.jungle.primer import primer

    return Play(evaluation, lookup, primer)


def tables() -> Tables[Any]:
    from retrozoo.games.jungle import actions, packing, summary
    from retrozoo.games.jungle.selection import JungleSelection
    from retrozoo.games.jungle.tables import FAMILY

    return Tables(JungleSelection, FAMILY, packing, actions, summary)
