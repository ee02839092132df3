"""`retrozoo serve` as a command."""

import signal
import socket
import subprocess
import sys

import httpx
import psutil
import pytest

from support import hear_ctrl_c
from web.driving import serving


def test_server_listens_on_loopback_alone(tmp_path):
    with serving(tmp_path) as (process, address):
        listening = psutil.Process(process.pid).net_connections()
    assert [f"http://{entry.laddr.ip}:{entry.laddr.port}/" for entry in listening] == [address]
    assert address.startswith("http://127.0.0.1:")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_server_without_tables_says_so_and_ends_quietly_on_ctrl_c(tmp_path):
    with serving(tmp_path, stderr=subprocess.PIPE, preexec_fn=hear_ctrl_c) as (process, address):
        answer = httpx.get(f"{address}api/probe?position=dobutsu", trust_env=False, timeout=60)
        process.send_signal(signal.SIGINT)
        errors = process.stderr.read()
        assert process.wait() == 130
    command = f"retrozoo solve dobutsu --tables {tmp_path}"
    assert (answer.status_code, answer.json()["command"]) == (404, command)
    assert "run: retrozoo solve" in errors
    assert "Traceback" not in errors


def test_damaged_table_is_not_taken_for_a_missing_one(tmp_path):
    (tmp_path / "dobutsu.h5").write_bytes(b"no table")
    with serving(tmp_path) as (_, address):
        answer = httpx.get(f"{address}api/probe?position=dobutsu", trust_env=False, timeout=60)
    assert (answer.status_code, answer.json()["kind"]) == (409, "damaged_table")
    assert "retrozoo solve dobutsu --force" in answer.json()["error"]


def test_port_in_use_is_explained(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--port", taken.getsockname()[1])
    assert result.code == 2
    assert "it is in use" in result.err


@pytest.mark.parametrize("port", ["-1", "65536", "http"])
def test_port_must_be_a_port(cli, port):
    result = cli("serve", "--port", port)
    assert result.code == 2
    assert "--port" in result.err


def test_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    result = cli("serve")
    assert result.code == 2
    assert 'pip install ".[web]"' in result.err
