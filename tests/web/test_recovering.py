"""The page in Chromium: a request that fails leaves a way on, and loses no move."""

from functools import partial
from itertools import count

import pytest
from playwright.sync_api import expect

from web.driving import OPENED


@pytest.mark.parametrize(("route", "status"), [("game", None), ("probe", 500)])
def test_move_waits_in_the_address_until_the_server_is_back(visit, route, status):
    explorer = visit()
    with explorer.failing(route, status):
        explorer.move("b2b3")
        expect(explorer.page.locator("#error")).to_contain_text("The server")
        assert explorer.state("moves") == "b2b3"
    if status:  # a server that did not answer at all is asked again unbidden
        explorer.try_again("#error")
    explorer.expect_position(OPENED)
    expect(explorer.page.locator("#error")).to_be_empty()


def test_page_starts_whichever_request_fails_first(visit):
    explorer = visit(moves="b2b3")
    explorer.page.evaluate("history.replaceState(null, '')")  # as on a first visit
    go_on = explorer.page.reload
    for route in ("games", "sheet", "game", "board"):
        with explorer.failing(route, 500), explorer.page.expect_response(f"**/api/{route}?*"):
            go_on()
        explorer.settle()
        go_on = partial(explorer.try_again, "#error")
    go_on()
    explorer.expect_position(OPENED)


def test_engine_moves_after_its_request_has_failed_and_after_its_reply_has(visit):
    explorer = visit(mode="play", opponent="hard")
    with explorer.failing("bestmove", 500):
        explorer.move("b2b3")
        expect(explorer.status).to_contain_text("The engine could not move")
    with explorer.failing("game", 500):
        explorer.try_again("#status")
        expect(explorer.page.locator("#error")).to_contain_text("The server failed")
    explorer.try_again("#error")
    expect(explorer.status).to_contain_text("Your move")
    expect(explorer.score).to_have_count(2)


def test_reply_that_is_refused_does_not_leave_the_engine_thinking(visit):
    explorer = visit(mode="play", opponent="hard", moves="c1c2")
    expect(explorer.score).to_have_count(2)
    explorer.press("Step back")
    with explorer.failing("game", 403):
        explorer.press("Play on from here")
        expect(explorer.status).to_contain_text("The engine could not move")
    explorer.try_again("#status")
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
    explorer.try_again("#advice")
    expect(explorer.page.locator("#advice")).to_contain_text(words)


def test_reading_reviewing_and_saving_each_recover(visit):
    explorer = visit(mode="review")
    with explorer.failing("sheet/review"):
        with explorer.failing("sheets", 500):
            explorer.load("b2b3 c4b3 c1c2 b4a3")
        explorer.try_again("#record-error")
        expect(explorer.page.locator("#review-state")).to_contain_text("does not answer")
    expect(explorer.page.locator(".chart .bar")).to_have_count(4)
    with explorer.failing("sheet/pgn", 500):
        explorer.press("Save as PGN")
        expect(explorer.page.locator("#save-state")).to_contain_text("The server failed")
    with explorer.page.expect_download():
        explorer.try_again("#save-state")


def _fail_once(explorer, number):
    """Let one request fail, counted from 0. The list that is returned gets it when it does."""
    asked, failed = count(), []

    def answer(route):
        if next(asked) != number:
            return route.continue_()
        failed.append(route.request.url)
        return route.fulfill(status=500)

    explorer.page.route("**/api/**", answer)
    return failed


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
        failed = _fail_once(explorer := visit(**state), failing)
        act(explorer)
        done = explorer.page.locator(outcome).filter(visible=True)
        while not done.count():  # finding and pressing are one step, since a redraw may intervene
            expect(done.or_(again := explorer.button("Try again")).first).to_be_visible()
            again.evaluate_all("buttons => buttons[0]?.click()")
        if not failed:
            break
    assert failing >= 3
