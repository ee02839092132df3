"""A real scheduler and real workers, on loopback."""

import json
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

import retrozoo
from support import COMMAND, wait_until

LOOPBACK = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0".split()  # noqa: SIM905


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, **options))
            stack.callback(process.kill)
            return process

        yield start


def test_a_cluster_that_loses_a_worker_builds_the_same_tables(start, tmp_path):
    dask, contact, shared = (
        (sys.executable, "-m", "dask"),
        tmp_path / "contact",
        tmp_path / "shared",
    )
    start(*dask, "scheduler", "--port", "0", "--scheduler-file", contact, *LOOPBACK)
    wait_until(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
    address = json.loads(contact.read_text())["address"]
    worker = (*dask, "worker", address, "--nthreads", "1", "--no-nanny", *LOOPBACK)

    doomed = start(*worker)
    solve = ("solve", "jungle", "ELRvT", "ERvLT", "--scheduler", address, "--tables", shared)
    client = start(*COMMAND, *solve, "--json", stdout=subprocess.PIPE)
    wait_until(lambda: list(shared.rglob("*.h5")))
    doomed.kill()
    assert client.poll() is None
    start(*worker)

    built = json.loads(client.communicate(timeout=300)[0])["built"]
    local = retrozoo.solve("jungle", "ELRvT", "ERvLT", folder=tmp_path / "local")
    assert [table["digest"] for table in built] == [table.digest for table in local]
    with retrozoo.open_tablebase(shared) as tables:
        results = retrozoo.verify(tables, "jungle", "ELRvT", "ERvLT", quick=True)
    assert [result.failures for result in results] == [0] * len(local)
    assert len(list(shared.rglob("*.*"))) == len(local)


def test_a_scheduler_that_is_not_there_is_named(cli, tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        result = cli("solve", "jungle", "EvL", "--scheduler", address, "--tables", tmp_path)
    assert result.code == 2 and "dask scheduler" in result.err
