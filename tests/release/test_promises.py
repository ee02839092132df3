"""The first release's tables open whole, and what was written against it gets the same answers."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from benchmarks.release import unpack_release

from support import run_process

pytestmark = pytest.mark.slow

# Times differ from run to run, and a report names the release that made it.
MAY_DIFFER = {"seconds", "version"}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Its environment, and a folder of the tables that it builds."""
    environment = unpack_release(folder := tmp_path_factory.mktemp("release"))
    for what in (["dobutsu"], ["jungle", "--pieces", "3"]):
        assert run_process("solve", *what, "--tables", folder / "old", env=environment).code == 0
    return environment, folder / "old"


def differences(old, new, place=""):
    """Objects may have gained fields. Everything else must be as it was."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - MAY_DIFFER:
            yield from differences(old[key], new.get(key, "(missing)"), f"{place} / {key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{place} / {number}")
    elif old != new:
        yield f"{place}: {old!r:.300} is now {new!r:.300}"


def test_its_tables_are_whole_and_need_no_rebuilding(release, cli):
    _, tables = release
    assert cli("verify", "--quick", "--tables", tables).out == "The digests match in 53 tables.\n"
    assert cli("verify", "jungle", "--pieces", "3", "--tables", tables).code == 0
    assert cli("solve", "dobutsu", "--json", "--tables", tables).json["built"] == []


def test_its_commands_routes_and_functions_answer_as_they_did(release):
    environment, tables = release
    program = [sys.executable, Path(__file__).with_name("first_release.py"), tables]
    old, new = (json.loads(subprocess.check_output(program, env=e)) for e in (environment, None))
    assert not "\n".join(differences(old, new))
