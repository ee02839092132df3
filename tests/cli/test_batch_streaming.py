"""Batches that are long, or that never end."""

import json
import subprocess
from itertools import islice

from retrozoo import parse_position
from retrozoo.cli.batch import Lines
from support import COMMAND, random_game, wait_until

START = "gle/1c1/1C1/ELG[] w - - 0 1"


def test_a_long_batch_gives_the_answers_of_single_probes_in_order(cli, folder, tables, tmp_path):
    """From some length on, a batch goes through the array kernels."""
    starts = [START, "7/2e4/7/1r5/7/7/4T2/7/R6 b", "7/7/L6/7/7/w6/7/7/7 w"]
    games = (random_game(parse_position(fen), seed, 25) for seed in range(9) for fen in starts)
    positions = [position for game in games for position in game]
    lines = [position.fen() for position in positions] + ["nonsense", "gle/3/3/ELG[] w", "jungle"]
    (tmp_path / "long").write_text("\n".join(lines * 6))
    result = cli("probe", "--batch", tmp_path / "long", "--json", "--tables", folder)
    answers = [json.loads(line) for line in result.out.splitlines()]
    assert (result.code, len(answers)) == (2, 6 * len(lines))
    assert len(answers) > 2000
    for answer, position in zip(answers[-len(lines) :], positions, strict=False):
        value = tables.probe(position)
        assert (answer["position"], answer["outcome"]) == (position.fen(), value.outcome)
        assert answer["plies"] == value.plies
        if position.game == "dobutsu":
            assert answer["reachable"] == tables.is_reachable(position)
    failed = [answer["line_number"] for answer in answers if "error" in answer]
    assert failed == [n * len(lines) - back for n in range(1, 7) for back in (2, 1, 0)]


def test_a_pipe_gets_each_answer_before_it_sends_the_next_line(folder):
    command = [*COMMAND, "probe", "--batch", "-", "--json", "--tables", folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line, plies in ((START, 78), ("rkb/1P1/3/BKR w P 2", 75)):
            process.stdin.write(line.encode() + b"\n")
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["plies"] == plies
    assert process.returncode == 0


def test_a_closed_pipe_ends_the_batch_quietly(folder, tmp_path):
    (tmp_path / "many").write_text(f"{START}\n" * 1500)
    command = [*COMMAND, "probe", "--batch", tmp_path / "many", "--json", "--tables", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_reading_stays_a_few_megabytes_ahead_and_splits_no_character(tmp_path):
    line = "🦁" * 999
    (tmp_path / "huge").write_bytes(f"{line}\r\n".encode() * 5000)
    lines = Lines(str(tmp_path / "huge"), lambda: None)
    assert list(islice(lines, 1)) == [(1, line)]
    wait_until(lines._reads.full)
    assert len(lines._ready) < 1000
    assert [text for _, text in lines] == [line] * 4999 + [""]
