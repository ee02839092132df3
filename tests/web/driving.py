"""Starting the server, and using the page as a person does."""

import os
import re
import subprocess
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import parse_qs, urlencode, urlsplit

from playwright.sync_api import expect

from support import COMMAND

PATIENCE_MS = int(os.environ.get("RETROZOO_PATIENCE_MS", 180_000))  # a first search compiles
PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}
CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}
ENDING = "7/2t4/7/1r5/7/L6/7/4E2/7 w"
SHUFFLE = ["a1a2", "a9a8", "a2a1", "a8a9"] * 4  # then Jungle's start has come up five times


class Server(NamedTuple):
    process: subprocess.Popen
    address: str


@contextmanager
def serving(folder, *arguments, **options):
    command = [*COMMAND, "serve", "--port", "0", "--tables", str(folder), *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield Server(process, process.stdout.readline().strip())
        finally:
            process.kill()


class Explorer:
    def __init__(self, page, address):
        self.page, self.address, self.faults = page, address, []
        self.status, self.notice = page.locator("#status"), page.locator("#notice")
        self.score = page.locator("#score .pair button")  # the main line
        self.side_lines = page.locator("#score .variation")
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("request", self._check_request)
        page.on("console", self._check_message)

    def _check_request(self, request):
        if not request.url.startswith((self.address.partition("?")[0], "blob:")):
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

    def paste_by_key(self, text):
        """It needs the CLIPBOARD."""
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        self.page.keyboard.press("ControlOrMeta+v")

    def load(self, record):
        self.page.get_by_label("Game record").fill(record)
        with self.page.expect_response("**/api/sheets?*"):
            self.button("Review record").click()
        expect(self.page.locator("#record-error")).not_to_contain_text("Reading")
        self.settle()

    def drop(self, text):
        """Let go of a file over the page."""
        script = """text => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], "game.pgn"));
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
        }"""
        self.page.evaluate(script, text)

    def save(self):
        with self.page.expect_download() as download:
            self.button("Save as PGN").click()
        return download.value.path().read_text(encoding="utf-8")

    @contextmanager
    def failing(self, route, status=None):
        """Meanwhile a route gets no answer, or one with an error's status."""
        pattern = f"**/api/{route}?*"
        self.page.route(pattern, lambda r: r.fulfill(status=status) if status else r.abort())
        yield
        self.page.unroute(pattern)

    def expect_in_view(self, *selectors):
        """Whole, and with nothing on top."""
        is_on_top = """element => {
            const {x, y, width, height} = element.getBoundingClientRect();
            return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }"""
        for selector in selectors:
            expect(element := self.page.locator(selector).first).to_be_in_viewport(ratio=0.99)
            assert element.evaluate(is_on_top), selector

    def pieces(self):
        """What the board shows, in the form of Position.pieces()."""
        read = "squares => squares.map(({dataset}) => [dataset.place, dataset.piece])"
        return dict(self.page.locator("[data-piece]").evaluate_all(read))

    def expect_position(self, position):
        counters = re.compile(re.escape(position.fen().removesuffix("0 1")))
        expect(self.page.locator("#position")).to_have_value(counters)
        assert self.pieces() == position.pieces()
