"""`retrozoo uci` as a process, driven as a board would drive it."""

import random
import subprocess
import threading

import pyffish
import pytest

from retrozoo import History, Side, parse_position
from retrozoo.cli.uci import thinking_time
from support import COMMAND, run_process


class Board:
    def __init__(self, process):
        self._process = process

    def send(self, *lines):
        print(*lines, sep="\n", file=self._process.stdin, flush=True)

    def until(self, start):
        """The engine's lines, up to one that starts in some way."""
        lines = []
        for line in self._process.stdout:
            lines.append(line.rstrip("\n"))
            if line.startswith(start):
                return lines
        pytest.fail(f"no {start} after {lines}")

    def go(self, position, limits=""):
        """The last line with a score, and the move."""
        self.send(f"position {position}", f"go {limits}")
        *infos, answer = self.until("bestmove")
        return next((line for line in infos[::-1] if " score " in line), None), answer.split()[1]


@pytest.fixture(scope="module")
def process(folder):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*COMMAND, "uci", "--tables", folder], **pipes) as started:
        watchdog = threading.Timer(600, started.kill)
        watchdog.start()
        yield started
        started.communicate("quit\n")
        watchdog.cancel()
    assert started.returncode == 0


@pytest.fixture
def board(process):
    def set_up(variant="dobutsu", level="hard"):
        board = Board(process)
        options = {"UCI_Variant": variant, "Level": level, "Seed": 1}
        board.send(*(f"setoption name {name} value {value}" for name, value in options.items()))
        board.send("ucinewgame", "isready")
        assert board.until("readyok") == ["readyok"]
        return board

    return set_up


def test_introduction_offers_every_variant(board):
    (engine := board()).send("uci")
    lines = engine.until("uciok")
    assert lines[0].startswith("id name retrozoo")
    variants = next(line for line in lines if line.startswith("option name UCI_Variant"))
    assert {"dobutsu", "jungle", "gorogoro", "greenwood", "shogi"} <= set(variants.split())


def test_dobutsu_against_itself_counts_down_from_mate_in_39(board):
    engine, moves = board(), []
    for left in range(78, 0, -1):
        info, move = engine.go(f"startpos moves {' '.join(moves)}", "wtime 60000 btime 60000")
        assert f"score mate {(left + 1) // 2 if left % 2 else -left // 2} " in info
        moves.append(move)
    assert engine.go(f"startpos moves {' '.join(moves)}")[1] == "(none)"
    assert pyffish.game_result("dobutsu", pyffish.start_fen("dobutsu"), moves) < 0


@pytest.mark.parametrize("variant", ["jungle", "gorogoro", "shogi"])
def test_whole_game_on_the_clock_is_won_against_random_moves(board, variant):
    engine, history = board(variant), History(parse_position(variant))
    choose = random.Random(0).choice
    while not history.ending():
        if history.position.to_move is Side.FIRST:
            history.push(choose(history.position.legal_moves()))
        else:
            position = f"startpos moves {' '.join(history.moves)}"
            history.push(engine.go(position, "wtime 9000 btime 9000 binc 100 nodes 10000")[1])
    assert history.ending().winner is Side.SECOND


@pytest.mark.parametrize("limits", ["depth 5", "mate 1", "movetime 50"])
def test_search_reports_its_mate(board, limits):
    info, move = board("gorogoro").go("fen 2k2/5/2P2/5/5/2K2[G] w - - 0 1", limits)
    assert ("score mate 1 " in info, move) == (True, "G@c5")


@pytest.mark.parametrize("variant", ["dobutsu", "jungle"])
@pytest.mark.parametrize(
    ("go", "release"), [("infinite", "stop"), ("ponder movetime 9", "ponderhit")]
)
def test_infinite_search_waits_for_stop_and_answers_isready(board, variant, go, release):
    (engine := board(variant)).send("position startpos", f"go {go}")
    lines = engine.until("info depth")
    engine.send("isready")
    assert not any(line.startswith("bestmove") for line in lines + engine.until("readyok"))
    engine.send(release)
    assert engine.until("bestmove")[-1].split()[1] in parse_position(variant).legal_moves()


