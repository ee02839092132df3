"""The page in Chromium: whole games, against the engine and between friends."""

import re

import pytest
from playwright.sync_api import expect

from retrozoo import jungle, parse_records
from retrozoo.core.history import History
from retrozoo.engine.engine import Engine
from web.driving import ENDING, FIVEFOLD, OPENED, SHUFFLE, START

LOST = "b2b3 c4b3 b1a2 b3a2"  # the second player captures the lion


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


@pytest.mark.slow
def test_whole_dobutsu_game_against_the_engine_with_a_drop_and_a_promotion(visit, tables):
    def show_off(history):
        ranked = tables.rank_moves(history.position)
        sound = [move for move, value in ranked if value.outcome is ranked[0][1].outcome]
        return max(sound, key=lambda move: move.promotes)

    def is_complete(game):
        ours = game.moves[::2]
        varied = any(move.drop for move in ours) and any(move.promotes for move in ours)
        return varied and game.ending().winner == "first" and len(ours) < 16

    games = ((seed, rehearse(START, seed, show_off)) for seed in range(500))
    seed, game = next((seed, game) for seed, game in games if is_complete(game))
    explorer = visit(seed=seed, opponent="easy")
    explorer.press("Play")
    perform(explorer, game)


@pytest.mark.slow
def test_whole_jungle_game_against_the_engine(visit):
    def search(history):
        return Engine(seed=0).choose(history, nodes=20_000).move

    def is_brisk(game):
        return game.ending() and game.ending().winner == "first" and len(game.moves) < 60

    games = ((seed, rehearse(jungle.Position.start(), seed, search)) for seed in range(100))
    seed, game = next((seed, game) for seed, game in games if is_brisk(game))
    perform(visit(position="jungle", mode="play", opponent="easy", seed=seed), game)


def test_won_position_is_played_out_against_the_engine(visit, tables):
    position = OPENED
    for move in tables.best_line(position)[:-3]:
        position = position.play(move)
    explorer = visit(position=position.fen(), mode="play", opponent="hard", side=position.to_move)
    expect(explorer.page.locator("#stage .badge")).to_have_count(0)
    explorer.move(first := tables.best_line(position)[0])
    expect(explorer.score).to_have_count(2)
    reply = explorer.state("moves").split()[1]
    explorer.move(tables.best_line(position.play(first).play(reply))[0])
    expect(explorer.status).to_contain_text("You win")


def test_engine_opens_for_a_second_player_who_may_take_a_hint_and_take_back(visit, tables):
    explorer = visit(mode="play", opponent="hard")
    explorer.press("Second")
    expect(explorer.score).to_have_count(1)
    opened = START.play(explorer.state("moves"))
    assert tables.probe(opened).plies == 77
    explorer.press("Hint")
    expect(explorer.page.locator("#advice")).to_contain_text("From the tables")
    hint = explorer.page.locator("#arrows > g").get_attribute("data-move")
    assert tables.probe(opened.play(hint)).plies == 76
    for undo in (lambda: explorer.press("Take back"), explorer.page.go_back):
        explorer.move(hint)
        expect(explorer.score).to_have_count(3)
        undo()
        explorer.expect_position(opened)
        expect(explorer.status).to_contain_text("Your move")


def test_medium_engine_is_the_usual_opponent(visit):
    game = History(jungle.Position.start())  # the engine's choice depends on the count too
    game.push("g3g4")
    explorer = visit(position="jungle", mode="play", seed=3)
    explorer.move("g3g4")
    explorer.expect_position(game.position.play(Engine(level="medium", seed=3).choose(game).move))
    expect(explorer.page.locator("#far .name")).to_have_text("Engine (medium)")


def test_declined_jungle_draw_offer_stays_declined_and_the_counts_start_again(visit):
    before, last = FIVEFOLD.rsplit(maxsplit=1)
    explorer = visit(position="jungle", mode="play", opponent="friend", moves=before)
    offer = explorer.page.locator("#offer")
    explorer.move(last)
    expect(explorer.status).to_contain_text("come up 5 times")
    explorer.press("Play on")
    explorer.follow(explorer.page.url)
    expect(explorer.status).to_contain_text("First player to move")
    for move in SHUFFLE.split():
        explorer.move(move)
    expect(explorer.score).to_have_count(20)
    expect(offer).to_be_hidden()


def test_declined_offer_does_not_end_the_main_line(visit):
    explorer = visit(position="jungle", moves=FIVEFOLD, draw="declined")
    explorer.move("g3g4")
    expect(explorer.score).to_have_count(17)


def test_engine_waits_for_the_answer_to_an_offer(visit):
    state = {"position": "jungle", "mode": "play", "opponent": "easy", "side": "second"}
    explorer = visit(**state, moves=FIVEFOLD)
    explorer.press("Accept the draw")
    expect(explorer.status).to_contain_text("Drawn")
    explorer.open(**state, moves=FIVEFOLD)
    explorer.key("Escape")
    explorer.expect_in_view("#board", "#decline-draw")
    explorer.press("Play on")
    expect(explorer.score).to_have_count(17)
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


def test_choice_of_players_is_for_the_next_game_once_this_one_has_begun(visit):
    explorer = visit(moves=LOST, mode="play", opponent="easy")
    names = explorer.page.locator(".player .name")
    explorer.press("Second", "Hard", "Take back")
    expect(names).to_have_text(["Engine (easy)", "You"])
    expect(explorer.page.locator("#opponent-note")).to_contain_text("For the next game")
    explorer.press("New game")
    expect(names).to_have_text(["Engine (hard)", "You"])
    expect(explorer.page.locator(".square").first).to_have_attribute("data-location", "c1")
    expect(explorer.score).to_have_count(1)
    explorer.open(moves="b2b3", mode="play", opponent="friend")
    explorer.press("Easy")
    expect(names).to_have_text(["Second player", "First player"])


