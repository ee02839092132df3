"""The page in Chromium: Dōbutsu's variants, Goro goro and Greenwood."""

import pytest
from playwright.sync_api import expect

import retrozoo
from retrozoo import greenwood, parse_position, parse_records
from retrozoo.web.schemas import definition_of
from web.driving import serving

OWN = 'name = "sidestep"\nstart = "gl1/3/3/1LG[] w"\n\n[steps]\ngiraffe = "fsW"\n'


def choose(explorer, title):
    explorer.page.get_by_label("More games").select_option(title)
    expect(explorer.page).to_have_title(f"{title} · retrozoo")


def test_every_built_in_board_is_drawn_and_its_pieces_move(visit):
    explorer = visit()
    for title, start in {
        "Dōbutsu 3x5": "gle/1c1/3/1C1/ELG[] w",
        "Dōbutsu 3x6": "gle/1c1/3/3/1C1/ELG[] w",
        "Goro goro": "gorogoro",
        "Greenwood": "greenwood",
    }.items():
        choose(explorer, title)
        explorer.expect_position(position := parse_position(start))
        explorer.move(move := position.legal_moves()[0])
        explorer.expect_position(position.play(move))
        assert parse_position(explorer.page.url) == position.play(move)


def test_promotion_is_the_players_choice_unless_the_rules_make_it(visit):
    opened = greenwood.Position.start().play("c3c4").play("g7g6")
    explorer = visit(position="greenwood", moves="c3c4 g7g6")
    expect(explorer.at("b2").locator(".slide")).to_have_count(4)
    expect(explorer.at("b1").locator(".jump")).to_have_count(2)
    explorer.move("b2h8")
    explorer.press("Cancel")
    explorer.expect_position(opened)
    for name, move in (("Promote", "b2h8+"), ("Do not promote", "b2h8")):
        explorer.move("b2h8")
        explorer.press(name)
        explorer.expect_position(opened.play(move))
        explorer.press("Step back")


@pytest.mark.parametrize(
    ("start", "move"),
    [
        ("gorogoro", "c3c4"),
        pytest.param("greenwood", "c3c4", marks=pytest.mark.slow),
        pytest.param("gle/1c1/3/1C1/ELG[] w", "b2b3", marks=pytest.mark.slow),
    ],
)
def test_game_is_played_against_the_engine_and_saved(visit, start, move):
    explorer = visit(position=start, mode="play", opponent="easy")
    explorer.move(move)
    expect(explorer.score).to_have_count(2)
    explorer.press("Review game")
    if "/" in start:
        expect(explorer.status).to_contain_text("No table for")
    else:
        expect(explorer.page.locator(".chart .estimate")).to_have_count(2)
    (saved,) = parse_records(explorer.save())
    assert (saved.start, saved.moves) == (parse_position(start), explorer.state("moves").split())


def test_own_variant_in_a_link_is_drawn_and_saved_with_its_definition(visit, tmp_path):
    (path := tmp_path / "own.toml").write_text(OWN)
    start = parse_position("dobutsu", variant=path)
    explorer = visit(position=start.fen(), definition=definition_of(start), mode="review")
    expect(explorer.at("c1").locator(".step")).to_have_count(3)
    explorer.move("c1c2")
    assert parse_position(explorer.page.url) == start.play("c1c2")
    saved = explorer.save()
    explorer.open(mode="review")
    explorer.load(saved)
    expect(explorer.page).to_have_title("Dōbutsu sidestep · retrozoo")
    explorer.paste(f"{explorer.address}#moves=b2b3")
    expect(explorer.page).to_have_title("Dōbutsu · retrozoo")


def test_promotion_zone_is_shaded_and_a_forbidden_drop_is_explained(visit):
    explorer = visit(position="2k2/5/5/2P2/5/2K2[P] w")
    colour = "square => getComputedStyle(square).backgroundColor"
    shades = [explorer.at(f"a{rank}").evaluate(colour) for rank in range(1, 7)]
    assert shades[::2] == shades[1::2] and len(set(shades)) == 3
    explorer.move("P@c4")
    expect(explorer.page.locator("#toast")).to_contain_text("file")
    expect(explorer.score).to_have_count(0)


@pytest.mark.slow
def test_variant_given_to_serve_is_offered_valued_and_reviewed(visit, tmp_path):
    (path := tmp_path / "own.toml").write_text(OWN)
    retrozoo.solve("dobutsu", variant=path, folder=tmp_path)
    start = parse_position("dobutsu", variant=path)
    with (
        serving(tmp_path, "--variant", path) as (_, link),
        retrozoo.open_tablebase(tmp_path) as tables,
    ):
        assert parse_position(link) == start
        explorer = visit(at=link.partition("#")[0])
        choose(explorer, "Dōbutsu sidestep")
        outcomes = [value.outcome.title() for _, value in tables.rank_moves(start)]
        expect(explorer.page.locator("#moves .badge")).to_contain_text(outcomes)
        explorer.move("c1c2")
        explorer.press("Review")
        expect(explorer.page.locator(".chart .bar")).to_have_count(1)
        explorer.page.close()
