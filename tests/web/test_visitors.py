"""`serve --host`. Every address here is on loopback."""

import socket
import sys
from types import SimpleNamespace

import httpx
import psutil
import pytest
from playwright.sync_api import expect

from retrozoo.web.app import visitor_addresses
from web.driving import PHONE, client_for, serving

pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="only 127.0.0.1 is on loopback")

HOST, LOOPBACK = "127.0.0.2", "127.0.0.1"
BUILD = "api/build?position=jungle&pieces=2"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("visited"), "--host", HOST) as started:
        yield started


def ask(server, path, method="GET", host=HOST, token=None, **headers):
    root = str(httpx.URL(server.address).copy_with(host=host, query=None))
    headers |= {"Authorization": f"token {token}"} if token else {}
    headers = {"Origin": root.rstrip("/")} | headers
    with client_for(root) as client:
        return client.request(method, root + path, headers=headers)


def token_of(server):
    return httpx.URL(server.address).params["token"]


def test_server_listens_at_the_address_and_on_loopback_and_nowhere_else(server):
    entries = psutil.Process(server.process.pid).net_connections()
    assert {each.laddr.ip for each in entries if each.status == "LISTEN"} == {HOST, LOOPBACK}
    assert server.address.startswith(f"http://{HOST}:")
    assert len(token_of(server)) >= 32


@pytest.mark.parametrize("path", ["", "static/js/main.js", "api/games", "openapi.json"])
@pytest.mark.parametrize("host", [HOST, LOOPBACK])
def test_everything_demands_the_token(server, host, path):
    token = token_of(server)
    for query in ("", "?token=", f"?token={token[:-1]}", "?token=%ff"):
        refused = ask(server, path + query, host=host)
        assert (refused.status_code, "token" in refused.text) == (403, True)
        assert token not in refused.text + str(refused.headers)
    assert ask(server, f"{path}?token={token}", host=host).status_code == 200
    assert ask(server, path, host=host, token=token).status_code == 200


def test_token_does_not_let_another_sites_page_ask(server):
    answer = ask(server, "api/games", token=token_of(server), Origin="http://zoo.example")
    assert answer.json()["kind"] == "foreign_site"


def test_visitor_builds_nothing_whatever_name_it_asks_for(server):
    token, home = token_of(server), f"{LOOPBACK}:{httpx.URL(server.address).port}"
    for headers in ({}, {"Host": home, "Origin": f"http://{home}"}):
        assert ask(server, BUILD, "POST", token=token, **headers).json()["kind"] == "not_allowed"
    assert ask(server, BUILD, host=LOOPBACK, token=token).json()["obstacle"] is None


def test_link_opens_the_page_on_a_phone_with_no_button_to_build(visit, server):
    explorer = visit(PHONE, at=server.address)
    expect(explorer.status).to_contain_text("only at the computer that runs the explorer")
    expect(explorer.button("Build the table")).to_have_count(0)
    explorer.move("b2b3")
    assert explorer.page.url == f"{server.address}#moves=b2b3"


def test_each_run_has_its_own_token_and_a_tunnel_builds_nothing(server, tmp_path):
    with serving(tmp_path, "--host", LOOPBACK) as other:
        assert token_of(other) != token_of(server)
        assert ask(other, BUILD, "POST", LOOPBACK, token_of(other)).status_code == 403


@pytest.mark.parametrize("host", ["", "::1"])
def test_host_must_be_an_ipv4_address(cli, host):
    result = cli("serve", "--host", host)
    assert (result.code, "--host" in result.err) == (2, True)


def test_links_for_every_address_leave_out_those_that_no_visitor_can_reach(monkeypatch):
    found = [(socket.AF_INET, LOOPBACK), (socket.AF_INET, "192.0.2.7"), (socket.AF_INET6, "::1")]
    entries = [SimpleNamespace(family=family, address=address) for family, address in found]
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: {"card": entries})
    assert visitor_addresses("0.0.0.0") == ["192.0.2.7"]
