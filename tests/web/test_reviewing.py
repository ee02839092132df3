"""The page in Chromium: records and their mistakes."""

from playwright.sync_api import expect

from retrozoo import dobutsu
from support import wait_until

# The second player throws the win away with Lc4, and the first hands it back with Gc1.
MOVES = "1. Lc2 Cxb2 2. Exb2 Eb3 3. Lb1 Lc4 4. Gc2 Lb4 5. Gc1 Ga3"


def load(explorer, record):
    explorer.page.get_by_label("Game record").fill(record)
    explorer.button("Review record").click()


def test_blunders_are_listed_and_shown_on_the_board_also_after_a_reload(visit):
    explorer = visit(mode="review")
    load(explorer, MOVES)
    blunders = explorer.page.locator("#mistakes .move.blunder")
    expect(blunders).to_contain_text(["3… Lc4", "5. Gc1"])
    explorer.page.reload()
    blunders.first.click()
    expect(explorer.page.locator("#remark")).to_contain_text("Lc4 (dashed) was played here")
    expect(explorer.page.locator("#arrows .played")).to_have_attribute("data-move", "b4c4")
    expect(explorer.page.locator("#arrows .win")).to_have_count(1)
    expect(explorer.page.locator("#score .blunder")).to_have_text(["??", "??"])


def test_another_move_can_be_tried_without_losing_the_record(visit):
    explorer = visit(mode="review", moves="b1c2 b3b2 a1b2", ply=1)
    explorer.move("a4a3")
    explorer.move("b2b3")
    expect(explorer.page.locator("#score button")).to_contain_text(["Lc2", "Ga3", "Cxb3"])
    explorer.press("Return to the game")
    expect(explorer.page.locator("#score button")).to_contain_text(["Lc2", "Cxb2", "Exb2"])
    expect(explorer.button("Return to the game")).to_have_count(0)


def test_piece_stays_picked_up_when_the_review_arrives(visit):
    explorer, held = visit(moves="b1c2 b3b2"), []
    explorer.page.route("**/api/review?*", lambda route: held.append(route))
    explorer.button("Review").click()
    expect(explorer.page.locator("#findings")).to_have_text("Reviewing…")
    explorer.place("a1").click()
    wait_until(lambda: explorer.page.title() and held)  # routes arrive only during a call
    held[0].continue_()
    explorer.settle()
    explorer.place("b2").click()
    expect(explorer.page.locator("#score button")).to_contain_text(["Lc2", "Cxb2", "Exb2"])


def test_markup_in_a_record_is_shown_as_text(visit):
    name = "<img src=x onerror=alert(1)><b>Ann</b>"
    explorer = visit(mode="review")
    load(explorer, f'[White "{name}"]\n\n{MOVES} {{<script>alert(1)</script>}} *\n\n1. <i>a</i> *')
    for place in ("#near .name", "#findings tbody", "#record-games", "#status"):
        expect(explorer.page.locator(place)).to_contain_text(name)
    explorer.page.get_by_label("Game of the record").select_option(index=1)
    expect(explorer.page.locator("#record-error")).to_contain_text("<i>a</i>")
    expect(explorer.page.locator("main :is(img, script, i)")).to_have_count(0)


def test_shift_jis_file_is_opened_and_saved_as_annotated_pgn(visit):
    kif = "先手：山田\r\n手数----指手--\r\n1 ２二ひよこ(23)\r\n2 同　ぞう(11)\r\n"
    explorer = visit(mode="review")
    with explorer.page.expect_file_chooser() as chooser:
        explorer.press("Open a file…")
    chooser.value.set_files({"name": "a.kif", "mimeType": "", "buffer": kif.encode("cp932")})
    expect(explorer.page.locator("#near .name")).to_have_text("山田")
    explorer.press("Go to the end")
    explorer.expect_position(dobutsu.Position.start().play("b2b3").play("c4b3"))
    with explorer.page.expect_download() as download:
        explorer.press("Save as PGN")
    saved = download.value.path().read_text(encoding="utf-8")
    assert '[White "山田"]' in saved
    assert "1. Cxb3 $6 {loss in 76 plies}" in saved


def test_jungle_review_says_where_the_tables_begin(visit):
    explorer = visit(position="6t/7/7/7/7/7/7/cd5/L5E w", moves="a1a2 g9g8 a2b2", mode="play")
    explorer.press("Review game")
    findings = explorer.page.locator("#findings")
    expect(findings).to_contain_text("The tables cover this game from move 1")
    expect(findings.locator("code")).to_contain_text("retrozoo solve jungle ELvTDC --tables ")
