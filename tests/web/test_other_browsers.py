"""The page's main paths in Firefox and in WebKit."""

import pytest

from real_records import INPUTS
from retrozoo import parse_records
from web.other_browsers import firefox, webkit

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=[firefox, webkit], ids=lambda start: start.__name__)
def other(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("profile")) as started:
        yield started


def place(name):
    return f'[data-location="{name}"]'


def test_pieces_move_by_click_and_by_drag_and_back_undoes_a_move(other, address):
    other.open(address)
    other.wait_for("#status", "loses in 78 plies")
    assert other.run("return document.querySelector('.face').getBBox().width") > 0
    other.click(place("b2"))
    other.click(place("b3"))
    other.wait_for("#score", "Cxb3")
    other.drag(place("c4"), place("c3"), place("b3"))
    other.wait_for("#score", "Exb3")
    other.drag(place("hand:C"), place("b2"), place("a2"))
    other.wait_for("#score", "C@a2")
    other.run("history.back()")
    other.wait_for("#score [aria-current]", "Exb3")


def test_game_is_played_and_resigned(other, address):
    other.open(f"{address}#mode=play&opponent=hard")
    other.drag(place("c1"), place("c2"))
    other.wait_for("#score button ~ button")
    other.click("#hint")
    other.wait_for("#advice", "Try the")
    other.click("#resign")
    other.wait_for("#status", "Engine (hard) wins")


def test_record_is_reviewed_and_saved(other, address):
    other.open(f"{address}#mode=review")
    other.run("document.getElementById('record').value = arguments[0]", INPUTS["resigned.pgn"])
    other.click("#record-form .primary")
    other.wait_for("#headline", "5. Gc1 lost the game")
    other.wait_for("#mistakes [aria-current]", "Gc1")
    other.run(  # in place of the download, which neither driver shows
        """HTMLAnchorElement.prototype.click = () => {};
        URL.createObjectURL = (blob) => {
            blob.text().then((text) => (document.getElementById("loading").textContent = text));
            return "blob:";
        }"""
    )
    other.click("#save")
    other.wait_for("#loading", "White resigns")
    (saved,) = parse_records(other.run("return document.getElementById('loading').textContent"))
    assert (saved.result, saved.tags["Event"]) == ("0-1", "Club game")


def test_position_is_set_up(other, address):
    other.open(f"{address}#mode=setup")
    other.drag(place("b3"), place("b2"), place("bin"))
    other.click("#setup-done")
    other.wait_for("main[data-mode=explore]")
    assert other.run("return document.getElementById('position').value").startswith("gle/3/1C1/")


def test_puzzle_is_solved_and_a_piece_promotes(other, address):
    other.open(f"{address}#mode=puzzles&puzzle=1l1/3/1g1/1L1[CCEEG]+b")
    other.wait_for("#status", "Win in 1 move")
    other.drag(place("b2"), place("b1"))
    other.wait_for("#status", "You did it!")
    other.open(f"{address}#position=greenwood&moves=c3c4+g7g6")
    other.drag(place("b2"), place("h8"))
    other.click("#promotions button")
    other.wait_for('[data-location="h8"][data-piece="+B"]')
