"""The real server in a process of its own, and a real browser to look at it."""

import os
import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from web.driving import PATIENCE_MS, Explorer, serving

_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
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

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def address(folder):
    with serving(folder) as server:
        yield server.address


@pytest.fixture
def client(address):
    with httpx.Client(base_url=address, timeout=PATIENCE_MS / 1000, trust_env=False) as opened:
        yield opened


@pytest.fixture(scope="module")  # Playwright keeps an event loop running, which others would meet
def browser():
    path = os.environ.get("RETROZOO_CHROMIUM") or next(filter(shutil.which, _BROWSERS), None)
    if path is None:
        pytest.skip("no Chromium on PATH or in RETROZOO_CHROMIUM, so the page is not tested")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which(path) or path, args=_QUIET, chromium_sandbox=not _IS_ROOT
        )


@pytest.fixture
def visit(browser, address):
    """Opens the page with a state in its address. No visit may throw, or leave the server."""
    visits = []

    def open_page(device=None, at=address, **state):
        options = {"viewport": {"width": 1280, "height": 800}, "reduced_motion": "reduce"}
        context = browser.new_context(**options | (device or {}))
        visits.append(explorer := Explorer(context.new_page(), at))
        explorer.open(**state)
        return explorer

    yield open_page
    for explorer in visits:
        explorer.page.context.close()
    assert [fault for explorer in visits for fault in explorer.faults] == []
