"""The review route."""

import pytest

from retrozoo import InvalidInputError
from retrozoo.formats.position import ParseOptions
from retrozoo.web import records, schemas
from web.driving import SHUFFLE, START


def test_review_gives_what_its_command_prints_and_keeps_the_good_games(client, cli, folder):
    good, bad = "1. Lc2 Cxb2 2. Exb2 *\n", "1. Lc2 La1 *\n"
    review, failure = client.post("api/review", content=good + bad).json()
    assert review == cli("review", good, "--json", "--tables", folder).json
    assert schemas.Review(**review).model_dump(mode="json", exclude_unset=True) == review
    assert schemas.FailedGame(**failure).line_number == 2
    assert client.post("api/review", content=bad).json()["kind"] == "illegal_move"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "holds no game"),
        (b"PK\3\4" + bytes(range(256)), "is not text"),
    ],
    ids=["empty", "archive"],
)
def test_invalid_record_is_refused(client, body, cause):
    answer = client.post("api/review", content=body)
    assert answer.status_code == 400
    assert cause in answer.json()["error"]


def test_record_with_too_many_moves_in_all_is_refused(monkeypatch):
    monkeypatch.setattr(records, "MAX_RECORD_PLIES", 5)
    with pytest.raises(InvalidInputError, match="over 5 moves"):
        records._read_games(b"1. Cxb3 Exb3 *\n" * 3, ParseOptions(), None)


def test_hundred_annotated_games_are_opened(client, cli, folder, tables):
    moves = " ".join(tables.best_line(START)[:45])
    saved = cli("review", moves, "--pgn", "--tables", folder).out * 100
    games = client.post("api/sheets", content=saved).json()
    assert ([len(game["moves"]) for game in games], len(saved) > 200_000) == ([45] * 100, True)


@pytest.mark.parametrize("record", ["jungle\na3a4 g7g6", "gorogoro\nc3c4"])
def test_every_move_is_searched(client, record):
    (review,) = client.post("api/review?time=0.02", content=record).json()
    assert all(move["engine"]["best"] for move in review["moves"])
    assert schemas.Review(**review).model_dump(mode="json", exclude_unset=True) == review


@pytest.mark.parametrize("tag", ["", '[Variant "gorogoro"]'], ids=["guessed", "named"])
def test_game_with_no_tables_and_no_search_fares_as_in_the_command(client, cli, tag):
    record = f"{tag}\n1. c3c4 b4b3 *"
    answer = client.post("api/review?time=0", content=record).json()
    printed = cli("review", record, "--time", "0", "--json").json
    if tag:
        assert answer == [printed]
    else:
        assert answer["error"] == printed["error"]


def test_time_may_be_0_but_no_more_than_fits_in_a_request(client):
    (review,) = client.post("api/review?time=0", content=SHUFFLE).json()
    assert [move["engine"] for move in review["moves"]] == [None] * 4
    refusal = client.post("api/review?time=10", content=SHUFFLE * 2)
    assert (refusal.status_code, "over 60 seconds" in refusal.text) == (400, True)
