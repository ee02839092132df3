"""What the shogi games owe to shared code, imported only when it is wanted."""

from retrozoo.games.contract import Play


def play() -> Play:
    from retrozoo.games import no_lookup
    from retrozoo.games.shogi import evaluation
    from retrozoo.games.shogi.primer import primer

    return Play(evaluation, no_lookup, primer)
