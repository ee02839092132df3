"""The page in Chromium: a game keeps all that it came with, through every mode and a save."""

import re

import pytest
from playwright.sync_api import expect

from real_records import INPUTS
from retrozoo import parse_records
from retrozoo.web.middleware import MAX_GAME_PLIES
from support import wait_until
from web.driving import ENDING, START
from web.sites import LISHOGI, PYCHESS, PYCHESS_ANALYSIS

RESIGNED = INPUTS["resigned.pgn"]


def said_in(line):
    """Every comment, after the moves that lead to it in its own line, and every side line."""
    said = {(*line.moves[:ply], text) for ply, texts in line.comments.items() for text in texts}
    for ply, others in line.variations.items():
        said |= {(ply, *other.moves) for other in others}.union(*map(said_in, others))
    return said


@pytest.mark.parametrize(
    "record",
    [pytest.param("\n\n\n".join(LISHOGI), marks=pytest.mark.slow), "\n".join([*PYCHESS, RESIGNED])],
    ids=["lishogi", "pychess"],
)
def test_load_save_and_load_again_keeps_tags_comments_variations_and_result(
    visit, cli, folder, record
):
    explorer = visit(mode="review")
    explorer.load(record)
    saved = explorer.save()
    assert saved.strip() == cli("review", record, "--pgn", "--tables", folder).out.strip()
    explorer.load(saved)
    again = explorer.save()
    assert again == saved
    assert any(map(said_in, parse_records(record)))
    for given, kept in zip(parse_records(record), parse_records(again), strict=True):
        assert (kept.moves, kept.result, kept.seconds) == (given.moves, given.result, given.seconds)
        assert given.tags.items() <= kept.tags.items()
        assert said_in(given) <= said_in(kept)


@pytest.mark.slow
def test_record_outlasts_every_mode_and_a_reload(visit):
    explorer = visit(mode="review")
    explorer.load(f"{RESIGNED}\n{PYCHESS_ANALYSIS}")
    saved = explorer.save()
    for mode in ("Explore", "Play", "Puzzles", "Set up", "Review"):
        explorer.press(mode)
    explorer.page.reload()
    assert explorer.save() == saved


def test_result_comments_tags_and_notes_are_shown_and_are_in_the_link(visit):
    explorer = visit(mode="review")
    explorer.load(RESIGNED)
    link = explorer.page.url
    (friend := visit()).follow(link)
    expect(friend.page.locator("#result")).to_have_text("0-1 B wins.")
    expect(friend.page.locator("#score .comment")).to_have_text(
        ["Final", "short of time", "worth a try", "White resigns"]
    )
    expect(friend.page.locator("#tags")).to_contain_text("Club game")
    explorer.load(INPUTS["threefold.pgn"])
    expect(explorer.page.locator("#review-result")).to_contain_text("The record states 0-1, but")


@pytest.mark.slow
def test_accepted_jungle_draw_is_saved(visit):
    moves = " ".join(["e2f2", "c8b8", "f2e2", "b8c8"] * 4)
    explorer = visit(position=ENDING, mode="play", opponent="friend", moves=moves)
    for name in ("Accept the draw", "Review game"):
        explorer.press(name)
    assert '[Result "1/2-1/2"]' in explorer.save()


def test_tried_move_is_a_side_line_in_every_mode_and_in_the_save(visit):
    explorer = visit(mode="review")
    explorer.load(RESIGNED)
    expect(explorer.page.locator("#mistakes [aria-current]")).to_contain_text("5. Gc1")
    for move in ("b2c3", "a4a3"):
        explorer.move(move)
    for mode in ("Explore", "Review"):
        explorer.press(mode)
    expect(explorer.side_lines).to_contain_text(["5.Gc3", "5.Ec3Ga3"])
    (given,), (saved,) = parse_records(RESIGNED), parse_records(explorer.save())
    assert (saved.moves, saved.result) == (given.moves, "0-1")
    assert ["b2c3", "a4a3"] in [line.moves for line in saved.variations[9]]
    explorer.press("Return to the game")
    expect(explorer.page.locator("#score [aria-current]")).to_have_text("Lb4")


def test_moves_after_a_resignation_are_no_part_of_the_game(visit):
    explorer = visit(mode="review")
    explorer.load("1. Cxb3 Exb3 0-1")
    explorer.press("Go to the end")
    for move in ("c1c2", "a4a3"):
        explorer.move(move)
    expect(explorer.score).to_have_count(2)
    expect(explorer.side_lines).to_have_text("1…Exb32.Gc2Ga3")
    expect(explorer.page.locator("#result")).to_contain_text("0-1")


def test_nested_side_line_is_made_the_main_line_or_deleted(visit):
    explorer = visit(mode="review")
    explorer.load("1. Gc2 (1. Cxb3 Exb3 (1... Lxb3 2. Gc2)) Ga3 1-0")
    explorer.side_lines.get_by_role("button", name="Lxb3").click()
    explorer.press("Delete")
    expect(explorer.side_lines).to_have_text("1.Cxb3Exb3")
    explorer.press("Undo")
    explorer.press("Make main")
    expect(explorer.score).to_contain_text(["Cxb3", "Lxb3", "Gc2"])
    expect(explorer.side_lines).to_have_text(["1.Gc2Ga3", "1…Exb3"])
    expect(explorer.page.locator("#result")).to_be_empty()


