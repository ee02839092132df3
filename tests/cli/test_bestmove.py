"""The `bestmove` command."""

import pytest

from retrozoo import parse_position


@pytest.mark.parametrize("game", ["dobutsu", "jungle"])
def test_without_tables_it_plays_and_says_so(cli, game):
    result = cli("bestmove", game, "--nodes", 5000, "--json")
    assert (result.code, result.json["source"]) == (0, "search")
    assert result.json["move"] in parse_position(game).legal_moves()
    assert f"retrozoo solve {game}" in result.err


@pytest.mark.parametrize("game", ["gorogoro", "greenwood"])
def test_larger_games_miss_no_tables(cli, game):
    result = cli("bestmove", game, "--depth", 3, "--json")
    assert (result.code, result.err) == (0, "")
    assert (result.json["depth"], result.json["outcome"], result.json["plies"]) == (3, None, None)


def test_from_the_tables_it_gives_the_reference_value(cli, folder):
    report = cli("bestmove", "dobutsu", "--moves", "b2b3", "--tables", folder, "--json").json
    assert (report["source"], report["outcome"], report["plies"]) == ("table", "win", 75)


def test_clock_of_a_fen_counts_towards_the_thirty_moves(cli, folder):
    result = cli("bestmove", "7/6p/7/L6/t6/7/7/7/7 w - - 56 70", "--tables", folder)
    assert result.out.startswith("a6a5")
    assert "30-move rule" in result.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["dobutsu", "--level", "hardest"], "unknown level"),
        (["dobutsu", "--time", "0"], "more than 0"),
        (["dobutsu", "--time", "nan"], "more than 0"),
        (["dobutsu", "--depth", "101"], "from 1 to 100"),
        (["dobutsu", "--nodes", "0"], "at least 1"),
        (["dobutsu", "--moves", "b2b3 b2b3"], "move 2"),
        (["dobutsu", "--moves", "c1c2 a4a3 c2c1 a3a4 " * 2], "drawn"),
        (["k4/2G2/1G3/5/5/4K[] b"], "first player wins"),
    ],
)
def test_bad_input_is_named(cli, arguments, cause):
    result = cli("bestmove", *arguments)
    assert (result.code, result.out) == (2, "")
    assert cause in result.err
