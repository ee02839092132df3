"""The page in Chromium: Set up, and the ways out of it."""

from playwright.sync_api import expect

from retrozoo import dobutsu, parse_position
from web.driving import ENDING, TRADED


def click(explorer, *locations):
    for name in locations:
        explorer.at(name).click()


def test_position_is_set_up_piece_by_piece_and_judged_by_the_server(visit):
    explorer = visit(mode="setup")
    explorer.press("Clear")
    click(explorer, "new:L", "a1", "new:+C", "b2", "c2", "c2", "bin", "new:g", "tray:second")
    explorer.press("Look it up")
    expect(explorer.page.locator("#setup-error")).to_contain_text("second player has no lions")
    explorer.drag("new:l", "c4")
    explorer.drag("a1", "b1")
    explorer.drag("new:E", "a3")
    explorer.at("a3").drag_to(explorer.page.locator("h1"))
    explorer.press("Second")
    explorer.press("Look it up")
    explorer.expect_position(dobutsu.Position("2l/3/1+C1/1L1[g] b"))
    expect(explorer.button("Explore")).to_have_attribute("aria-pressed", "true")


def test_chosen_piece_replaces_another_and_picks_up_its_like(visit):
    explorer = visit(mode="setup")
    click(explorer, "new:G", "b2", "c1", "c3", "c3", "b3")
    pieces = explorer.pieces()
    assert [pieces.get(square) for square in ("b2", "c1", "c3", "b3")] == ["G", None, None, "G"]


def test_draft_waits_in_set_up_and_cancel_drops_it_with_its_rules(visit):
    explorer = visit(moves="b2b3 c4b3")
    explorer.press("Set up")
    explorer.expect_position(TRADED)
    explorer.page.get_by_text("Rules: standard").click()
    explorer.page.get_by_label("No far drop").click()
    expect(rules := explorer.page.locator("#rules-name")).to_contain_text("no-far-drop")
    explorer.press("Clear", "Review")
    expect(explorer.score).to_have_count(2)
    explorer.press("Set up")
    assert explorer.pieces() == {}
    explorer.press("Cancel")
    expect(rules).to_have_text("standard")
    explorer.press("Set up")
    explorer.expect_position(TRADED)


def test_halfmove_clock_is_shown_kept_and_changed(visit):
    explorer = visit(position=f"{ENDING} - - 50 40")
    explorer.press("Set up")
    explorer.drag("a4", "a5")
    expect(clock := explorer.page.get_by_label("30-move count")).to_have_value("50")
    assert explorer.state("draft").endswith(" 50 40")
    clock.fill("7")
    explorer.press("Look it up")
    expect(explorer.page.locator("#count")).to_contain_text("7 of 60")


def test_commands_read_the_draft_or_the_puzzle_that_a_link_shows():
    link, fen = "http://127.0.0.1:8078/#moves=b2b3&", "1l1/3/1g1/1L1[CCEEG] b"
    for fields in (f"mode=setup&draft={fen}", f"mode=puzzles&puzzle={fen}"):
        assert parse_position(link + fields.replace(" ", "+")) == dobutsu.Position(fen)


def test_history_and_links_keep_the_draft(visit):
    explorer = visit(moves="b2b3 c4b3")
    explorer.press("Set up")
    click(explorer, "b4", "bin", "new:+c", "a2")
    draft, text = explorer.pieces(), explorer.page.locator("#position").input_value()
    link = explorer.copy_link()
    explorer.page.go_back()
    explorer.expect_position(TRADED)
    explorer.page.go_forward()
    expect(explorer.page.locator("#position")).to_have_value(text)
    for name in ("Jungle", "Undo"):
        explorer.press(name)
    assert explorer.pieces() == draft
    (friend := visit()).paste(link)
    expect(friend.page.locator("#position")).to_have_value(text)
    assert friend.pieces() == draft


def test_reset_returns_to_this_games_start(visit):
    explorer = visit(position=ENDING, moves="a4a3")
    explorer.press("Reset")
    expect(explorer.page.locator("#position")).to_have_value(f"{ENDING} - - 0 1")
