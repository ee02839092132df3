"""The shared commands on the larger games."""

import pytest

from retrozoo import parse_position
from retrozoo.cli.output import show_board

GAMES = ("gorogoro", "greenwood")


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("command", ["probe", "solve"])
def test_commands_for_tables_point_to_mate_and_bestmove(cli, command, game):
    result = cli(command, game)
    assert (result.code, result.out) == (2, "")
    for words in ("has no tables", "retrozoo mate", "retrozoo bestmove"):
        assert words in result.err


@pytest.mark.parametrize(
    ("fen", "sfen"),
    [
        ("sgkgs/5/1ppp1/1PPP1/5/SGKGS[] w - - 0 1", "sgkgs/5/1ppp1/1PPP1/5/SGKGS b - 1"),
        ("k4/3+S1/5/5/5/K4[GPPp] b - - 0 1", "k4/3+S1/5/5/5/K4 w G2Pp 1"),
        ("k8/9/9/9/9/9/9/9/K8[GPPRn] w - - 0 1", "k8/9/9/9/9/9/9/9/K8 b RG2Pn 1"),
    ],
)
def test_convert_goes_between_fen_and_sfen(cli, fen, sfen):
    assert cli("convert", fen, "--to", "sfen").out == f"{sfen}\n"
    assert cli("convert", sfen, "--to", "fen").out == f"{fen}\n"


@pytest.mark.parametrize(
    ("game", "coordinates", "usi"),
    [
        ("greenwood", "c3c4 g7g6 b2h8+ g9h8 B@f5", "7g7f 3c3d 8h2b+ 3a2b B*4e"),
        ("gorogoro", "c3c4 b4b3 c4c5+ c6c5 a1b2 P@c4", "3d3c 4c4d 3c3b+ 3a3b 5f4e P*3c"),
    ],
)
def test_convert_goes_between_coordinate_and_usi_moves(cli, game, coordinates, usi):
    assert cli("convert", game, "--moves", coordinates, "--to", "sfen", "--line").out == f"{usi}\n"
    assert cli("convert", game, "--moves", usi, "--line").out == f"{coordinates}\n"


def test_perft_counts_from_the_start(cli):
    assert cli("perft", "gorogoro", 3, "--json").json["nodes"] == [16, 250, 4166]


@pytest.mark.parametrize(
    ("game", "animals"),
    [("gorogoro", "lion dog cat chick"), ("greenwood", "giraffe elephant rabbit boar")],
)
def test_board_names_its_animals(game, animals):
    assert set(animals.split()) <= set(show_board(parse_position(game)).split())
