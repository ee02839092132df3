"""`retrozoo play`, with a person's lines on its input."""

import errno
import io
import json
import os
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from retrozoo import Engine, History, parse_position
from retrozoo.cli.play import GameFile
from retrozoo.runtime import files
from support import COMMAND

JUNGLE_SHUFFLE = ["a1a2", "a9a8", "a2a1", "a8a9"]
TWO_PEOPLE = ("--second", "person")
EARLIER = b'[Event "Caf\xe9"]\r\n[Variant "dobutsu"]\r\n\r\n1. Gc2 *'


@pytest.fixture
def play(cli, folder, tmp_path, monkeypatch):
    def run(*arguments, typed=(), tables=folder):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in typed)))
        result = cli("play", *arguments, "--tables", tables)
        assert (result.code, result.err) == (0, "")
        return result.out

    return run


def moves_in(output):
    return re.findall(r" plays (\S+) \(", output)


def test_perfect_person_loses_dobutsu_in_78_plies(play, tables, folder, cli, tmp_path):
    history, typed, engine = History(parse_position("dobutsu")), [], Engine(tables, seed=3)
    while not history.ending():
        typed.append(history.push(tables.rank_moves(history.position)[0][0]))
        history.push(engine.choose(history).move)
    output = play("dobutsu", "--seed", 3, typed=[*typed, "save my game.pgn", "quit"])
    assert len(moves_in(output)) == 78
    assert "Game over; the second player wins" in output

    review = cli("review", tmp_path / "my game.pgn", "--tables", folder, "--json").json
    assert [entry["move"] for entry in review["moves"]] == moves_in(output)
    assert [entry["plies"] for entry in review["moves"]] == list(range(78, 0, -1))


@pytest.mark.parametrize("game", ["dobutsu", "jungle", "gorogoro", "greenwood"])
def test_two_engines_play_a_legal_game_to_its_end(play, game):
    output = play(game, "--first", "medium", "--second", "easy", "--seed", 1)
    history = History(parse_position(game))
    for move in moves_in(output):
        history.push(move)
    if history.draw_offer():
        history.accept_draw()
    assert f"Game over; {history.ending()}." in output


def test_bad_moves_are_explained_and_asked_again(play):
    output = play("dobutsu", typed=["b2b4", "b3b2", "G@a2", "b2", "hnit", "", "ライオン?", "Cxb3"])
    for explanation in ("only to b3", "is the second player's", "no giraffe in hand", "hint"):
        assert explanation in output
    assert output.count("first player> ") == 9
    assert moves_in(output)[0] == "b2b3"


def test_end_of_input_ends_the_game_and_keeps_its_record(play, tmp_path):
    output = play("dobutsu", "--save", "game.pgn", typed=["c1c2"])
    assert len(moves_in(output)) == 2
    assert re.search(r"1\. Gc2 \S+ \*", (tmp_path / "game.pgn").read_text())


def test_a_game_with_no_moves_leaves_the_file_as_it_was(play, tmp_path):
    (tmp_path / "game.pgn").write_bytes(EARLIER)
    play("dobutsu", "--save", "game.pgn")
    assert (tmp_path / "game.pgn").read_bytes() == EARLIER


@pytest.mark.parametrize("options", [[], ["--save", "game.pgn"]], ids=str)
def test_a_game_is_added_once_after_the_earlier_ones(play, cli, folder, tmp_path, options):
    (path := tmp_path / "game.pgn").write_bytes(EARLIER)
    for _ in range(2):
        typed = ["c1c2", "save game.pgn", "undo", "b2b3", "c4b3", "save ./game.pgn"]
        play("dobutsu", *TWO_PEOPLE, *options, typed=typed)
    assert path.read_bytes().startswith(EARLIER)
    reviews = map(json.loads, cli("review", path, "--json", "--tables", folder).out.splitlines())
    games = [[entry["move"] for entry in review["moves"]] for review in reviews]
    assert games == [["c1c2"], ["b2b3", "c4b3"], ["b2b3", "c4b3"]]


@pytest.mark.parametrize("other", [b"my notes\n", b'[remote "x"]', '[Event ""]'.encode("utf-16")])
def test_a_file_that_is_not_pgn_is_refused_and_kept(play, cli, tmp_path, other):
    (path := tmp_path / "notes.txt").write_bytes(other)
    assert "choose another name" in play("dobutsu", typed=["b2b3", "save notes.txt"])
    result = cli("play", "dobutsu", "--save", path)
    assert (result.code, result.out, path.read_bytes()) == (2, "", other)


def test_games_that_share_a_file_are_all_kept(tmp_path):
    def keep(number):
        file = GameFile(tmp_path / "games.pgn")
        for ply in range(10):
            file.write(f'[Round "{number}"]\n\n{{{ply}}} *\n')

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(keep, range(4)))
    games = re.findall(r'"(\d)"]\n\n{(\d)}', (tmp_path / "games.pgn").read_text())
    assert sorted(games) == [(number, "9") for number in "0123"]