def test_searchmoves_restricts_the_root_moves(board):
    info, move = board().go("startpos", "searchmoves b2b3 depth 3")
    assert ("score mate -38 " in info, move) == (True, "b2b3")


def test_level_limits_the_depth(board):
    assert board("jungle", "easy").go("startpos", "depth 9")[0].startswith("info depth 2 ")


def test_unknown_lines_and_options_are_ignored(board):
    engine = board()
    engine.send("", "xyzzy 1 2", "setoption name Hash value 64", "stop", "ライオン", "isready")
    assert engine.until("readyok") == ["readyok"]


@pytest.mark.parametrize("position", ["startpos moves b2b4", "fen gle/1c2 w", "nonsense"])
def test_go_after_an_invalid_position_does_not_use_the_previous_one(board, position):
    (engine := board()).send("position startpos", f"position {position}", "go")
    lines = engine.until("bestmove")
    assert lines[0].startswith("info string error:")
    assert lines[-1] == "bestmove (none)"


def test_refused_option_leaves_the_old_one_in_force(board):
    (engine := board()).send("setoption name UCI_Variant value chess")
    assert '"chess"' in engine.until("info string error")[-1]
    assert "score mate -39 " in engine.go("startpos")[0]


@pytest.mark.parametrize("ending", ["go depth 4", "go infinite", "go infinite\nquit"])
def test_end_of_input_brings_the_answer_and_a_clean_exit(ending):
    result = run_process("uci", "dobutsu", input=f"position startpos\r\n{ending}")
    assert (result.code, result.err) == (0, "")
    assert result.out.splitlines()[-1].startswith("bestmove ")


@pytest.mark.parametrize("clock", [50, 1000, 60_000])
@pytest.mark.parametrize("others", [{}, {"binc": 5000}, {"movestogo": 1}, {"movetime": 10**6}])
def test_move_never_takes_more_than_the_movers_own_clock_less_the_overhead(clock, others):
    numbers = {"wtime": 10**9, "btime": clock, **others}
    assert 0 < thinking_time(numbers, Side.SECOND, overhead=30) <= (clock - 30) / 1000


@pytest.mark.parametrize("name", ["two  spaces", "全角\u3000空白\u3000", "name value go"])
def test_a_path_is_kept_as_given(folder, tmp_path, name):
    """Tanaka: the start is lost in 78 plies, which no search of one ply can know."""
    (tmp_path / name).symlink_to(folder)
    commands = f"setoption  name\tTables value  {tmp_path / name}\r\ngo depth 1\n"
    assert "score mate -39" in run_process("uci", "--tables", tmp_path, input=commands).out


@pytest.mark.parametrize("protocol", ["uci", "usi"])
def test_unknown_words_before_a_command_are_skipped_and_any_line_end_will_do(folder, protocol):
    commands = (
        f"joho isready\rregister name quit\ndebug isready\n\t? {protocol}\njoho quit\nisready\n"
    )
    lines = run_process(protocol, "--tables", folder, input=commands).out.splitlines()
    assert (lines[0], lines[-1]) == ("readyok", f"{protocol}ok")
    assert lines[1].startswith("id name")


def test_ponderhit_is_ignored_unless_the_engine_ponders(board):
    (engine := board()).send("position startpos", "go infinite", "ponderhit")
    engine.until("info depth")
    engine.send("isready")
    assert not any(line.startswith("bestmove") for line in engine.until("readyok"))
    engine.send("stop")
    engine.until("bestmove")


def test_the_table_cache_is_set_in_megabytes(board):
    (engine := board()).send("uci")
    assert "option name TableCache type spin default 512 min 1 max 1048576" in engine.until("uciok")
    engine.send("setoption name TableCache value 0", "setoption name tablecache value 1", "isready")
    refusal, _ = engine.until("readyok")
    assert "TableCache must be from 1" in refusal
    assert "score mate -39" in engine.go("startpos")[0]
    engine.send("setoption name TableCache value 512")
