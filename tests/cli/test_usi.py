"""`retrozoo usi`, and what the clients of both protocols rely on.

The dialogues follow what lishogi's bot and Fairy-Stockfish's variantfishtest send and expect.
"""

import io
import random
import subprocess
import sys

import pyffish
import pytest

from retrozoo import Side, parse_history, parse_position
from retrozoo.cli.uci import parse_go
from support import run_process

DRAWN = "1Cg/1l1/2G/Lc1[Ee] w - - 0 1"


@pytest.fixture
def talk(cli, folder, monkeypatch):
    """The engine's lines in answer to some of a client's. It ends when all is answered."""

    def run(command, *lines, arguments=()):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(lines).encode())))
        result = cli(command, *arguments, "--seed", 1, "--tables", folder)
        assert (result.code, result.err) == (0, "")
        return result.out.splitlines()

    return run


def after(word, lines):
    """The words that follow one, in the last line that has it."""
    words = next(line.split() for line in reversed(lines) if word in line.split())
    return words[words.index(word) + 1 :]


@pytest.mark.parametrize("command", ["uci", "usi"])
@pytest.mark.parametrize(
    ("greeting", "score", "move"), [("uci", "38", "c4b3"), ("usi", "75", "1a2b")]
)
def test_the_handshake_chooses_the_protocol(talk, command, greeting, score, move):
    lines = talk(command, greeting, "position startpos moves 2c2b", "go")
    assert lines[0].startswith("id name retrozoo") and f"{greeting}ok" in lines
    assert "dobutsu" in after(f"{greeting.upper()}_Variant", lines)
    assert (after("mate", lines)[0], lines[-1]) == (score, f"bestmove {move}")


def test_usis_option_names_have_no_blanks(talk):
    options = [line.split() for line in talk("usi", "usi") if line.startswith("option")]
    assert len(options) == 8 and all(words[3] == "type" for words in options)


@pytest.mark.parametrize(
    ("position", "drop"),
    [
        ("startpos moves 2c2b 1a2b", "P*2c"),
        ("sfen rk1/1b1/3/BKR b Pp 3 moves", "P*2c"),
        ("sfen gl1/1e1/3/ELG b Cc 3", "C*2c"),
        ("fen gl1/1e1/3/ELG[Cc] w - - 0 2", "C*2c"),
        ("startpos moves 2c2b 1a2b 1d1c C*1a 1c1d 3a3b", "C*2c"),
    ],
)
def test_dobutsu_is_answered_in_the_letters_that_it_came_in(talk, position, drop):
    lines = talk("usi", f"position {position}", "go searchmoves C@b2")
    assert (after("pv", lines)[0], lines[-1]) == (drop, f"bestmove {drop}")


def test_lishogis_bot_wins_a_whole_game_against_random_moves(talk):
    """It chooses the game after isready, may send a time as 1000.0, and ends with a position."""
    history, moves, choose = parse_history("dobutsu", rules="safe-try"), [], random.Random(3).choice
    opening = (
        "usi",
        "setoption name USI_Hash value 256",
        "setoption name USI_Variant value dobutsu",
    )
    while not history.ending():
        if history.position.to_move is Side.FIRST:
            moves.append(
                history.position.write_move(choose(history.position.legal_moves()), "lishogi")
            )
        else:
            position = f"position sfen rkb/1p1/1P1/BKR b - 1 moves {' '.join(moves)}"
            go = "go movetime 1000.0 btime 0 wtime 0 byoyomi 5000"
            lines = talk("usi", *opening, position, go, position, arguments=["greenwood"])
            assert not any("error" in line for line in lines)
            moves += after("bestmove", lines)
        history.push(moves[-1])
    assert history.ending().winner is Side.SECOND
    assert pyffish.game_result("dobutsu", pyffish.start_fen("dobutsu"), history.moves) < 0
    assert talk("usi", f"position startpos moves {' '.join(moves)}", "go")[-1] == "bestmove resign"


def test_in_usi_the_black_clock_is_the_first_players():
    words = ["btime", "3000", "wtime", "3000000"]
    assert parse_go(words, "usi", Side.FIRST, 30).seconds < 3
    assert parse_go(words, "uci", Side.FIRST, 30).seconds > 3
    assert parse_go(["movetime", "1500.0"], "usi", Side.FIRST, 30).seconds == 1.5


