"""Certificates, and the script that checks them without importing retrozoo."""

import ast
import gzip
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest

import retrozoo
from retrozoo import LOSS, parse_position
from retrozoo.analysis import certificate
from support import random_game

CHECKER = Path(__file__).parents[2] / "tools" / "check_certificate.py"


def check(path):
    """Without site-packages, so that it could not import retrozoo if it tried."""
    command = [sys.executable, "-I", "-S", CHECKER, path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    assert bool(done.returncode) == done.stderr.startswith("rejected: ")
    return done.stdout + done.stderr


@pytest.fixture
def run_checker(tmp_path):
    def check_lines(lines):
        (path := tmp_path / "changed.txt").write_text("\n".join(lines) + "\n")
        return check(path)

    return check_lines


def lines_for(tables, position):
    text = certificate.make_certificate(tables, position).text.decode()
    return [line for line in text.splitlines() if not line.startswith("#")]


@pytest.fixture(scope="module")
def proof(tables):
    """The certificate of the last 13 plies of a perfect game."""
    position = parse_position("dobutsu")
    for move in tables.best_line(position)[:-13]:
        position = position.play(move)
    return lines_for(tables, position)


def test_the_checker_is_short_and_imports_only_the_standard_library():
    text = CHECKER.read_text(encoding="utf-8")
    imports = [n for n in ast.walk(ast.parse(text)) if isinstance(n, ast.Import | ast.ImportFrom)]
    assert {name.name for node in imports for name in node.names} <= sys.stdlib_module_names
    assert sum(bool(line.strip()) for line in text.splitlines()) <= 110


def test_a_certificate_is_accepted_with_the_tables_plies(proof, run_checker):
    assert "the second player wins within 13 plies" in run_checker(proof)


@pytest.mark.parametrize("seed", range(4))
def test_wins_and_losses_of_either_player_are_proved(tables, run_checker, seed):
    game = [each for each in random_game(parse_position("dobutsu"), seed) if not each.result()]
    short = (each for each in game if 0 < (tables.probe(each).plies or 0) < 16)
    for position in islice(short, 3):
        value = tables.probe(position)
        winner = position.to_move.opponent if value.outcome is LOSS else position.to_move
        output = run_checker(lines_for(tables, position))
        assert f"the {winner} player wins within {value.plies} pl" in output


def test_a_line_serves_for_the_mirror_image(proof, run_checker):
    assert "within 13 plies" in run_checker([parse_position(proof[0]).mirrored().fen(), *proof[1:]])


def test_a_missing_line_is_rejected(proof, run_checker):
    for gone in (2, len(proof) // 2, len(proof) - 1):
        assert "no line" in run_checker(proof[:gone] + proof[gone + 1 :])


def test_a_losing_move_is_rejected(tables, proof, run_checker):
    fen = proof[1].split("\t")[0]
    losing = [m for m, value in tables.rank_moves(parse_position(fen)) if value.outcome is LOSS]
    for move in (losing[0], losing[-1]):
        assert "rejected" in run_checker([proof[0], f"{fen}\t{move}", *proof[2:]])


@pytest.mark.parametrize("move", ["a1c4", "L@b2", "", "b2b2"])
def test_an_illegal_move_is_rejected(proof, run_checker, move):
    fen = proof[-1].split("\t")[0]
    assert "no legal move" in run_checker([*proof[:-1], f"{fen}\t{move}"])


def test_a_cycle_is_rejected(run_checker):
    """These bare lions draw. The strategy never loses, and has a line for every defence."""
    start, lines = parse_position("3/1l1/3/L2[] w"), {}
    values = retrozoo.solve_game(start)
    for position in values:
        if position.to_move == "first" and not position.result():
            move = min(position.legal_moves(), key=lambda move: values[position.play(move)])
            lines[frozenset([position, position.mirrored()])] = f"{position.fen()}\t{move}"
    assert "comes up again" in run_checker([start.fen(), *lines.values()])


def test_the_loser_may_win_by_a_try(run_checker):
    start = "3/3/l2/2L[] w - - 0 1"
    assert "safe try" in run_checker([start, f"{start}\tc1c2"])


def test_leaving_the_loser_no_move_needs_a_line(tmp_path, monkeypatch, run_checker):
    """It happens on 3x5, whose table is too large for a test, and to lions that only advance."""
    start = "GE1/LGE/CCl/3/3[] b - - 0 1"
    assert "the second player wins within 1 pl" in run_checker([start, f"{start}\tc3c2"])
    variant = {"name": "x", "start": "3/3/l2/c1L[] w", "steps": {"lion": "fW"}}
    retrozoo.solve("dobutsu", variant=variant, folder=tmp_path)
    monkeypatch.setattr(certificate, "_require_certifiable", lambda position: None)
    with retrozoo.open_tablebase(tmp_path) as tables:
        lines = lines_for(tables, retrozoo.dobutsu.Position.start(variant=variant))
    assert lines[1:] == ["3/3/l2/c1L[] w - - 0 1\tc1c2"]


def test_the_command_gzips_a_file_named_gz(cli, folder, proof, tmp_path):
    for name in ("a.txt", "a.gz"):
        result = cli("certificate", proof[0], "--output", tmp_path / name, "--tables", folder)
        assert f"{len(proof) - 1} positions" in result.out
    assert gzip.decompress((tmp_path / "a.gz").read_bytes()) == (tmp_path / "a.txt").read_bytes()
    assert "within 13 plies" in check(tmp_path / "a.gz")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["jungle"], "only for Dōbutsu"),
        (["gorogoro"], "only for Dōbutsu"),
        (["dobutsu", "--rules", "no-far-drop"], "no place for the rules"),
        (["dobutsu", "--variant", '{"name": "x", "start": "1l1/3/1L1[] w"}'], "variant"),
        (["dobutsu", "--moves", "b2b3 a4a3 b3b4+"], "the game is over"),
    ],
)
def test_what_the_format_cannot_hold_is_refused(cli, folder, tmp_path, arguments, words):
    result = cli("certificate", *arguments, "--output", tmp_path / "a.txt", "--tables", folder)
    assert (result.code, words in result.err, [*tmp_path.iterdir()]) == (2, True, [])


def test_a_draw_has_no_certificate(tables):
    (position, *_) = next(retrozoo.scan(tables, "dobutsu", outcome="draw")).positions()
    with pytest.raises(retrozoo.InvalidInputError, match="is drawn"):
        certificate.make_certificate(tables, position)


@pytest.mark.slow
def test_the_start_is_proved_in_under_250_000_lines(cli, folder, tmp_path):
    cli("certificate", "dobutsu", "--output", path := tmp_path / "proof.gz", "--tables", folder)
    assert gzip.decompress(path.read_bytes()).count(b"\n") < 250_000
    assert "the second player wins within 78 plies" in check(path)
