"""Helpers that tests share."""

import json
import random
import subprocess
import sys
from typing import NamedTuple

from retrozoo.cli.main import run

COMMAND = (sys.executable, "-m", "retrozoo")


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run_command(capsys, *arguments):
    code = run([str(argument) for argument in arguments])
    return Result(code, *capsys.readouterr())


def run_process(*arguments, **options):
    """Runs a command line as a user would. The options are subprocess.run's."""
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 600} | options
    done = subprocess.run([*COMMAND, *map(str, arguments)], **options)
    return Result(done.returncode, done.stdout, done.stderr)


def random_game(position, seed, plies=200):
    """The positions of a game of random moves, the first and the last included."""
    choose = random.Random(seed).choice
    yield position
    for _ in range(plies):
        if not (moves := position.legal_moves()):
            return
        position = position.play(choose(moves))
        yield position
