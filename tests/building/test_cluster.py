"""A real scheduler and real workers, on loopback."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import distributed
import pytest

import retrozoo
from retrozoo.research.catalogue import committed_digests
from retrozoo.tablebase.worker import Terms, build_on_worker
from support import COMMAND, wait_until

DASK = (sys.executable, "-m", "dask")
LOOPBACK = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0".split()  # noqa: SIM905


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, **options))
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def cluster():
    """A running scheduler's address, and the command that starts a worker for it."""
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, scheduler_port=0, **options) as running:
        address = running.scheduler_address
        yield address, (*DASK, "worker", address, "--nthreads", "1", "--no-nanny", *LOOPBACK)


DIE_AT_THE_SECOND_TABLE = """
import os, pathlib
def replace(path, to):
    if str(to).endswith(".h5") and list(to.parents[1].rglob("*.h5")):
        os._exit(9)
    os.replace(path, to)
pathlib.Path.replace = replace
"""


def test_a_cluster_that_loses_a_worker_builds_the_same_tables(start, cluster, tmp_path):
    (address, worker), shared = cluster, tmp_path / "shared"
    (tmp_path / "doom.py").write_text(DIE_AT_THE_SECOND_TABLE)
    doomed = start(*worker, "--preload", tmp_path / "doom.py")
    options = {"dtz": True, "scheduler": address, "folder": shared}
    solving = ThreadPoolExecutor(1).submit(retrozoo.solve, "jungle", "ERvL", **options)
    assert doomed.wait(timeout=300) == 9
    start(*worker)
    built = solving.result(timeout=300)
    assert [table.digest for table in built] == [committed_digests()[each.name] for each in built]
    with retrozoo.open_tablebase(shared) as tables:
        results = retrozoo.verify(tables, "jungle", "ERvL", dtz=True, quick=True)
    assert [result.failures for result in results] == [0] * 6
    assert len(list(shared.rglob("*.*"))) == 6


LATE_WORKERS = {
    "cannot see": "os.access = lambda path, mode: '.shared' not in str(path)",
    "has retrozoo 0.0, not": "retrozoo.core.version.__version__ = '0.0'",
}


@pytest.mark.slow
@pytest.mark.parametrize("cause", LATE_WORKERS)
def test_a_worker_that_joins_late_is_checked_too(start, cluster, tmp_path, cause):
    (address, worker), shared = cluster, tmp_path / "shared"
    first = start(*worker)
    solve = ("solve", "jungle", "--pieces", "4", "--scheduler", address, "--tables", shared)
    client = start(*COMMAND, *solve, stderr=subprocess.PIPE, text=True)
    wait_until(lambda: list(shared.rglob("*.h5")))
    first.kill()
    (tmp_path / "late.py").write_text(f"import os, retrozoo.core.version\n{LATE_WORKERS[cause]}")
    start(*worker, "--preload", tmp_path / "late.py")
    assert cause in client.communicate(timeout=300)[1] and client.returncode == 2


def test_every_task_checks_the_folder_and_the_version(tmp_path, monkeypatch):
    monkeypatch.setattr(distributed, "get_worker", lambda: SimpleNamespace(address="tcp://late"))
    for cause, terms in {
        f"cannot see {tmp_path}": Terms(retrozoo.__version__, tmp_path / "marker", None),
        f"has retrozoo {retrozoo.__version__}, not 0.0": Terms("0.0", tmp_path, None),
    }.items():
        with pytest.raises(retrozoo.ResourceError, match=f"worker tcp://late {cause}"):
            build_on_worker(None, tmp_path / "table.h5", tmp_path, terms)


def test_a_scheduler_that_is_not_there_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("retrozoo.tablebase.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        result = cli("solve", "jungle", "EvL", "--scheduler", address, "--tables", tmp_path)
    assert result.code == 2 and "dask scheduler" in result.err
