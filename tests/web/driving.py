"""Starting the server, and using the page as a person does."""

import subprocess
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import parse_qs, urlencode, urlsplit

from playwright.sync_api import expect

from support import COMMAND

PATIENCE_MS = 180_000  # the engine's first search compiles it
PHONE = {"viewport": {"width": 360, "height": 720}, "has_touch": True, "is_mobile": True}


class Server(NamedTuple):
    process: subprocess.Popen
    address: str


@contextmanager
def serving(folder, **options):
    command = [*COMMAND, "serve", "--port", "0", "--tables", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield Server(process, process.stdout.readline().strip())
        finally:
            process.kill()


class Explorer:
    def __init__(self, page, address):
        self.page, self.address, self.faults = page, address, []
        self.status = page.locator("#status")
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("request", self._check_request)
        page.on("console", self._check_message)

    def _check_request(self, request):
        if not request.url.startswith(self.address):
            self.faults.append(f"asked for {request.url}")

    def _check_message(self, message):
        if message.type == "error" and "/api/" not in message.location["url"]:
            self.faults.append(message.text)

    def open(self, **state):
        self.page.goto(f"{self.address}#{urlencode(state)}")
        self.settle()

    def settle(self):
        self.page.locator('main[aria-busy="false"]:not(:has([aria-busy="true"]))').wait_for()

    def state(self, name):
        return parse_qs(urlsplit(self.page.url).fragment).get(name, [""])[0]

    def place(self, name):
        return self.page.locator(f'[data-place="{name}"]')

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()
        self.settle()

    def key(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def move(self, move):
        """Play a move in coordinates, by two clicks."""
        hand = self.page.locator(f'.to-move [data-place="hand:{move[0]}" i]')
        (hand if "@" in move else self.place(move[:2])).click()
        self.place(move[2:4]).click()
        self.settle()

    def drag(self, origin, target):
        self.place(origin).drag_to(self.place(target))
        self.settle()

    def paste(self, text):
        self.page.get_by_label("Position", exact=True).fill(text)
        self.button("Load").click()

    def pieces(self):
        """What the board shows, in the form of Position.pieces()."""
        read = "squares => squares.map(({dataset}) => [dataset.place, dataset.piece])"
        return dict(self.page.locator("[data-piece]").evaluate_all(read))

    def expect_position(self, position):
        expect(self.page.locator("#position")).to_have_value(position.fen())
        assert self.pieces() == position.pieces()
