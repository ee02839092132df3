"""The page in Chromium: records and their mistakes."""

from playwright.sync_api import expect

from real_records import INPUTS
from retrozoo import jungle
from support import wait_until
from web.driving import TRADED

# The second player throws the win away with Lc4, and the first hands it back with Gc1.
MOVES = "1. Lc2 Cxb2 2. Exb2 Eb3 3. Lb1 Lc4 4. Gc2 Lb4 5. Gc1 Ga3"


def test_blunders_are_listed_and_shown_on_the_board_also_from_a_link(visit):
    explorer = visit(mode="review")
    explorer.load(MOVES)
    blunders = explorer.page.locator("#mistakes .move.blunder")
    expect(blunders).to_contain_text(["3… Lc4", "5. Gc1"])
    explorer.follow(explorer.page.url)
    blunders.first.click()
    expect(explorer.page.locator("#remark")).to_contain_text("Lc4 (dashed) was played here")
    expect(explorer.page.locator("#arrows .played")).to_have_attribute("data-move", "b4c4")
    expect(explorer.page.locator("#arrows .win")).to_have_count(1)
    expect(explorer.page.locator("#score .blunder")).to_have_text(["??", "??"])


def test_piece_stays_picked_up_when_the_review_arrives(visit):
    explorer, held = visit(moves="b1c2 b3b2"), []
    explorer.page.route("**/api/sheet/review?*", lambda route: held.append(route))
    explorer.button("Review").click()
    expect(explorer.page.locator("#review-state")).to_have_text("Reviewing…")
    explorer.place("a1").click()
    wait_until(lambda: explorer.page.title() and held)  # routes arrive only during a call
    held[0].continue_()
    explorer.settle()
    explorer.place("b2").click()
    expect(explorer.page.locator("#score button")).to_contain_text(["Lc2", "Cxb2", "Exb2"])


def test_markup_in_a_record_is_shown_as_text(visit):
    name = "<img src=x onerror=alert(1)><b>Ann</b>"
    explorer = visit(mode="review")
    explorer.load(f'[White "{name}"]\n\n{MOVES} {{<script>alert(1)</script>}} *\n\n1. <i>a</i> *')
    for place in ("#near .name", "#findings tbody", "#record-games", "#status"):
        expect(explorer.page.locator(place)).to_contain_text(name)
    expect(explorer.page.locator("#score .comment")).to_have_text("<script>alert(1)</script>")
    expect(explorer.page.locator("#failed-games")).to_contain_text("<i>a</i>")
    expect(explorer.page.locator("main :is(img, script, i)")).to_have_count(0)


def test_shift_jis_file_is_opened_and_saved_as_annotated_pgn(visit):
    kif = "先手：山田\r\n手数----指手--\r\n1 ２二ひよこ(23)\r\n2 同　ぞう(11)\r\n"
    explorer = visit(mode="review")
    with explorer.page.expect_file_chooser() as chooser:
        explorer.press("Open a file…")
    chooser.value.set_files({"name": "a.kif", "mimeType": "", "buffer": kif.encode("cp932")})
    expect(explorer.page.locator("#near .name")).to_have_text("山田")
    explorer.settle()
    explorer.press("Go to the end")
    explorer.expect_position(TRADED)
    saved = explorer.save()
    assert '[White "山田"]' in saved
    assert "1. Cxb3 $6 {loss in 76 plies}" in saved


def test_jungle_review_says_where_the_tables_begin(visit):
    explorer = visit(position="6t/7/7/7/7/7/7/cd5/L5E w", moves="a1a2 g9g8 a2b2", mode="play")
    explorer.press("Review game")
    findings = explorer.page.locator("#findings")
    expect(findings).to_contain_text("The tables cover this game from 1… Tg8")
    expect(findings.locator("code")).to_contain_text("retrozoo solve jungle ELvTDC --tables ")


def test_review_opens_at_the_move_that_lost_the_game(visit):
    explorer = visit(mode="review")
    explorer.paste_by_key(INPUTS["resigned.pgn"])  # outside the box
    expect(explorer.page.locator("#headline")).to_contain_text("5. Gc1 lost the game")
    expect(explorer.page.locator("#mistakes [aria-current]")).to_contain_text("5. Gc1")
    explorer.expect_in_view("#mistakes [aria-current]")
    explorer.press("Previous mistake")
    expect(explorer.page.locator("#remark")).to_contain_text("(dashed) was played here")
    assert int(explorer.state("ply")) < 8


def test_partial_review_claims_and_charts_only_the_moves_that_it_judged(visit, tables):
    position = start = jungle.Position("7/2t4/7/1r5/7/L6/c6/4E2/7 w")
    for move in (moves := ["e2f2", "c8b8", "f2e2", "b8c8", "a4a3"]):  # the last leaves four pieces
        position = position.play(move)
    explorer = visit(position=start.fen(), moves=" ".join(moves + tables.best_line(position)[:2]))
    with_search = "**/api/sheet/review?"
    explorer.page.route(with_search, lambda route: route.fulfill(status=500))
    explorer.press("Review")
    expect(explorer.page.locator("#headline")).to_have_text(
        "Every judged move (2 of 7) was the best."
    )
    expect(explorer.page.locator(".chart .bar")).to_have_count(2)


def test_estimated_marks_look_different_from_exact_ones(visit):
    style = "mark => [getComputedStyle(mark).borderStyle, getComputedStyle(mark).backgroundColor]"
    explorer = visit(mode="review", moves="b1c2 b3b2 a1b2 c4b3 c2b1 b4c4")
    exact = explorer.page.locator("#score .blunder").evaluate(style)
    before_the_den = "l5t/1d1R1c1/r1p1w1e/7/7/7/E1W1P2/1C3D1/T5L w"
    explorer.open(position=before_the_den, moves="g1g2 f8e8 g2g1 e8d8", mode="review")
    mark = explorer.page.locator("#score .badge.blunder").first
    expect(mark).to_have_text("≈??")
    assert all(one != other for one, other in zip(mark.evaluate(style), exact, strict=True))
    expect(explorer.page.locator("#coverage")).to_contain_text("the engine's estimates")
    expect(explorer.page.locator(".chart .estimate")).to_have_count(4)
