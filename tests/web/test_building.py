"""Building a missing table from the page, and who may."""

import sys

import psutil
import pytest
from playwright.sync_api import expect

import retrozoo
from support import wait_until
from web.driving import client_for, serving

DUEL = "7/2t4/7/7/7/L6/7/7/7 w"


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """A server that begins with no tables, and its folder."""
    with serving(folder := tmp_path_factory.mktemp("bare")) as server:
        yield server, folder


@pytest.fixture(scope="module")
def client(bare):
    with client_for(bare[0].address) as opened:
        yield opened


def test_button_builds_both_the_dtm_and_the_dtz_table(visit, bare, client, tables):
    explorer = visit(at=bare[0].address, position=DUEL)
    explorer.press("Build the tables")
    plies = tables.probe(retrozoo.parse_position(DUEL)).plies
    expect(explorer.status).to_contain_text(f"in {plies} plies")
    wait_until(lambda: not client.get(f"api/build?position={DUEL}").json()["missing"])
    assert {each["metric"] for each in client.get("api/tables").json()["tables"]} == {"dtm", "dtz"}


def test_offer_to_build_the_endgames_outlasts_a_flip_and_a_move(visit, bare):
    explorer = visit(at=bare[0].address, position="jungle")
    explorer.press("3 pieces", "Flip the board")
    explorer.move("g3g4")
    expect(explorer.button("Build the tables")).to_be_visible()


def test_game_is_played_without_its_table_which_is_then_built_in_review(visit, bare):
    explorer = visit(at=bare[0].address, position="1l1/3/3/1LG[] w", mode="play", opponent="hard")
    explorer.move("c1c2")
    expect(explorer.score).to_have_count(2)
    explorer.press("Review game", "Build the table")
    expect(explorer.page.locator(".chart .bar")).to_have_count(2)
    explorer.press("Play", "Hint")
    expect(explorer.page.locator("#advice")).to_contain_text("From the tables")


def test_build_shows_progress_and_cancel_leaves_no_process_and_no_table(visit, bare):
    server, folder = bare
    explorer = visit(at=server.address)
    explorer.press("Build the table")
    expect(explorer.page.get_by_role("progressbar")).to_be_visible()
    explorer.press("Flip the board", "Cancel")
    expect(explorer.button("Build the table")).to_be_visible()
    assert psutil.Process(server.process.pid).children() == []
    assert not [*folder.glob("dobutsu.h5"), *folder.rglob("*.partial")]


def test_table_that_is_built_elsewhere_is_found_while_the_page_is_open(visit, bare, client, cli):
    explorer = visit(at=bare[0].address, position="1l1/3/3/1L1[] w", moves="b1a1", mode="review")
    expect(explorer.status).to_contain_text("No table for")
    retrozoo.solve("dobutsu", without=["chick", "elephant", "giraffe"] * 2, folder=bare[1])
    expect(explorer.status).to_contain_text("With perfect play")
    expect(explorer.page.locator(".chart .bar")).to_have_count(1)
    listed = client.get("api/tables").json()
    assert listed == cli("tables", "--json", "--tables", bare[1]).json


@pytest.mark.parametrize("method", ["POST", "DELETE"])
@pytest.mark.parametrize(
    "headers", [{}, {"Origin": "http://zoo.example"}, {"Origin": "null"}], ids=str
)
def test_only_our_own_page_may_start_or_cancel_a_build(client, method, headers):
    answer = client.request(method, "api/build?position=jungle&pieces=2", headers=headers)
    assert answer.status_code == 403


def test_long_job_is_left_to_the_terminal(client):
    ours = {"Origin": str(client.base_url).rstrip("/")}
    offer = client.get(job := "api/build?position=jungle&pieces=5").json()
    assert "a job for a terminal" in offer["obstacle"]
    assert offer["command"].startswith("retrozoo solve jungle --pieces 5")
    refused = client.post(job, headers=ours)
    assert (refused.status_code, refused.json()["error"]) == (400, offer["obstacle"])


def test_build_imports_nothing_from_the_folder_where_the_server_was_started(tmp_path):
    (tmp_path / "retrozoo.py").write_text("raise SystemExit('a script of the user')")
    installed = (sys.executable, "-P", "-m", "retrozoo")  # as the installed command starts
    with (
        serving(tmp_path, program=installed, cwd=tmp_path) as (_, address),
        client_for(address) as client,
    ):
        job = f"api/build?position={DUEL}"
        client.post(job, headers={"Origin": address.rstrip("/")})

        def outcome():
            offer = client.get(job).json()
            return offer["job"]["error"] if offer["missing"] else "built"

        assert wait_until(outcome) == "built"


def test_build_does_not_outlive_its_server(tmp_path):
    with serving(tmp_path) as (process, address), client_for(address) as client:
        client.post("api/build?position=dobutsu", headers={"Origin": address.rstrip("/")})
        (child,) = psutil.Process(process.pid).children()

    def has_ended():
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(has_ended)
    assert not (tmp_path / "dobutsu.h5").exists()
