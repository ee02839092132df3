"""The page in Chromium: touch, and what is in view on a phone and on a laptop."""

import re

import pytest
from playwright.sync_api import expect

from real_records import INPUTS
from web.driving import FIVEFOLD, LAPTOP, PHONE, TRADED

SCREENS = pytest.mark.parametrize(
    "device", [PHONE, pytest.param(LAPTOP, marks=pytest.mark.slow)], ids=["390x720", "1280x800"]
)
NEEDED = {
    "play": ["#status", "#hint", "#take-back", "#resign", "#offer-draw"],
    "review": ["#record", "#choose-file"],
    "setup": ["#palette", "#setup-done", "#setup-cancel"],
    "explore": ["#status strong", "#step-back"],
}


def test_finger_drags_a_piece_on_the_board_and_one_from_the_hand(visit):
    explorer = visit(PHONE, moves="b2b3")
    screen = explorer.page.context.new_cdp_session(explorer.page)
    for ply, places in enumerate((["c4", "c3", "b3"], ["hand:C", "b2", "a2"]), 2):
        for kind, place in zip(("touchStart", "touchMove", "touchMove"), places, strict=True):
            box = explorer.at(place).bounding_box()
            centre = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [centre]})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        expect(explorer.score).to_have_count(ply)
    explorer.expect_position(TRADED.play("C@a2"))
    assert explorer.page.evaluate("scrollY") == 0


def test_finger_moves_by_two_taps(visit):
    explorer = visit(PHONE, position="jungle")
    explorer.at("g3").tap()
    explorer.at("g4").tap()
    expect(explorer.score).to_have_text("Rg4")


@SCREENS
def test_board_and_the_next_step_are_in_view_together_in_every_mode(visit, device):
    explorer = visit(device)
    for game in ("dobutsu", "jungle", "greenwood"):
        for mode, needed in NEEDED.items():
            explorer.open(position=game, mode=mode, opponent="friend")
            explorer.expect_in_view("#board", "#near", "#far", *needed)
    explorer.open(mode="puzzles", puzzle="1l1/3/1g1/1L1[CCEEG] b")
    expect(explorer.status).to_contain_text("Win in 1")
    explorer.expect_in_view("#board", "#status", "#puzzle-hint", "#puzzle-next", "#goals")
    explorer.open(position="jungle", mode="play", opponent="friend", moves=FIVEFOLD)
    explorer.expect_in_view("#board", "#accept-draw", "#status")
    explorer.press("Accept the draw")
    explorer.expect_in_view("#board", "#status", "#new-game", "#review-game")


@SCREENS
def test_findings_are_in_view_with_their_board(visit, device):
    explorer = visit(device, mode="review")
    explorer.load(INPUTS["resigned.pgn"] * 2)
    expect(explorer.page.locator("#remark")).to_contain_text("Gc1 (dashed)")
    explorer.expect_in_view("#board", "#headline", "#remark", "#record-games", "#later-mistake")
    explorer.page.locator("#mistakes button").first.click()
    explorer.settle()
    explorer.expect_in_view("#board", "#mistakes [aria-current]")


def test_ring_on_a_capture_stands_out_from_both_players_pieces(visit):
    explorer = visit(mode="play", opponent="friend")
    explorer.at("b2").click()

    def lightness(selector, part):
        colour = explorer.page.locator(selector).evaluate(f"e => getComputedStyle(e).{part}")
        red, green, blue = (float(each) / 255 for each in re.findall(r"[\d.]+", colour)[:3])
        return 0.05 + 0.2126 * red**2.2 + 0.7152 * green**2.2 + 0.0722 * blue**2.2

    ring = lightness("[data-location=b3] .spot", "borderTopColor")
    light, dark = (lightness(f"[data-location={square}] .tile", "fill") for square in ("b2", "b3"))
    assert min(light / ring, ring / dark) > 2


def test_small_phone_shows_the_answer_to_an_offer_and_keeps_its_tabs_clear(visit):
    explorer = visit(PHONE)
    explorer.page.set_viewport_size({"width": 360, "height": 600})
    explorer.open(position="jungle", mode="play", opponent="friend", moves="g3g4")
    explorer.press("Offer a draw")
    explorer.expect_in_view("#board", "#status", "#accept-draw", "#decline-draw")
    explorer.open(mode="play", opponent="hard", moves="b2b3 c4b3")
    explorer.press("Offer a draw")
    expect(explorer.page.locator("#advice")).to_contain_text("declines")
    explorer.expect_in_view("#board", "#advice")
    explorer.press("Jungle")
    explorer.expect_in_view("#notice", "#modes", "#choice")
    explorer.press("Set up")
    explorer.expect_in_view("#board", "#flip", "#share", "#palette")
    explorer.page.set_viewport_size(PHONE["viewport"])


def test_header_buttons_do_not_overlap_at_any_width(visit):
    explorer = visit(position="greenwood")
    script = """() => {
        const controls = [...document.querySelectorAll("header :is(img, button, select)")];
        const boxes = controls.map((each) => each.getBoundingClientRect());
        const meet = (a, b) => a !== b && a.left < b.right && b.left < a.right
            && a.top < b.bottom && b.top < a.bottom;
        return controls.filter((each, n) => boxes.some((box) => meet(box, boxes[n]))
            || each.scrollWidth > each.clientWidth || boxes[n].right > innerWidth).length;
    }"""
    for width in (320, 360, 400, 448, 735, 736, 768, 844, 896, 1152, 1280):
        explorer.page.set_viewport_size({"width": width, "height": 800})
        assert explorer.page.evaluate(script) == 0, width
