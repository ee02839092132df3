"""The rules against independent programs: their perft counts, and pyffish's lists of moves."""

import pyffish
import pytest

from retrozoo import parse_position, perft
from support import random_game

PERFT = {
    "gorogoro": [16, 250, 4166, 67517, 1186299],
    "greenwood": [30, 900, 25470, 719731, 19861490],
}
VARIANTS = {"gorogoro": "gorogoro", "greenwood": "shogi"}


@pytest.mark.parametrize("game", PERFT)
def test_perft_gives_the_known_counts(game):
    assert perft(parse_position(game), 5) == PERFT[game]


def is_mating_chick_drop(variant, fen, move):
    """pyffish lists such a drop, and scores it as a loss."""
    return move.startswith("P@") and not pyffish.legal_moves(variant, fen, [move])


@pytest.mark.parametrize("game", VARIANTS)
@pytest.mark.parametrize(("games", "step"), [(1, 4), pytest.param(15, 1, marks=pytest.mark.slow)])
def test_moves_are_those_of_pyffish_apart_from_the_mating_chick_drop(game, games, step):
    variant = VARIANTS[game]
    for seed in range(games):
        for position in list(random_game(parse_position(game), seed))[::step]:
            fen, ours = position.fen(), set(position.legal_moves())
            theirs = set(pyffish.legal_moves(variant, fen, []))
            assert ours <= theirs, fen
            assert all(is_mating_chick_drop(variant, fen, move) for move in theirs - ours), fen
