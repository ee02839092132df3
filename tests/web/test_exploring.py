"""The page in Chromium: moving, values, the address, pasting and setting up."""

import re

import pytest
from playwright.sync_api import expect

from retrozoo import dobutsu, jungle
from support import wait_until
from web.driving import PHONE

START = dobutsu.Position.start()
TRADED = START.play("b2b3").play("c4b3")
ENDING = "7/2t4/7/1r5/7/L6/7/4E2/7 w"


def test_start_shows_the_published_values(visit):
    explorer = visit()
    explorer.expect_position(START)
    expect(explorer.status).to_contain_text("First player loses in 78 plies")
    expect(explorer.page.locator("#moves .badge")).to_have_text([*["Loss in 78"] * 3, "Loss in 76"])


def test_every_target_shows_its_value_in_words_and_in_colour(visit, tables):
    explorer = visit(position=ENDING)
    explorer.place("a4").click()
    ranked = tables.rank_moves(jungle.Position(ENDING))
    values = {move.target: value for move, value in ranked if move.origin == "a4"}
    assert len({value.outcome for value in values.values()}) > 1
    expect(explorer.page.locator(".target")).to_have_count(len(values))
    colours = set()
    for square, value in values.items():
        badge = explorer.place(square).locator(".badge")
        expect(badge).to_have_text(f"{value.outcome[0].upper()} {value.plies or ''}")
        colours.add((value.outcome, badge.evaluate("e => getComputedStyle(e).backgroundColor")))
    assert len({colour for _, colour in colours}) == len(colours) > 1


def test_pieces_move_and_drop_by_drag_and_illegal_drags_do_nothing(visit):
    explorer = visit()
    explorer.drag("b2", "a3")
    explorer.drag("b3", "b2")
    explorer.expect_position(START)
    for origin, target in (("b2", "b3"), ("c4", "b3"), ("hand:C", "a2")):
        explorer.drag(origin, target)
    explorer.expect_position(TRADED.play("C@a2"))


def test_keyboard_alone_moves_drops_steps_and_flips(visit):
    explorer = visit()
    for _ in range(7):  # past four modes and two games
        explorer.key("Tab")
    explorer.key("ArrowRight", "ArrowUp", "Enter", "ArrowUp", "Enter")
    explorer.key("ArrowUp", "ArrowRight", "Space", "ArrowLeft", "ArrowDown", "Space")
    explorer.expect_position(TRADED)
    explorer.key("Tab", "Enter", "Shift+Tab", "ArrowLeft", "Enter")
    explorer.expect_position(TRADED.play("C@a3"))
    explorer.key("Tab", "Home", "ArrowRight")
    explorer.expect_position(START.play("b2b3"))
    explorer.key("f")
    expect(explorer.page.locator(".square").first).to_have_attribute("data-place", "c1")


def test_perfect_line_runs_to_the_end_of_the_game(visit):
    explorer = visit()
    explorer.press("Step through")
    expect(explorer.status).to_contain_text("Second player wins in 77 plies")
    explorer.press("Step forward")
    expect(explorer.status).to_contain_text("First player loses in 76 plies")
    explorer.press("Go to the end")
    expect(explorer.status).to_contain_text("Game over")
    expect(explorer.status).to_contain_text("Second player wins")
    expect(explorer.page.locator("#score button")).to_have_count(78)


def test_back_forward_and_reload_keep_the_position(visit):
    explorer = visit()
    explorer.move("b2b3")
    explorer.move("c4b3")
    explorer.press("Jungle")
    explorer.page.go_back()
    explorer.expect_position(TRADED)
    explorer.page.go_back()
    explorer.expect_position(START.play("b2b3"))
    explorer.page.reload()
    explorer.expect_position(START.play("b2b3"))
    explorer.page.go_forward()
    explorer.expect_position(TRADED)
    explorer.page.go_forward()
    explorer.expect_position(jungle.Position.start())


def test_shared_link_opens_the_same_view(visit):
    hen = dobutsu.Position("1+C1/g1l/3/EL1[Cge] w")
    explorer = visit({"permissions": ["clipboard-read", "clipboard-write"]}, position=hen.fen())
    explorer.move("C@a2")
    explorer.move("a3a2")
    for name in ("Step back", "Flip the board", "Copy a link to this position"):
        explorer.press(name)
    link = wait_until(lambda: explorer.page.evaluate("navigator.clipboard.readText()"))
    friend = visit()
    friend.page.goto(link)
    friend.expect_position(hen.play("C@a2"))
    expect(friend.page.locator("#score button")).to_have_text(["C@a2", "Gxa2"])
    expect(friend.page.locator(".square").first).to_have_attribute("data-place", "c1")