def test_new_game_after_a_review_has_the_side_that_is_shown_at_the_bottom(visit):
    explorer = visit(moves="b2b3", mode="play", opponent="friend")
    explorer.press("Review game", "Flip the board", "Play", "Easy", "New game")
    expect(explorer.button("First")).to_have_attribute("aria-pressed", "true")
    expect(explorer.page.locator("#near .name")).to_have_text("You")
    expect(explorer.status).to_contain_text("Your move")


@pytest.mark.parametrize("move", ["b2b3", "c1c2"])  # the game's own, and another
def test_move_after_stepping_back_is_answered_and_loses_nothing(visit, move):
    explorer = visit(moves="b2b3 c4b3 c1c2 a4a3", ply=0, mode="play", opponent="hard")
    explorer.move(move)
    expect(explorer.score).to_have_count(2)
    expect(explorer.status).to_contain_text("Your move")
    expect(explorer.side_lines.get_by_role("button")).to_have_count(4)


def test_switching_games_can_be_undone(visit):
    explorer = visit(moves="b2b3 c4b3", mode="play", opponent="hard")
    explorer.press("Jungle")
    expect(explorer.notice).to_contain_text("a game of 2 moves")
    explorer.press("Undo")
    expect(explorer.score).to_have_count(2)


def test_resignation_while_a_move_is_being_sent_gives_one_result_and_a_sound_link(visit):
    before, last = LOST.rsplit(maxsplit=1)
    explorer = visit(moves=before, mode="play", opponent="friend")
    with explorer.failing("game"):
        explorer.move(last)
        explorer.press("Second player resigns")
    for _ in range(2):
        expect(explorer.status).to_contain_text("First player wins")
        expect(explorer.page.locator("#result")).to_contain_text("1-0")
        explorer.follow(explorer.page.url)


def test_resignation_ends_the_game_is_saved_and_can_be_taken_back(visit):
    explorer = visit(moves="b2b3 c4b3", mode="play", opponent="easy")
    explorer.press("Resign")
    expect(explorer.status).to_contain_text("Engine (easy) winsGame over: you have resigned")
    explorer.press("Review game")
    (saved,) = parse_records(explorer.save())
    assert (saved.result, saved.tags["Black"]) == ("0-1", "Engine (easy)")
    for name in ("Play", "Take back"):
        explorer.press(name)
    expect(explorer.status).to_contain_text("Your move")
    expect(explorer.score).to_have_count(2)


def test_engine_answers_an_offer_by_how_it_stands(visit):
    explorer = visit(mode="play", opponent="hard")  # the first player is lost from the start
    explorer.press("Offer a draw")
    expect(explorer.page.locator("#advice")).to_contain_text("declines")
    explorer.open(position=ENDING, mode="play", opponent="hard")  # and wins this
    explorer.press("Offer a draw")
    expect(explorer.status).to_contain_text("DrawnGame over: the players agreed")


def test_friend_answers_an_offer(visit):
    explorer = visit(moves="b2b3", mode="play", opponent="friend")
    explorer.press("Offer a draw", "Play on", "Offer a draw", "Flip the board")
    explorer.follow(explorer.page.url)
    expect(explorer.status).to_contain_text("Second player offers a draw")
    explorer.press("Accept the draw")
    expect(explorer.page.locator("#result")).to_contain_text("1/2-1/2")


def test_lion_on_the_far_rank_brings_a_warning(visit):
    explorer = visit(position="3/3/2L/lG1[] w", mode="play", opponent="friend")
    expect(explorer.status).to_contain_text("has reached the far rank, on a1")
    expect(explorer.page.get_by_role("gridcell", name="about to win")).to_have_text("!")


def test_player_with_no_move_is_named(visit):
    explorer = visit(position="7/7/7/7/7/7/7/e6/Cl5 w")
    expect(explorer.status).to_contain_text("Second player winsGame over: First player has no move")


def test_hinted_drop_is_put_in_words_and_marked_in_the_hand(visit, tables):
    position = START
    while not (ranked := tables.rank_moves(position))[0][0].drop or ranked[0][1] == ranked[1][1]:
        position = position.play(ranked[0][0])
    drop = ranked[0][0]
    explorer = visit(position=position.fen(), mode="play", opponent="friend")
    explorer.press("Hint")
    expect(explorer.page.locator("#advice")).to_contain_text(f"from the hand to {drop.target}")
    pointed = re.compile(f"hand:{drop.drop}", re.IGNORECASE)
    expect(explorer.page.locator(".to-move .pointed")).to_have_attribute("data-location", pointed)


@pytest.mark.slow
def test_slow_search_is_not_blamed_on_compiling_once_the_engine_has_answered(visit):
    explorer, held = visit(fresh=True, position="jungle", mode="play", opponent="easy"), []
    explorer.move("g3g4")
    expect(explorer.score).to_have_count(2)
    explorer.page.evaluate("document.getElementById('toast').replaceChildren()")
    explorer.page.clock.install()
    explorer.page.route("**/api/bestmove?*", lambda route: held.append(route))
    explorer.press("Hint")
    explorer.page.clock.run_for(4500)
    assert explorer.page.locator("#toast").text_content() == ""
    expect(explorer.page.locator("#advice")).to_have_text("Thinking…")
