"""The page behind a TLS proxy on loopback, as behind an https tunnel."""

import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from playwright.sync_api import expect

from web.driving import LAPTOP, client_for, serving

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")

LOOPBACK = "127.0.0.1"
OTHER_SITE = "/other-site"


class Proxy(BaseHTTPRequestHandler):
    """Forwards each request. Some tunnels keep its Host header, and others put the server's own."""

    def forward(self):
        status, headers, body = 200, [("Content-Type", "text/html")], b"<title>Other</title>"
        if self.path != OTHER_SITE:
            sent = {k: v for k, v in self.headers.items() if k != "Host" or self.server.keeps_host}
            content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            upstream = HTTPConnection(LOOPBACK, self.server.upstream_port)
            upstream.request(self.command, self.path, content or None, sent)
            with upstream.getresponse() as answer:
                status, headers, body = answer.status, answer.getheaders(), answer.read()
            upstream.close()
            self.server.statuses[self.path] = status
        with suppress(OSError):  # the browser may have left
            self.send_response_only(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST = forward  # noqa: N815


@pytest.fixture(scope="module")
def proxy(folder, tmp_path_factory):
    pem = tmp_path_factory.mktemp("tls") / "localhost.pem"
    options = "-x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=localhost"
    subprocess.run(["openssl", "req", *options.split(), "-keyout", pem, "-out", pem], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with (
        serving(folder, "--host", LOOPBACK) as (_, link),
        ThreadingHTTPServer((LOOPBACK, 0), Proxy) as server,
    ):
        server.socket.listen(socket.SOMAXCONN)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.upstream_port, server.token = httpx.URL(link).port, httpx.URL(link).params["token"]
        server.root, server.statuses = f"https://localhost:{server.server_port}/", {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("keeps_host", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_page_works_through_the_tunnel_and_another_site_is_refused(visit, proxy, keeps_host):
    proxy.keeps_host, link = keeps_host, f"{proxy.root}?token={proxy.token}"
    explorer = visit(LAPTOP | {"ignore_https_errors": True}, at=link, mode="review")
    explorer.page.goto(f"{proxy.root}#mode=review")  # now by the cookie alone
    explorer.load("1. Cxb3 Exb3")
    expect(explorer.page.locator(".chart .bar")).to_have_count(2)
    assert "Exb3" in explorer.save()
    assert explorer.copy_link().startswith(f"{link}#moves=b2b3+c4b3")

    other = explorer.page.context.new_page()
    other.goto(f"https://{LOOPBACK}:{proxy.server_port}{OTHER_SITE}")
    path = f"/api/sheets?token={proxy.token}"
    script = "url => fetch(url, {method: 'POST', body: 'b2b3', mode: 'no-cors'}).catch(() => {})"
    other.evaluate(script, proxy.root + path[1:])
    assert proxy.statuses.pop(path) == 403


def test_origin_decides_for_a_browser_without_fetch_metadata_and_nobody_builds(proxy):
    proxy.keeps_host, ours = True, proxy.root.rstrip("/")
    with client_for(f"https://{LOOPBACK}:{proxy.server_port}") as client:

        def post(route, origin):
            headers = {"Origin": origin, "Host": ours.removeprefix("https://")}
            url = f"api/{route}&token={proxy.token}"
            return client.post(url, content="b2b3", headers=headers).status_code

        assert post("sheets?rules=standard", ours) == 200
        assert post("sheets?rules=standard", "https://zoo.example") == 403
        assert post("build?position=dobutsu", ours) == 403
