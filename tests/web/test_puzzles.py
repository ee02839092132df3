"""The page in Chromium: puzzles, solved with nothing but what the page says."""

import pytest
from playwright.sync_api import expect

from retrozoo import parse_position, solve
from support import without
from web.driving import ENDING, OPENED, serving


def test_wrong_move_takes_itself_back_and_hints_lead_to_the_win(visit, tables):
    explorer = visit(moves="b2b3", goal=2, seed=1)
    explorer.press("Puzzles")
    expect(explorer.status).to_contain_text("Win in 2 moves")
    puzzle = parse_position(explorer.state("puzzle"))
    assert (tables.probe(puzzle).plies, explorer.pieces()) == (3, puzzle.pieces())
    explorer.move(tables.rank_moves(puzzle)[-1][0])
    expect(explorer.status).to_contain_text("Try again!")
    assert explorer.pieces() == puzzle.pieces()
    for words in ("Win in 2 moves", "Now win in 1 move"):
        expect(explorer.status).to_contain_text(words)
        explorer.press("Help me")
        expect(explorer.page.locator(".pointed")).to_have_count(1)
        explorer.press("Help me")
        explorer.move(explorer.page.locator("#arrows > g").get_attribute("data-move"))
    expect(explorer.status).to_contain_text("You did it!")
    expect(explorer.page.locator("#stars")).to_contain_text("★")
    explorer.press("Next puzzle")
    expect(explorer.status).to_contain_text("Win in 2 moves")
    assert explorer.state("puzzle") != puzzle.fen()
    explorer.press("Explore")
    explorer.expect_position(OPENED)


def test_puzzle_in_a_link_is_turned_to_its_solver_and_outlasts_an_outage(visit):
    explorer = visit(fresh=True, mode="puzzles", puzzle="1l1/3/1g1/1L1[CCEEG] b")
    expect(explorer.status).to_contain_text("You are blue")
    expect(explorer.page.locator(".square").first).to_have_attribute("data-place", "c1")
    with explorer.failing("probe", 500):
        explorer.move("b2b1")
        expect(explorer.status).to_contain_text("The puzzle cannot go onThe server failed")
    explorer.try_again("#status")
    expect(explorer.status).to_contain_text("You did it!")


def test_link_whose_puzzle_is_of_another_game_says_so(visit):
    explorer = visit(mode="puzzles", puzzle=ENDING)
    expect(explorer.status).to_contain_text("This is no puzzle")
    assert explorer.pieces() == {}


@pytest.mark.parametrize(("rules", "has_try"), [("standard", True), ("no-try", False)])
def test_goal_is_told_as_the_rules_have_it(visit, tmp_path, rules, has_try):
    solve("dobutsu", rules=rules, without=without("G"), folder=tmp_path)
    with serving(tmp_path) as server:
        puzzle = "1l1/1G1/3/1L1[] w"
        explorer = visit(at=server.address, mode="puzzles", puzzle=puzzle, rules=rules)
        expect(explorer.status).to_contain_text("Catch the other lion")
        assert ("top row" in explorer.status.text_content()) == has_try
        explorer.page.close()


def test_game_without_tables_leads_to_one_with_puzzles(visit):
    explorer = visit(position="gorogoro", mode="puzzles")
    explorer.press("Dōbutsu puzzles")
    expect(explorer.status).to_contain_text("Win in 1 move")


@pytest.mark.parametrize("game", ["dobutsu", pytest.param("jungle", marks=pytest.mark.slow)])
def test_route_gives_a_position_with_one_winning_move(client, tables, game):
    puzzle = client.get(f"api/puzzle?position={game}&plies=3&seed=5").json()
    ranked = tables.rank_moves(parse_position(puzzle["position"]))
    assert [(move, value.plies) for move, value in ranked if value.outcome == "win"] == [
        (puzzle["move"], 3)
    ]
    assert "odd" in client.get("api/puzzle?position=dobutsu&plies=2").json()["error"]
