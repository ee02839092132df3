"""The page in Chromium: a request that fails leaves a way on, and loses no move."""

from itertools import count

import pytest
from playwright.sync_api import expect

from retrozoo import dobutsu

OPENED = dobutsu.Position.start().play("b2b3")


@pytest.mark.parametrize(("route", "status"), [("game", None), ("probe", 500)])
def test_move_waits_in_the_address_until_the_server_is_back(visit, route, status):
    explorer = visit()
    with explorer.failing(route, status):
        explorer.move("b2b3")
        expect(explorer.page.locator("#trouble")).to_contain_text("The server")
        assert explorer.state("moves") == "b2b3"
    if status:  # a server that did not answer at all is asked again unbidden
        explorer.page.locator("#trouble button").click()  # the perfect line may have one too
    explorer.expect_position(OPENED)
    expect(explorer.page.locator("#trouble")).to_be_empty()


def test_page_starts_whichever_request_fails_first(visit):
    explorer = visit(moves="b2b3")
    go_on = explorer.page.reload
    for route in ("games", "sheet", "game", "board"):
        with explorer.failing(route, 500), explorer.page.expect_response(f"**/api/{route}?*"):
            go_on()
        explorer.settle()
        go_on = explorer.button("Try again").click
    go_on()
    explorer.expect_position(OPENED)


def test_engine_moves_after_its_request_has_failed_and_after_its_reply_has(visit):
    explorer = visit(mode="play", opponent="hard")
    with explorer.failing("bestmove", 500):
        explorer.move("b2b3")
        expect(explorer.status).to_contain_text("The engine could not move")
    with explorer.failing("game", 500):
        explorer.press("Try again")
        expect(explorer.page.locator("#trouble")).to_contain_text("The server failed")
    explorer.press("Try again")
    expect(explorer.status).to_contain_text("Your move")
    expect(explorer.score).to_have_count(2)


def test_reply_that_is_refused_does_not_leave_the_engine_thinking(visit):
    explorer = visit(mode="play", opponent="hard", moves="c1c2")
    expect(explorer.score).to_have_count(2)
    explorer.press("Step back")
    with explorer.failing("game", 403):
        explorer.press("Play on from here")
        expect(explorer.status).to_contain_text("The engine could not move")
    explorer.press("Try again")
    expect(explorer.status).to_contain_text("Your move")


@pytest.mark.parametrize(
    ("route", "name", "words"),
    [("bestmove", "Hint", "Try the"), ("draw", "Offer a draw", "declines")],
)
def test_question_to_the_engine_can_be_asked_again(visit, route, name, words):
    explorer = visit(mode="play", opponent="hard")
    with explorer.failing(route, 500):
        explorer.press(name)
        expect(explorer.page.locator("#advice")).to_contain_text("The server failed")
    explorer.press("Try again")
    expect(explorer.page.locator("#advice")).to_contain_text(words)


def test_reading_reviewing_and_saving_each_recover(visit):
    explorer = visit(mode="review")
    with explorer.failing("sheet/review"):
        with explorer.failing("sheets", 500):
            explorer.load("b2b3 c4b3 c1c2 b4a3")
        explorer.press("Try again")
        expect(explorer.page.locator("#review-state")).to_contain_text("does not answer")
    expect(explorer.page.locator(".chart .bar")).to_have_count(4)
    with explorer.failing("sheet/pgn", 500):
        explorer.press("Save as PGN")
        expect(explorer.page.locator("#record-error")).to_contain_text("The server failed")
    with explorer.page.expect_download():
        explorer.press("Try again")


def _fail_once(explorer, number):
    asked = count()
    explorer.page.route(
        "**/api/**", lambda r: r.fulfill(status=500) if next(asked) == number else r.continue_()
    )


def _play(explorer):
    explorer.move("c1c2")


def _paste(explorer):
    explorer.paste("position sfen rkb/1p1/1P1/BKR b - 1 moves 2c2b 1a2b")


def _set_up(explorer):
    explorer.drag("b3", "bin")
    explorer.press("Look it up")


def _review(explorer):
    explorer.drop("1. Lc2 Cxb2 2. Exb2 Eb3 3. Lb1 Lc4 0-1")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("state", "act", "outcome"),
    [
        ({"mode": "play", "opponent": "hard"}, _play, "#score button ~ button"),
        ({"position": "jungle"}, _paste, "#line-card:visible #line:not(.stale) button"),
        ({"mode": "setup"}, _set_up, "[data-mode=explore] #status .missing button.primary"),
        ({"mode": "review"}, _review, "#mistakes [aria-current]"),
    ],
    ids=["play", "paste", "set up", "review"],
)
def test_whichever_request_of_an_action_fails_trying_again_completes_it(visit, state, act, outcome):
    for failing in count():
        _fail_once(explorer := visit(**state), failing)
        act(explorer)
        done, again = explorer.page.locator(outcome), explorer.button("Try again")
        expect(done.or_(again).filter(visible=True).first).to_be_visible()
        if not again.count():
            break
        again.first.click()
        expect(done.first).to_be_visible()
    assert failing >= 3