def test_bad_link_is_explained_over_a_working_board(visit):
    explorer = visit(moves="b2b3 a1a4", mode="nonsense", ply="-3")
    expect(explorer.page.locator("#trouble")).to_contain_text('Move 2: "a1a4" is not legal')
    explorer.move("b2b3")
    explorer.expect_position(START.play("b2b3"))


def test_pasted_bad_position_is_explained_and_changes_nothing(visit):
    explorer = visit(moves="b2b3 c4b3")
    error = explorer.page.locator("#position-error")
    explorer.paste("gle/1c2/1C1/ELG[] w")
    expect(error).to_contain_text('Rank 3 of "gle/1c2/1C1/ELG[] w" has 4 squares')
    explorer.paste("<img src=x onerror=alert(1)>")
    expect(error).to_contain_text("<img src=x")
    assert explorer.pieces() == TRADED.pieces()
    explorer.paste(ENDING)
    explorer.expect_position(jungle.Position(ENDING))
    expect(error).to_be_empty()


def test_pasted_position_of_another_game_is_turned_away_plainly(visit):
    explorer = visit()
    explorer.paste("sgkgs/5/1ppp1/1PPP1/5/SGKGS[] w - - 0 1")
    error = explorer.page.locator("#position-error")
    expect(error).to_contain_text("this page is for Dōbutsu and Jungle")
    expect(error.locator("code")).to_have_text("retrozoo play gorogoro")


def test_position_is_shown_and_read_in_other_notations(visit):
    explorer = visit(moves="b2b3")
    explorer.paste("-KI-LI-ZO\n . -HI .\n . +HI .\n+ZO+LI+KI\n000000\n+")
    explorer.expect_position(START)
    explorer.page.get_by_label("Notation").select_option("lishogi")
    expect(explorer.page.locator("#position")).to_have_value("rkb/1p1/1P1/BKR b - 1")


def test_missing_table_is_shown_with_the_command_that_builds_it(visit):
    explorer = visit(position=ENDING)
    explorer.page.get_by_text("Rules: standard").click()
    explorer.press("Leiden")
    expect(explorer.status).to_contain_text("No table for ELvTR (leiden rules)")
    expect(explorer.status.locator("code")).to_contain_text(
        "retrozoo solve jungle ELvTR --rules leiden --tables "
    )
    explorer.move("a4d4")
    explorer.expect_position(jungle.Position(ENDING).play("a4d4"))


def test_position_is_set_up_piece_by_piece_and_judged_by_the_server(visit):
    explorer = visit(mode="setup")
    explorer.press("Clear")
    for place in ("new:L", "a1", "new:+C", "b2", "c2", "c2", "new:g", "tray:second"):
        explorer.place(place).click()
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


def test_pieces_show_their_steps_or_their_ranks(visit):
    explorer = visit()
    for square, steps in (("b2", 1), ("a1", 4), ("b1", 8)):
        expect(explorer.place(square).locator(".step")).to_have_count(steps)
    explorer.press("Jungle")
    for square, rank in (("a3", "8"), ("g3", "1"), ("a9", "7")):
        expect(explorer.place(square)).to_have_text(rank)
    explorer.press("Ranks")
    names = ["Elephant", "Lion", "Tiger", "Leopard", "Wolf", "Dog", "Cat", "Rat"]
    expect(explorer.page.get_by_role("dialog").locator("#guide-pieces li")).to_have_text(
        [f"{8 - at}{name}" for at, name in enumerate(names)]
    )


def test_jungle_start_leads_to_the_longest_ending(visit, tables):
    explorer = visit(position="jungle")
    expect(explorer.status).to_contain_text("No table reaches 16 pieces")
    explorer.press("3 pieces")
    plies = tables.stats("jungle", pieces=3)["longest_win"]["plies"]
    expect(explorer.status).to_contain_text(f"wins in {plies} plies")


def test_finger_drags_a_piece_from_the_hand(visit):
    explorer = visit(PHONE, moves="b2b3 c4b3")
    screen = explorer.page.context.new_cdp_session(explorer.page)
    for kind, place in (("touchStart", "hand:C"), ("touchMove", "b2"), ("touchMove", "a2")):
        box = explorer.place(place).bounding_box()
        centre = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [centre]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    explorer.expect_position(TRADED.play("C@a2"))


@pytest.mark.parametrize(("game", "move"), [("dobutsu", "b2b3"), ("jungle", "g3g4")])
def test_phone_fits_every_mode_and_moves_by_touch(visit, game, move):
    explorer = visit(PHONE, position=game)
    expect(explorer.page.locator("#board")).to_be_in_viewport(ratio=1)
    explorer.place(move[:2]).tap()
    explorer.place(move[2:]).tap()
    expect(explorer.page).to_have_url(re.compile(f"moves={move}"))
    for mode in ("Play", "Review", "Set up", "Explore"):
        explorer.press(mode)
        width = explorer.page.evaluate("document.documentElement.scrollWidth")
        assert width == PHONE["viewport"]["width"]