def test_ctrl_c_just_after_a_save_does_not_add_the_game_twice(play, tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(files, "_sync_folder", interrupt)
    with pytest.raises(KeyboardInterrupt):
        play("dobutsu", "--save", "game.pgn", typed=["c1c2"])
    assert (tmp_path / "game.pgn").read_text().count("1. Gc2 *") == 1


@pytest.mark.parametrize("how", [signal.SIGHUP, signal.SIGKILL], ids=str)
def test_a_killed_game_keeps_every_move_that_was_shown(tmp_path, how):
    command = [*COMMAND, "play", "dobutsu", *TWO_PEOPLE, "--save", tmp_path / "game.pgn"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as game:
        game.stdin.write(b"c1c2\n")
        game.stdin.flush()
        next(line for line in game.stdout if b" plays " in line)
        game.send_signal(how)
    assert "1. Gc2 *" in (tmp_path / "game.pgn").read_text()


def test_a_full_disk_does_not_end_the_game_and_its_record_is_shown(cli, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    monkeypatch.setattr("sys.stdin", io.StringIO("b2b3\nc4b3\n"))
    result = cli("play", "dobutsu", *TWO_PEOPLE, "--save", tmp_path / "game.pgn")
    assert result.code == 2 and "no space left" in result.err
    assert re.search(r"1\. \S*b3\S* \S*b3 \*", result.out)


def test_undo_takes_back_the_engines_reply_too(play):
    output = play("dobutsu", typed=["undo", "b2b3", "undo", "board"])
    assert "no move of yours" in output
    assert f"Took back {' '.join(moves_in(output))}." in output
    assert parse_position("dobutsu").fen() in output


def test_finished_game_takes_no_move_but_can_be_undone(play):
    typed = ["G@c5", "c6b6", "undo", "resign", "undo", "c1c2"]
    output = play("2k2/5/2P2/5/5/2K2[G] w", *TWO_PEOPLE, typed=typed)
    assert "The game is over; the first player wins: checkmate" in output
    assert "the first player has resigned" in output
    assert moves_in(output) == ["G@c5", "c1c2"]


def test_engine_can_open_and_a_hint_comes_from_the_tables(play):
    output = play("dobutsu", "--first", "engine", typed=["hint"])
    assert "The first player (hard) plays" in output
    assert re.search(r"Hint: .* win in 77 plies, from the tables", output)


def test_engine_says_once_that_it_has_no_tables(play, tmp_path):
    output = play("dobutsu", "--time", 0.01, typed=["hint", "c1c2"], tables=tmp_path)
    assert output.count("retrozoo solve dobutsu") == 1


def test_jungle_shows_and_explains_the_ranks(play):
    output = play("jungle", "--rules", "leiden", typed=["ranks", "help", "moves"])
    assert all(f" {piece} " in output for piece in ("E8", "r1"))
    assert "8 elephant (E)" in output
    assert "the elephant captures the rat too" in output


def test_declined_offer_comes_again_only_after_a_full_count(play):
    typed = [*JUNGLE_SHUFFLE * 4, "perhaps", "yes", "no", *JUNGLE_SHUFFLE * 4, "y", "y"]
    output = play("jungle", *TWO_PEOPLE, typed=typed)
    assert len(moves_in(output)) == 32
    assert output.count("A draw is offered: the same position has come up 5 times") == 2
    assert output.count("Game over; the game is drawn") == 1


@pytest.mark.parametrize(("first", "is_asked"), [("person", True), ("hard", False)])
def test_thirty_moves_bring_a_person_an_offer_and_two_engines_a_draw(play, first, is_asked):
    fen = "6r/7/7/7/7/7/7/7/L6 w - - 58 30"
    output = play(fen, "--first", first, "--second", "hard", typed=["a1a2", "yes"])
    assert ("accept?" in output) == is_asked
    assert "the game is drawn: each side has made 30 moves without a capture" in output


def test_record_from_a_position_is_reviewed_as_played(play, cli, folder, tmp_path):
    fen = "7/3t3/7/7/7/7/7/L6/7 b - - 0 1"
    output = play(fen, "--first", "hard", "--second", "hard", "--save", "game.pgn")
    review = cli("review", tmp_path / "game.pgn", "--tables", folder, "--json").json
    assert [entry["move"] for entry in review["moves"]] == moves_in(output)


def test_file_that_cannot_be_written_does_not_end_the_game(play):
    output = play("dobutsu", typed=["save no/such/folder.pgn", "b2b3"])
    assert 'cannot write "no/such/folder.pgn": no such file' in output
    assert moves_in(output)[0] == "b2b3"


@pytest.mark.parametrize("option", ["--first", "--second", "--level"])
def test_unknown_player_is_refused_before_the_game(cli, option):
    result = cli("play", "dobutsu", option, "strong")
    assert (result.code, result.out) == (2, "")
    assert '"strong"' in result.err


def test_engine_takes_a_draw_when_it_is_lost_and_declines_when_it_wins(play):
    assert "The second player declines" in play("dobutsu", typed=["draw"])
    output = play("dobutsu", "--first", "engine", typed=["draw", "undo", "board"])
    assert output.count("Game over; the game is drawn: the players have agreed") == 1
    assert output.rstrip().endswith("second player>")


def test_person_answers_a_draw_offer_and_the_record_keeps_the_result(play, tmp_path):
    typed = ["a3a4", "draw", "no", "draw", "yes"]
    output = play("jungle", *TWO_PEOPLE, "--save", "game.pgn", typed=typed)
    assert output.count("Does the first player accept?") == 2
    assert '[Result "1/2-1/2"]' in (tmp_path / "game.pgn").read_text()


def test_engine_offers_a_draw_after_many_moves_in_a_drawn_endgame(play):
    output = play("7/7/7/7/7/7/1l5/7/4E2 w - - 30 40", "--first", "engine", typed=["draw"])
    assert "The first player offers a draw" in output
    assert "the players have agreed" in output
