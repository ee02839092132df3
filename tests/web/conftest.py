"""The real server in a process of its own, and a real browser to look at it."""

import asyncio
import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from web.driving import LAPTOP, PATIENCE_MS, Explorer, client_for, serving

# The first is Chromium without its windows and menus, which take a third of the time.
_BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
_IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium has no sandbox for root
# The first three would cost every new window a process. This list replaces Playwright's own, so
# the rest repeat its entries that keep the browser off the network and quick to take input.
_UNUSED = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,"
    "MediaRouter,DialMediaRouteProvider,OptimizationHints,Translate,HttpsUpgrades,PaintHolding"
)
_QUIET = [
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-sync",
    f"--disable-features={_UNUSED}",
]
_CLIPBOARD = ["clipboard-read", "clipboard-write"]

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def address(folder):
    with serving(folder) as server:
        yield server.address


@pytest.fixture(scope="session")
def client(address):
    with client_for(address) as opened:
        yield opened


@contextmanager
def _running(loop):
    """Playwright leaves its event loop marked as running, and other tests may want to run one."""
    asyncio._set_running_loop(loop)
    try:
        yield
    finally:
        asyncio._set_running_loop(None)


@pytest.fixture(scope="session")
def chromium():
    """The browser, its event loop, and the pages that stay open."""
    path = os.environ.get("RETROZOO_CHROMIUM") or next(filter(shutil.which, _BROWSERS), None)
    if path is None:
        pytest.skip("no Chromium on PATH or in RETROZOO_CHROMIUM, so the page is not tested")
    with _running(None):
        playwright = sync_playwright().start()
        browser = playwright.chromium.launch(
            executable_path=shutil.which(path) or path, args=_QUIET, chromium_sandbox=not _IS_ROOT
        )
        loop = asyncio.get_running_loop()
    yield browser, loop, {}
    with _running(loop):
        playwright.stop()


@pytest.fixture
def visit(chromium, address):
    """Opens the page with a state in its address. No visit may throw, or leave the server.

    Loading the page costs as much as ten clicks. So each device keeps its page from test to test,
    and follows a link within it. A test that needs a page of its own asks for a `fresh` one.
    """
    browser, loop, kept = chromium
    visits = []

    def open_page(device=LAPTOP, at=address, fresh=False, **state):
        key = None if fresh or at != address else str(device)
        if explorer := kept.get(key):
            explorer.tidy()
        else:
            context = browser.new_context(**device, reduced_motion="reduce", permissions=_CLIPBOARD)
            explorer = Explorer(context.new_page(), at)
        if key:
            kept[key] = explorer
        visits.append(explorer)
        explorer.open(**state)
        return explorer

    with _running(loop):
        yield open_page
        faults = [explorer.faults.pop() for explorer in visits for _ in explorer.faults[:]]
        for explorer in set(visits) - set(kept.values()):
            explorer.page.context.close()
    assert faults == []