def test_each_record_is_judged_by_its_own_rules(visit):
    explorer = visit(mode="review")
    for tag, rules in (
        ('[Rules "leiden"]', "leiden"),
        ('[Rules "standard"]', "standard"),
        ('[Rules "leiden"]', "leiden"),
        ("", "standard"),
    ):
        explorer.load(f'{tag}\n[FEN "{ENDING}"]\n\n*')
        expect(explorer.page.locator("#rules-name")).to_have_text(rules)


def test_game_that_fails_is_told_at_once_and_shows_no_other_games_review(visit):
    explorer = visit(mode="review")
    explorer.load(f'{RESIGNED}\n[White "C"]\n\n1. Lc2 La1 *\n\n{PYCHESS_ANALYSIS}')
    expect(explorer.page.locator("#failed-games")).to_contain_text("Game 2 cannot be read: line")
    explorer.expect_in_view("#board", "#failed-games", "#record-games")
    chooser = explorer.page.get_by_label("Game of the record")
    chooser.select_option(index=1)
    expect(explorer.score).to_have_count(0)
    expect(explorer.page.locator("#headline")).to_be_hidden()
    chooser.select_option(index=2)
    expect(explorer.score).to_have_count(4)
    for name in ("Game 2 of 3", "Game 1 of 3"):
        explorer.page.go_back()
        expect(chooser.locator(":checked")).to_contain_text(name)
    assert len(parse_records(explorer.save())) == 2
    expect(explorer.page.locator("#save-state")).to_contain_text("without 1 game")
    chooser.select_option(index=1)
    explorer.settle()
    explorer.press("Jungle")
    expect(explorer.notice).to_contain_text("This has replaced a record of 3 games.Undo")


def test_dropped_file_that_is_no_record_is_explained_in_view(visit):
    explorer = visit(mode="review", moves="b1c2 b3b2 a1b2 c4b3 c2b1 b4c4")
    explorer.drop("%PDF-1.7")
    expect(explorer.page.locator("#record-error")).to_contain_text("a PDF document")
    explorer.expect_in_view("#board", "#record-error")
    expect(explorer.score).to_have_count(6)


@pytest.mark.slow
def test_file_that_is_refused_in_another_mode_leaves_review_reading_nothing(visit):
    explorer = visit()
    explorer.drop("%PDF-1.7")
    expect(explorer.page.locator("#error")).to_contain_text("a PDF document")
    explorer.press("Review")
    assert explorer.page.locator("#record-error").text_content() == ""


@pytest.mark.slow
def test_record_whose_only_game_is_too_long_has_nothing_to_save(visit):
    explorer = visit(mode="review")
    explorer.load("c1c2 a4a3 c2c1 a3a4 " * (MAX_GAME_PLIES // 4 + 1))
    expect(explorer.page.locator("#failed-games")).to_contain_text(f"takes {MAX_GAME_PLIES:,}")
    assert explorer.button("Save as PGN").is_disabled()


def test_several_dropped_files_are_opened_while_a_save_goes_on(visit):
    explorer = visit(mode="review", moves="b2b3")
    with explorer.page.expect_download() as download, explorer.holding("sheet/pgn") as wait:
        explorer.press("Save as PGN")
        wait()
        explorer.drop(RESIGNED, "%PDF-1.7", PYCHESS_ANALYSIS)
        expect(explorer.page.locator("#record-games option")).to_have_count(3)
    assert parse_records(download.value.path().read_bytes())[0].moves == ["b2b3"]
    expect(explorer.page.locator("#failed-games")).to_contain_text(re.compile("2.pgn: .* PDF"))


@pytest.mark.slow
def test_save_is_split_into_files_that_are_small_enough_to_open(visit):
    def small_limit(route):
        route.fulfill(json=route.fetch().json() | {"max_plies": 5})

    explorer, downloads = visit(fresh=True, mode="review"), []
    explorer.page.route("**/api/games?*", small_limit)
    explorer.page.on("download", lambda download: downloads.append(download))
    explorer.page.reload()
    explorer.load("1. Cxb3 Exb3 *\n" * 3)
    explorer.press("Save as PGN")
    expect(explorer.page.locator("#save-state")).to_have_text("Saved in 2 files.")
    wait_until(lambda: explorer.page.title() and len(downloads) == 2)
    assert [len(parse_records(each.path().read_bytes())) for each in downloads] == [2, 1]


def test_second_paste_replaces_the_first_and_arrows_step_after_choosing_a_game(visit):
    explorer = visit(mode="review")
    box, chooser = (explorer.page.locator(name) for name in ("#record", "#record-games"))
    for text in (PYCHESS_ANALYSIS, "1. Gc2 *\n1. Lc2 Ga3 *\n1. La2 *"):
        box.click()
        explorer.paste_by_key(text)
        expect(box).to_have_value(text)
        explorer.press("Review record")
    chooser.select_option(index=1)
    expect(explorer.score).to_have_count(2)
    chooser.focus()
    explorer.key("ArrowRight")
    explorer.expect_position(START.play("b1c2"))
