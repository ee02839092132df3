"""Firefox and WebKit as Debian packages them, which Playwright cannot drive.

Both take WebDriver's commands: Firefox over Marionette's socket, and WebKit over HTTP.
"""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

import psutil
import pytest

from support import wait_until
from web.driving import PATIENCE_MS, client_for

_SECONDS = PATIENCE_MS / 1000
_PATHS = {"Navigate": "url", "ExecuteScript": "execute/sync", "PerformActions": "actions"}


class Browser:
    def __init__(self, command):
        self._command = command

    def open(self, link):
        for url in ("about:blank", link):
            self._command("Navigate", {"url": url})
        self.wait_for("main[aria-busy=false]")

    def run(self, script, *arguments):
        return self._command("ExecuteScript", {"script": script, "args": arguments})

    def wait_for(self, selector, text=""):
        script = """return document.querySelector("main")?.getAttribute("aria-busy") === "false"
            && document.querySelector(arguments[0])?.textContent.includes(arguments[1])"""
        wait_until(lambda: self.run(script, selector, text), _SECONDS)

    def drag(self, *selectors):
        """Press on the first element, and let go on the last."""
        script = """const element = document.querySelector(arguments[0]);
            element.scrollIntoView({block: "nearest"});
            const {x, y, width, height} = element.getBoundingClientRect();
            return {x: Math.round(x + width / 2), y: Math.round(y + height / 2)}"""
        for selector in selectors:
            self.wait_for(selector)
        first, *rest = ({"type": "pointerMove", **self.run(script, each)} for each in selectors)
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        mouse = {"type": "pointer", "id": "mouse", "actions": [first, down, *rest, up]}
        self._command("PerformActions", {"actions": [mouse]})

    click = drag


def _found(*names):
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"no {names[0]} on PATH")
    return path


@contextmanager
def _running(*command):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield psutil.Process(process.pid)
        finally:
            for each in [*psutil.Process(process.pid).children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    each.terminate()


@contextmanager
def firefox(folder):
    settings = {"marionette.port": 0, "network.dns.disabled": True}
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in settings.items())
    (folder / "user.js").write_text("".join(lines))
    options = ["--headless", "--marionette", "--profile", folder, "--window-size=1280,900"]
    with _running(_found("firefox-esr", "firefox"), *options):
        note = folder / "MarionetteActivePort"
        port = wait_until(lambda: note.exists() and note.read_text(), _SECONDS)
        with socket.create_connection(("127.0.0.1", int(port)), _SECONDS) as connection:
            stream = connection.makefile("rb")

            def receive():
                return json.loads(
                    stream.read(int(b"".join(iter(lambda: stream.read(1) or b":", b":"))))
                )

            def command(name, parameters):
                message = json.dumps([0, 0, f"WebDriver:{name}", parameters]).encode()
                connection.sendall(b"%d:%s" % (len(message), message))
                _, _, error, answer = receive()
                assert not error, error
                return answer.get("value")

            receive()
            command("NewSession", {})
            yield Browser(command)


@contextmanager
def webkit(_folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    screen = [_found("xvfb-run"), "-a", "-s", "-screen 0 1400x1000x24"]
    with (
        _running(*screen, _found("WebKitWebDriver"), f"--port={port}") as process,
        client_for(f"http://127.0.0.1:{port}") as client,
    ):

        def is_listening():
            with suppress(psutil.NoSuchProcess):
                children = process.children(recursive=True)
                return any(c.name() == "WebKitWebDriver" and c.net_connections() for c in children)

        def post(path, parameters):
            answer = client.post(path, json=parameters)
            assert answer.is_success, answer.text
            return answer.json()["value"]

        wait_until(is_listening, _SECONDS)
        session = f"/session/{post('/session', {'capabilities': {}})['sessionId']}"
        yield Browser(lambda name, parameters: post(f"{session}/{_PATHS[name]}", parameters))
