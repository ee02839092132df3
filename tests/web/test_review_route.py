"""The review route, where it has to search."""

import pytest

from retrozoo.web import answers

SHUFFLE = "a1a2 a9a8 a2a1 a8a9 "


@pytest.mark.parametrize("record", ["jungle\na3a4 g7g6", "gorogoro\nc3c4"])
def test_every_move_is_searched(client, record):
    (review,) = client.post("api/review?time=0.02", content=record).json()
    assert all(move["engine"]["best"] for move in review["moves"])
    assert answers.Review(**review).model_dump(mode="json") == review


def test_time_may_be_0_but_no_more_than_fits_in_a_request(client):
    (review,) = client.post("api/review?time=0", content=SHUFFLE).json()
    assert [move["engine"] for move in review["moves"]] == [None] * 4
    refusal = client.post("api/review?time=10", content=SHUFFLE * 2)
    assert (refusal.status_code, "over 60 seconds" in refusal.text) == (400, True)
