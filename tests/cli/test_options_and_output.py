"""Every option counts, a file is what its name says, and no stream can cost a result."""

import os
import shlex
import subprocess

import pytest

from retrozoo import InvalidInputError
from retrozoo.cli.main import COMMANDS, command_parser
from support import COMMAND, run_process


@pytest.mark.parametrize("command", COMMANDS)
def test_no_option_of_any_command_drops_its_first_value(command):
    actions = command_parser(command)._actions
    needed = [min(a.choices or "1") for a in actions if a.required and not a.option_strings]
    for action in (each for each in actions if each.option_strings and each.nargs != 0):
        option, (first, second, *_) = action.option_strings[0], action.choices or ("71", "82")
        required = [
            f"{a.option_strings[0]}=1"
            for a in actions
            if a.required and a.option_strings and a is not action
        ]
        try:
            args = command_parser(command).read([*needed, *required, option, first, option, second])
        except InvalidInputError as error:
            assert "keep one" in str(error)
        else:
            assert first in str(getattr(args, action.dest)), option
            assert second in str(getattr(args, action.dest)), option


def test_list_options_accumulate_and_an_equal_value_may_be_repeated(cli):
    words = ("--moves", "b2b3", "--to", "sfen", "--moves", "c4b3", "--to", "sfen")
    assert cli("convert", "dobutsu", *words).out == "gl1/1e1/3/ELG b Cc 1\n"
    claims = command_parser("reproduce").read(["--claim", "start", "--claim", "wins"]).claim
    assert claims == ["start", "wins"]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("export jungle EvL --output x.xlsx", "promises another format"),
        ("export jungle EvL --output x.csv.gz", "promises another format"),
        ("export jungle EvL --output x.json", "promises another format"),
        ("export jungle EvL --output x.csv --json", "asks for jsonl, but"),
        ("export jungle EvL --output x.jsonl --format csv", "asks for csv, but"),
        ("export jungle EvL --output x.csv --count", "writes no --output"),
        ("export dobutsu --reachable --unreachable", "keep one"),
        ("probe dobutsu --svg b.png", "end it in .svg"),
        ("probe dobutsu --svg b.PDF", "end it in .svg"),
        ("play dobutsu --save game.kif", "end it in .pgn"),
        ("stats jungle EvL --plot x.csv", "end it in .png"),
    ],
)
def test_an_output_name_must_agree_with_the_format(
    cli, folder, tmp_path, monkeypatch, command, words
):
    tables = folder.resolve()
    monkeypatch.chdir(tmp_path)
    result = cli(*command.split(), "--tables", tables)
    assert (result.code, result.out, [*tmp_path.iterdir()]) == (2, "", [])
    assert words in result.err


def test_redirected_text_is_utf8_whatever_the_locale():
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "先手の持駒" in run_process("convert", "dobutsu", "--to", "kif", env=windows).out
    assert (
        "plays b2b3"
        in run_process("play", "dobutsu", "--second", "person", input="B2ひよこ\n", env=windows).out
    )


@pytest.mark.parametrize(
    ("line", "code", "out", "err"),
    [
        ("convert dobutsu >&-", 2, "", "error: standard input or output is closed\n"),
        ("convert nonsense 2>&-", 2, "", ""),
        ("probe --batch - <&-", 0, "", '"-" holds no position\n'),
    ],
)
def test_a_closed_stream_brings_no_traceback(line, code, out, err):
    done = subprocess.run(
        f"{shlex.join(COMMAND)} {line}", shell=True, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (code, out, err)


def test_a_batch_answers_to_its_end_when_nobody_reads_its_errors():
    unread, errors = os.pipe()
    os.close(unread)
    streams = {"capture_output": False, "stdout": subprocess.PIPE, "stderr": errors}
    result = run_process("probe", "--batch", "-", input="nonsense\n" * 500, **streams)
    os.close(errors)
    assert (result.code, len(result.out.splitlines())) == (2, 500)


def test_the_overview_begins_with_what_a_newcomer_needs(cli):
    assert [line.split()[0] for line in cli().out.splitlines() if line[:2] == "  "][:3] == [
        "solve", "probe", "play",
    ]  # fmt: skip


@pytest.mark.parametrize("options", [["--json"], ["--format", "jsonl"]])
def test_json_lines_that_are_asked_for_may_go_in_a_json_file(cli, folder, tmp_path, options):
    export = ("export", "jungle", "EvL", "--plies", 17, "--tables", folder, *options)
    assert cli(*export, "--output", tmp_path / "x.json").code == 0
    assert (tmp_path / "x.json").read_text() == cli(*export).out != ""


def test_a_build_times_each_phase_of_a_jungle_table(cli, tmp_path):
    dtm, dtz = cli("solve", "jungle", "EvL", "--json", "--tables", tmp_path).json["built"]
    assert list(dtm["seconds"]) == list(dtz["seconds"]) == ["moves", "plies", "writing"]
