"""The page in Chromium: Set up, and the ways out of it."""

from playwright.sync_api import expect

from retrozoo import dobutsu
from web.driving import ENDING, TRADED


def place(explorer, *places):
    for name in places:
        explorer.place(name).click()


def test_position_is_set_up_piece_by_piece_and_judged_by_the_server(visit):
    explorer = visit(mode="setup")
    explorer.press("Clear")
    place(explorer, "new:L", "a1", "new:+C", "b2", "c2", "c2", "bin", "new:g", "tray:second")
    explorer.press("Look it up")
    expect(explorer.page.locator("#setup-error")).to_contain_text("second player has no lions")
    explorer.drag("new:l", "c4")
    explorer.drag("a1", "b1")
    explorer.drag("new:E", "a3")
    explorer.place("a3").drag_to(explorer.page.locator("h1"))
    explorer.press("Second")
    explorer.press("Look it up")
    explorer.expect_position(dobutsu.Position("2l/3/1+C1/1L1[g] b"))
    expect(explorer.button("Explore")).to_have_attribute("aria-pressed", "true")


def test_click_on_a_placed_piece_picks_it_up(visit):
    explorer = visit(mode="setup")
    place(explorer, "new:G", "a2", "b2", "c3")
    assert {square: explorer.pieces().get(square) for square in ("a2", "b2", "c3")} == {
        "a2": "G", "b2": None, "c3": "C",
    }  # fmt: skip


def test_every_way_out_but_a_new_position_keeps_the_game(visit):
    explorer = visit(moves="b2b3 c4b3")
    for names in (["Look it up"], ["Clear", "Cancel"], ["Clear", "Review"]):
        for name in ("Set up", *names):
            explorer.press(name)
        explorer.expect_position(TRADED)
        expect(explorer.score).to_have_count(2)
    expect(explorer.notice).to_contain_text("The set-up is not legal")
    explorer.press("Back to it")
    assert explorer.pieces() == {}


def test_history_and_links_keep_the_draft(visit):
    explorer = visit(moves="b2b3 c4b3")
    explorer.press("Set up")
    place(explorer, "b4", "bin", "new:+c", "a2")
    draft, text = explorer.pieces(), explorer.page.locator("#position").input_value()
    link = explorer.copy_link()
    explorer.page.go_back()
    explorer.expect_position(TRADED)
    explorer.page.go_forward()
    expect(explorer.page.locator("#position")).to_have_value(text)
    for name in ("Jungle", "Undo"):
        explorer.press(name)
    assert explorer.pieces() == draft
    (friend := visit()).follow(link)
    expect(friend.page.locator("#position")).to_have_value(text)
    assert friend.pieces() == draft


def test_reset_returns_to_this_games_start(visit):
    explorer = visit(position=ENDING, moves="a4a3")
    explorer.press("Reset")
    expect(explorer.page.locator("#position")).to_have_value(f"{ENDING} - - 0 1")