def test_a_lion_that_is_still_attacked_has_not_yet_won(talk):
    moves = ["b2b3", "b4c3", "b1a2", "c3b2", "c1c2", "b2b1", "c2c3"]
    assert "b1a2" in pyffish.legal_moves("dobutsu", pyffish.start_fen("dobutsu"), moves)
    lines = talk("uci", f"position startpos moves {' '.join(moves)}", "go depth 3")
    assert (after("score", lines)[:2], lines[-1]) == (["mate", "1"], "bestmove b1a2")


@pytest.mark.parametrize(
    ("go", "answer"),
    [
        ("mate 1", "bestmove b3b4+"),
        ("mate 1 searchmoves b1a2", "bestmove b1a2"),
        ("searchmoves b1a2 b3b4+ mate 1", "bestmove b3b4+"),
    ],
)
def test_a_mate_is_looked_for_among_the_searchmoves(talk, go, answer):
    assert talk("uci", "position startpos moves b2b3 a4a3", f"go {go}")[-1] == answer


@pytest.mark.parametrize(
    ("position", "answer"),
    [
        ("startpos moves 2c2b 3a3b", "checkmate 2b2a+"),
        ("startpos moves 2c2b 3a3b 2b2a+", "checkmate nomate"),
        ("startpos", "checkmate timeout"),
    ],
)
def test_a_shogi_board_gets_a_solution_for_go_mate(talk, position, answer):
    assert talk("usi", f"position {position}", "go mate 100") == [answer]


def test_a_drawn_pv_has_one_move_only_if_that_move_draws(talk, tables):
    """variantfishtest ends a game just when it sees a score of 0 with a line of one move."""
    history = parse_history(DRAWN)
    assert tables.probe(history.position).outcome == "draw"
    while not history.ending():
        lines = talk("uci", f"position fen {DRAWN} moves {' '.join(history.moves)}", "go")
        history.push(after("bestmove", lines)[0])
        assert after("score", lines)[:2] == ["cp", "0"]
        assert (len(after("pv", lines)) == 1) == bool(history.ending())


def test_the_counters_come_with_the_position(talk):
    lines = talk("uci", "position fen 7/6p/7/L6/t6/7/7/7/7 w - - 54 69 moves a6a7 g8g9", "d")
    assert lines[-1].endswith(" w - - 56 70")
    lines = talk("uci", "position fen 7/6p/7/L6/t6/7/7/7/7 w - - 56 70", "go")
    assert lines[-1] == "bestmove a6a5"


def test_searches_that_are_sent_at_once_are_answered_in_order(talk):
    lines = talk(
        "uci", "go searchmoves b2b3", "go infinite searchmoves c1c2", "go searchmoves b1a2"
    )
    assert [line[9:] for line in lines if line.startswith("bestmove")] == ["b2b3", "c1c2", "b1a2"]


def test_input_is_read_while_searches_wait():
    script = "go depth 60\ngo depth 1\nisready\nstop\nisready\nquit\n"
    lines = run_process("uci", "jungle", input=script).out.splitlines()
    answers = [line.split()[0] for line in lines if not line.startswith("info")]
    assert answers == ["readyok", "bestmove", "bestmove", "readyok"]


def test_isready_compiles_the_search_even_where_the_tables_answer(folder):
    script = (
        "import sys; from numba.core import event; from retrozoo.cli.main import run\n"
        "def lines():\n"
        "    yield b'isready\\n'\n"
        "    event.register('numba:compiler_lock', recorder)\n"
        "    yield from [b'go mate 2 movetime 100\\ngo depth 1', b'']\n"
        "from types import SimpleNamespace as Stub\n"
        "recorder = event.RecordingListener()\n"
        "sys.stdin = Stub(buffer=Stub(read1=lines().__next__))\n"
        "run(['uci', '--tables', sys.argv[1]]); print(len(recorder.buffer))"
    )
    out = subprocess.check_output([sys.executable, "-c", script, folder], text=True)
    assert (out.count("bestmove"), out.splitlines()[-1]) == (2, "0")


def test_a_variant_of_dobutsu_may_be_chosen(talk):
    start = parse_position("dobutsu", variant="3x5").fen()
    assert talk("usi", "d", arguments=["--variant", "3x5"])[-1] == f"Fen: {start}"
    assert talk("uci", "setoption name Variant value 3x5", "d")[-1] == f"Fen: {start}"
