"""How sites and other programs play and record each game, where they differ from us."""

from typing import NamedTuple


class Customs(NamedTuple):
    pgn_name: str = ""  # Fairy-Stockfish's, if it is not ours
    marks_checks: bool = False
    mirrored_start: bool = False  # whether some sites start from the mirror image
    switch: str = ""  # that the sites play with
    on_repetition: str = ""  # why a record may disagree with our draw


_CUSTOMS = {
    "dobutsu": Customs(
        switch="safe-try",
        on_repetition="Fairy-Stockfish and pychess draw only at the fourth occurrence.",
    ),
    "jungle": Customs(mirrored_start=True),
    "gorogoro": Customs(marks_checks=True),
    "greenwood": Customs(pgn_name="Shogi", marks_checks=True),
}


def customs_of(game: str) -> Customs:
    return _CUSTOMS.get(game, Customs())
