"""Judging a game's moves.

Tanaka published that the chick's capture at move one loses in 76 plies, and the other moves in 78.
In SHORT the second player then ignores the check, and loses the lion.
"""

import json

import pytest

import retrozoo
from support import run_process, without_options

SHORT = '[White "Ann"]\n\n1. Cxb3 {greedy} Ga3 2. Cxb4=H\n'
# Five animals, until the lion takes the cat. Then it walks into the den.
JUNGLE = "position fen 7/1Lc4/7/7/7/7/w6/7/R5d w moves b8c8 a3a4 c8d8 a4a5 d8d9"


@pytest.fixture
def review(cli, folder, tmp_path):
    def run(text, *options):
        (tmp_path / "record").write_bytes(text if isinstance(text, bytes) else text.encode())
        return cli("review", tmp_path / "record", "--tables", folder, *options)

    return run


def fields(report, *names):
    return [tuple(move[name] for name in names) for move in report["moves"]]


def test_each_move_is_compared_with_the_best(review):
    report = review(SHORT, "--json").json
    assert fields(report, "move", "before", "after", "plies", "best_plies", "mark") == [
        ("b2b3", "loss", "loss", 76, 78, "inaccuracy"),
        ("a4a3", "win", "loss", 2, 75, "blunder"),
        ("b3b4+", "win", "win", 1, 1, "best"),
    ]
    assert sorted(report["moves"][0]["best"]) == ["b1a2", "b1c2", "c1c2"]
    assert (report["result"], report["last_blunder"], report["covered_from"]) == ("1-0", 2, 1)


def test_each_player_gets_a_summary(review):
    names = ("name", "moves", "best", "inaccuracies", "blunders", "plies_lost")
    assert review(SHORT, "--json").json["players"] == {
        "first": dict(zip(names, ("Ann", 2, 1, 1, 0, 2), strict=True)),
        "second": dict(zip(names, (None, 1, 0, 0, 1, 0), strict=True)),
    }


def test_text_marks_the_mistakes_and_says_where_the_game_was_thrown_away(review):
    out = review(SHORT).out
    assert "Cxb3 ?!" in out and "Gc2, Lc2, La2: loss in 78 plies" in out
    assert "at ply 2, where the second player's Ga3 turned a win into a loss" in out
    assert 'First player "Ann": 1 of 2 moves best, 1 inaccuracy (?!) that cost 2 plies' in out


def test_to_sets_the_notation_of_the_moves(review):
    report = review(SHORT, "--json", "--to", "tanaka").json
    assert fields(report, "move") == [("+B3B2HI",), ("-A1A2KI",), ("+B2B1NI",)]


def test_annotated_pgn_has_glyphs_values_and_better_moves(review):
    pgn = review(SHORT, "--pgn").out
    assert '[White "Ann"]\n[Black "?"]\n[Result "1-0"]' in pgn
    assert (
        "1. Cxb3 $6 {loss in 76 plies [%retrozoo table,$6]} {greedy} "
        "(1. Gc2 {loss in 78 plies [%retrozoo better]}) 1... Ga3 $4 {loss in 2 plies"
    ) in " ".join(pgn.split())


def test_annotating_twice_changes_nothing(review):
    pgn = review(SHORT * 2, "--pgn").out
    assert pgn.count("[Result ") == 2
    assert review(pgn, "--pgn").out == pgn


def test_special_characters_in_names_and_comments_are_escaped(review):
    kif = '先手：a"] [FEN "\x1b[2J\n1 ２二ひよこ(23)\n*} 1-0 {\n2 同　ぞう(11)\n'.encode("cp932")
    assert "\x1b" not in review(kif).out
    (game,) = retrozoo.parse_records(review(kif, "--pgn").out)
    assert (game.moves, game.tags["White"]) == (["b2b3", "c4b3"], 'a"] [FEN " [2J')


def test_a_bad_game_does_not_lose_the_others(review):
    result = review(SHORT + '[White "Bo"]\n1. Cb4\n' + SHORT, "--json")
    first, bad, last = map(json.loads, result.out.splitlines())
    assert (result.code, bad["line_number"], first) == (2, 4, last)
    assert "game 2: line 5, ply 1" in result.err


def test_a_jungle_game_is_reviewed_from_where_the_tables_begin(review):
    report = review(JUNGLE, "--json").json
    assert (report["covered_from"], report["result"]) == (2, "1-0")
    assert fields(report, "after", "plies") == [
        (None, None), ("loss", 4), ("win", 3), ("loss", 2), ("win", 1),
    ]  # fmt: skip
    out = review(JUNGLE).out
    assert "The tables cover it from ply 2 of 5." in out
    assert "To begin earlier, run: retrozoo solve jungle LRvWDC" in out


def test_a_jungle_opening_is_beyond_any_table(review):
    result = review("a3a4 g7g6", "--time", 0)
    assert result.code == 0
    assert "No table covers any of its 2 moves" in result.out


def test_a_handicap_game_needs_its_own_table(cli, tmp_path):
    options = (*without_options("G"), "--tables", tmp_path)
    result = cli("review", "b1b2 b4b3 b2b3", *options)
    assert result.code == 3
    assert "retrozoo solve dobutsu --without" in result.err
    assert cli("solve", "dobutsu", *options).code == 0
    report = cli("review", "b1b2 b4b3 b2b3", "--json", *options).json
    assert fields(report, "after", "plies")[1:] == [("loss", 2), ("win", 1)]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(("missing.kif",), "no such file"), (("b2b3", "--pgn", "--json"), "choose one")],
)
def test_bad_arguments_exit_with_2(cli, arguments, words):
    result = cli("review", *arguments)
    assert (result.code, result.out) == (2, "")
    assert words in result.err


def test_a_file_beyond_the_limit_is_refused(review):
    assert "over 10 MB, the limit for a record" in review(b" " * 10_000_001).err


def test_python_and_standard_input_give_the_same_review(tables, folder):
    (game,) = retrozoo.parse_records(SHORT)
    piped = run_process("review", "-", "--json", "--tables", folder, input=SHORT)
    assert retrozoo.review_record(tables, game) == piped.json


def test_a_wdl_table_shows_blunders_but_not_which_win_is_best(wdl_only, tables):
    start = retrozoo.parse_position("7/2P4/7/e6/7/7/7/3E3/6p w")  # a win in 3
    (record,) = retrozoo.parse_records(f'[FEN "{start.fen()}"]\n1. c8c9 g1f1 2. c9b9 a6a5 3. d2d3')
    review = retrozoo.review_record(wdl_only, record, time=0)
    exact = retrozoo.review_record(tables, record, time=0)["moves"]
    for found, due in zip(review["moves"], exact, strict=True):
        assert (found["before"], found["after"]) == (due["before"], due["after"])
        assert found["mark"] in (due["mark"], "blunder" if due["mark"] == "blunder" else "sound")
        assert found["best_plies"] in (None, due["best_plies"])
        assert set(due["best"]) <= set(found["best"])
    assert {"sound", "blunder"} <= {move["mark"] for move in review["moves"]}
    assert "{win" in retrozoo.annotated_pgn(record, review)
