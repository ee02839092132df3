"""The page in Chromium: whole games, against the engine and between friends."""

import re

from playwright.sync_api import expect

from retrozoo import dobutsu, jungle
from retrozoo.core.history import History
from retrozoo.engine.engine import Engine

SHUFFLE = ["a1a2", "a9a8", "a2a1", "a8a9"] * 4  # then the start has come up five times


def rehearse(start, seed, choose):
    """The game that `choose` plays as first player against the page's easy engine."""
    history = History(start)
    while not history.ending() and not history.draw_offer():
        if history.position.to_move == "first":
            history.push(choose(history))
        else:
            history.push(Engine(level="easy", seed=seed).choose(history).move)
    return history


def perform(explorer, game):
    """Make the first player's moves, and see the engine make the others."""
    position = game.start
    for move in game.moves:
        if position.to_move == "first":
            explorer.expect_position(position)
            expect(explorer.status).to_contain_text("Your move")
            explorer.move(move)
        position = position.play(move)
    explorer.expect_position(position)
    expect(explorer.status).to_contain_text(game.ending().reason)
    expect(explorer.status).to_contain_text("You win")


def test_whole_dobutsu_game_against_the_engine_with_a_drop_and_a_promotion(visit, tables):
    def show_off(history):
        ranked = tables.rank_moves(history.position)
        sound = [move for move, value in ranked if value.outcome is ranked[0][1].outcome]
        return max(sound, key=lambda move: move.promotes)

    def is_complete(game):
        ours = game.moves[::2]
        varied = any(move.drop for move in ours) and any(move.promotes for move in ours)
        return varied and game.ending().winner == "first" and len(ours) < 16

    games = ((seed, rehearse(dobutsu.Position.start(), seed, show_off)) for seed in range(500))
    seed, game = next((seed, game) for seed, game in games if is_complete(game))
    explorer = visit(seed=seed)
    explorer.press("Play")
    explorer.press("Easy")
    expect(explorer.page.locator("#stage .badge")).to_have_count(0)
    perform(explorer, game)


def test_whole_jungle_game_against_the_engine(visit):
    def search(history):
        return Engine(seed=0).choose(history, nodes=20_000).move

    def is_brisk(game):
        return game.ending() and game.ending().winner == "first" and len(game.moves) < 60

    games = ((seed, rehearse(jungle.Position.start(), seed, search)) for seed in range(100))
    seed, game = next((seed, game) for seed, game in games if is_brisk(game))
    perform(visit(position="jungle", mode="play", opponent="easy", seed=seed), game)


def test_engine_opens_for_a_second_player_who_may_take_a_hint_and_take_back(visit, tables):
    explorer = visit(mode="play", opponent="hard")
    explorer.press("Second")
    expect(explorer.page.locator("#score button")).to_have_count(1)
    opened = dobutsu.Position.start().play(explorer.state("moves"))
    assert tables.probe(opened).plies == 77
    explorer.press("Hint")
    expect(explorer.page.locator("#advice")).to_contain_text("From the tables")
    hint = explorer.page.locator("#arrows g").get_attribute("data-move")
    assert tables.probe(opened.play(hint)).plies == 76
    for undo in (lambda: explorer.press("Take back"), explorer.page.go_back):
        explorer.move(hint)
        expect(explorer.page.locator("#score button")).to_have_count(3)
        undo()
        explorer.expect_position(opened)
        expect(explorer.status).to_contain_text("Your move")


def test_medium_engine_is_the_usual_opponent(visit):
    opened = jungle.Position.start().play("g3g4")
    explorer = visit(position="jungle", mode="play", seed=3)
    explorer.move("g3g4")
    explorer.expect_position(opened.play(Engine(level="medium", seed=3).choose(opened).move))
    expect(explorer.page.locator("#far .name")).to_have_text("Engine (medium)")


def test_declined_jungle_draw_offer_stays_declined_and_the_counts_start_again(visit):
    explorer = visit(
        position="jungle", mode="play", opponent="friend", moves=" ".join(SHUFFLE[:-1])
    )
    offer = explorer.page.get_by_role("dialog")
    explorer.move(SHUFFLE[-1])
    expect(offer).to_contain_text("come up 5 times")
    explorer.press("Play on")
    explorer.page.reload()
    expect(explorer.status).to_contain_text("First player to move")
    for move in SHUFFLE[:4]:
        explorer.move(move)
    expect(explorer.page.locator("#score button")).to_have_count(20)
    expect(offer).to_have_count(0)


def test_engine_waits_for_the_answer_to_an_offer(visit):
    state = {"position": "jungle", "mode": "play", "opponent": "easy", "side": "second"}
    explorer = visit(**state, moves=" ".join(SHUFFLE))
    explorer.press("Accept the draw")
    expect(explorer.status).to_contain_text("Drawn")
    explorer.open(**state, moves=" ".join(SHUFFLE))
    expect(explorer.page.get_by_role("dialog")).to_be_visible()
    explorer.key("Escape")
    expect(explorer.page.locator("#score button")).to_have_count(17)
    expect(explorer.status).to_contain_text("Your move")


def test_threat_to_the_lion_is_marked_and_put_in_words_until_it_is_met(visit):
    explorer = visit(mode="play", opponent="friend", moves="b2b3")
    expect(explorer.status).to_contain_text("The lion on b4 is in danger")
    expect(explorer.page.get_by_role("gridcell", name="in danger")).to_have_text("!")
    explorer.move("c4b3")
    expect(explorer.status).not_to_contain_text("danger")
    expect(explorer.page.get_by_role("gridcell", name="in danger")).to_have_count(0)


def test_engine_suggests_a_move_where_no_table_reaches(visit):
    explorer = visit(position="l5t/1d1R1c1/r1p1w1e/7/7/7/E1W1P2/1C3D1/T5L w")
    explorer.press("Suggest a move")
    explorer.page.locator("#suggestion").get_by_role("button", name=re.compile("Rd9")).click()
    expect(explorer.status).to_contain_text("First player wins")
