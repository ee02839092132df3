"""What Dōbutsu owes to shared code, each part imported only when it is wanted."""

from typing import Any

from retrozoo.games.contract import Play, Tables


def play() -> Play:
    from retrozoo.games import no_lookup
    from retrozoo.games.dobutsu import evaluation
    from retrozoo.games.dobutsu.primer import primer

    return Play(evaluation, no_lookup, primer)


def tables() -> Tables[Any]:
    from retrozoo.games.dobutsu import actions, packing, summary
    from retrozoo.games.dobutsu.selection import DobutsuSelection
    from retrozoo.games.dobutsu.tables import FAMILY

    return Tables(DobutsuSelection, FAMILY, packing, actions, summary)
