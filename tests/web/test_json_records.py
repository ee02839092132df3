"""A game as the page holds it: nothing is lost on the way there and back."""

import pytest

from real_records import INPUTS
from retrozoo import InvalidInputError, parse_records
from retrozoo.formats.pgn_writer import format_pgn
from retrozoo.web.middleware import MAX_GAME_PLIES
from retrozoo.web.records import JsonRecord, record_from_json, record_to_json
from web.sites import LISHOGI, PYCHESS

FOUL = "手合割：どうぶつしょうぎ\n1 ２二ひよこ(23)\n2 ３四ライオン(21)\n3 反則勝ち"


def readable(text):
    try:
        return parse_records(text)
    except InvalidInputError:
        return []


@pytest.mark.parametrize(
    "record",
    [each for text in (*INPUTS.values(), *LISHOGI, *PYCHESS, FOUL) for each in readable(text)],
)
def test_record_is_the_same_after_a_trip_through_json(record):
    back = record_from_json(
        JsonRecord.model_validate_json(
            record_to_json(record).model_dump_json(exclude_defaults=True)
        )
    )
    assert format_pgn(back) == format_pgn(record)
    assert (back.result, back.history.ending()) == (record.result, record.history.ending())


def test_legal_moves_are_kept_in_the_main_line_and_in_each_side_line(client):
    side_line = {"moves": [{"move": "Gc2"}, {"move": "a1a4"}]}
    moves = [{"move": "b2b3", "variations": [side_line]}, {"move": "hello"}]
    answer = client.post(
        "api/sheet", json={"position": "dobutsu", "moves": moves, "result": "1-0"}
    ).json()
    kept = {"moves": [{"move": "c1c2", "san": "Gc2"}]}
    assert answer["game"]["moves"] == [{"move": "b2b3", "san": "Cxb3", "variations": [kept]}]
    assert "result" not in answer["game"]
    assert [loss.partition(":")[0] for loss in answer["losses"]] == [
        'In the side line "Gc2", move 2',
        "Move 2",
    ]


def test_rules_in_the_query_are_only_for_a_game_that_fails_without_them(client):
    start = '[FEN "7/2t4/7/7/7/7/7/Er5/7 w"]\n\n'
    games = client.post(
        "api/sheets?rules=elephant-takes-rat", content=f"{start}a2a3 *\n\n{start}a2b2 *"
    )
    assert [game.get("rules") for game in games.json()] == [None, "standard,elephant-takes-rat"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"result": "2-0"}, 'field "result"'),
        ({"moves": [{"move": 7}]}, 'field "moves.0.move"'),
        ({"moves": [{"move": "b2b4"}]}, "Move 1:"),
        ({"tags": {'Event "x"]\n[White': "y"}}, 'field "tags.'),
        ({"variant": "own.toml"}, "a definition in JSON"),
        ({"draw": "accepted"}, "No draw is on offer"),
        ({"moves": [{"move": "b2b3"}] * (MAX_GAME_PLIES + 1)}, f"takes {MAX_GAME_PLIES:,}"),
    ],
)
def test_invalid_game_is_refused_with_its_cause(client, changes, cause):
    answer = client.post("api/sheet/pgn", json={"position": "dobutsu", "moves": []} | changes)
    assert (answer.status_code, cause in answer.json()["error"]) == (400, True)


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b"\xff", b"[" * 100_000], ids=lambda body: body[:2]
)
def test_body_that_is_no_game_is_refused(client, body):
    answer = client.post("api/sheet", content=body, headers={"Content-Type": "application/json"})
    assert (answer.status_code, answer.json()["kind"]) == (400, "invalid_input")
    assert "the body" in answer.json()["error"]


def test_a_doubt_about_the_encoding_is_a_note_and_naming_one_settles_it(client):
    record = '[White "Иван"]\n1. Gc2 *'.encode("cp1251")
    (game,) = client.post("/api/sheets", content=record).json()
    assert "name its encoding" in game["notes"][0]
    (game,) = client.post("/api/sheets?encoding=cp1251", content=record).json()
    assert (game["tags"]["White"], game.get("notes")) == ("Иван", None)


def test_a_resignation_is_still_known_after_saving(client):
    moves, tags = [{"move": "c1c2"}], {"Termination": "resignation"}
    game = {"position": "dobutsu", "moves": moves, "result": "1-0", "tags": tags}
    pgn = client.post("/api/sheet/pgn", json=game).text
    assert '[Termination "normal"]' in pgn
    (again,) = client.post("/api/sheets", content=pgn).json()
    assert again["tags"]["Termination"] == "resignation"
