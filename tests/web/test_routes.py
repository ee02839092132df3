"""The JSON routes, against the real server."""

from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from select import select

import pytest

from retrozoo import jungle
from retrozoo.web import schemas
from retrozoo.web.middleware import MAX_BODY_BYTES, MAX_GAME_PLIES, MAX_QUERY_BYTES
from support import random_game
from web.driving import ENDING, SHUFFLE, START


@pytest.mark.parametrize(
    ("request_line", "command", "shape"),
    [
        ("probe?position=dobutsu&line=1", ["probe", "dobutsu", "--line"], schemas.Probe),
        (
            "probe?position=gle/1c1/1C1/ELG b - 1&moves=2c2b 1a2b",
            ["probe", "dobutsu", "--moves", "b2b3 c4b3"],
            schemas.Probe,
        ),
        ("probe?position=dobutsu&to=tanaka", ["probe", "dobutsu", "--to", "tanaka"], schemas.Probe),
        (
            "bestmove?position=dobutsu&level=easy&seed=7",
            ["bestmove", "dobutsu", "--level", "easy", "--seed", "7"],
            schemas.BestMove,
        ),
        (
            "bestmove?position=jungle&depth=3&nodes=5000&seed=7",
            ["bestmove", "jungle", "--depth", "3", "--nodes", "5000", "--seed", "7"],
            schemas.BestMove,
        ),
        ("mate?position=dobutsu&plies=3", ["mate", "dobutsu", "--plies", "3"], schemas.Mate),
        (f"probe?position={ENDING}", ["probe", ENDING], schemas.Probe),
        ("stats?game=dobutsu", ["stats", "dobutsu"], None),
        ("stats?game=jungle&material=ERvLT", ["stats", "jungle", "ERvLT"], None),
        (
            "stats?game=jungle&material=EvL&material=RvE&at_home=1&plies=9-&sort=wins",
            ["stats", "jungle", "EvL", "RvE", "--at-home", "--plies", "9-", "--sort", "wins"],
            None,
        ),
        ("stats?game=jungle&pieces=3", ["stats", "jungle", "--pieces", "3"], None),
        pytest.param("tables", ["tables"], schemas.TableList, marks=pytest.mark.slow),
    ],
)
def test_route_gives_what_its_command_prints(client, cli, folder, request_line, command, shape):
    answer = client.get(f"api/{request_line}").json()
    options = [] if command[0] == "mate" else ["--tables", folder]  # mate reads no tables
    assert answer == cli(*command, "--json", *options).json
    if shape:
        described = shape.model_validate(answer).model_dump(mode="json", exclude_unset=True)
        assert described == answer


def test_convert_gives_what_its_command_prints(client, cli):
    answer = client.get("api/convert?position=dobutsu&moves=b2b3 c4b3&to=sfen").json()
    assert answer == cli("convert", "dobutsu", "--moves=b2b3 c4b3", "--to=sfen", "--json").json
    assert answer["moves"] == ["2c2b", "1a2b"]


@pytest.mark.parametrize(
    ("request_line", "status", "kind", "cause"),
    [
        ("probe", 400, "invalid_input", '"position": it is required'),
        ("probe?position=dobutsu&rule=leiden", 400, "invalid_input", '"rule": this route does not'),
        ("probe?position=dobutsu&position=jungle", 400, "invalid_input", "given 2 times"),
        (f"probe?position={'g' * MAX_QUERY_BYTES}", 414, "too_large", "takes 64 kB"),
        ("probe?position=gle/1c2/1C1/ELG[] w", 400, "invalid_position", "has 4 squares"),
        ("probe?position=%00%ff%ed%a0%80", 400, "invalid_position", "is no position"),
        (f"probe?position={'g' * 5000}", 400, "invalid_position", "too long"),
        ("probe?position=dobutsu&moves=b2b3 b3b4", 400, "illegal_move", "move 2:"),
        ("probe?position=dobutsu&moves=hello", 400, "invalid_move", "move 1:"),
        ("probe?position=dobutsu&rules=leiden", 400, "invalid_input", '"leiden"'),
        ("probe?position=dobutsu&from=morse", 400, "invalid_input", '"morse"'),
        ("probe?position=dobutsu&line=perhaps", 400, "invalid_input", '"line"'),
        ("probe?position=dobutsu&without=chick&without=giraffe", 404, "missing_table", "chick"),
        ("probe?position=jungle", 404, "missing_table", "16 pieces"),
        ("stats?game=dobutsu&at_home=1", 400, "invalid_input", "takes no --at-home"),
        ("stats?game=chess", 400, "invalid_input", 'unknown game "chess"'),
        ("stats?game=jungle&material=../x", 400, "invalid_input", "../x"),
        ("convert?position=jungle&to=sfen", 400, "invalid_input", "Jungle notation"),
        ("game?position=dobutsu&ply=1", 400, "invalid_input", "has 0 moves"),
        ("game?position=jungle&draw=accepted", 400, "invalid_input", "no draw offer"),
        (
            f"game?position=jungle&moves={SHUFFLE * (MAX_GAME_PLIES // 4 + 1)}",
            400,
            "invalid_input",
            f"takes {MAX_GAME_PLIES:,}",
        ),
        ("bestmove?position=jungle&time=3600", 400, "invalid_input", "or equal to 10"),
        ("bestmove?position=jungle&time=nan", 400, "invalid_input", '"time"'),
        ("bestmove?position=jungle&nodes=0", 400, "invalid_input", "at least 1"),
        ("mate?position=dobutsu&plies=1000", 400, "invalid_input", "from 1 to"),
        ("bestmove?position=jungle&level=herd", 400, "invalid_input", "did you mean hard"),
        ("bestmove?position=7/7/7/7/7/7/7/7/L6 b", 400, "invalid_input", "no move to choose"),
        ("solve", 404, "not_found", "/api/solve"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_error_response_names_its_cause(client, request_line, status, kind, cause):
    answer = client.get(f"api/{request_line}")
    refusal = schemas.ErrorResponse.model_validate(answer.json())
    assert (answer.status_code, refusal.kind) == (status, kind)
    assert cause in refusal.error


def test_request_cannot_name_a_file(client, tmp_path):
    (path := tmp_path / "position").write_text(START.fen())
    assert client.get("api/probe", params={"position": str(path)}).status_code == 400
    assert client.post("api/review", content=str(path)).status_code == 400
    assert client.get("api/probe?position=dobutsu&tables=/").status_code == 400
    assert client.get("static/%2e%2e/app.py").status_code == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost"}, 200),
        ({"Host": "zoo.example"}, 403),
        ({"Origin": "http://zoo.example"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Origin": "http://127.0.0.1:1"}, 403),
        ({"Host": "localhost", "Origin": "https://localhost"}, 200),
    ],
)
def test_only_this_machine_and_this_page_may_ask(client, headers, status):
    assert client.get("api/games", headers=headers).status_code == status


def test_link_from_another_site_opens_the_page(client):
    page = client.get("", headers={"Sec-Fetch-Site": "cross-site"})
    assert page.status_code == 200
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]


def test_body_is_limited_however_it_is_sent(client):
    answer = client.post("api/review", content=b" " * (MAX_BODY_BYTES + 1))
    assert (answer.status_code, answer.json()["kind"]) == (413, "too_large")
    assert client.post("api/review", content=iter([b"b2b3"])).status_code == 411


def test_openapi_describes_every_answer_and_refusal(client):
    paths = client.get("openapi.json").json()["paths"]
    assert {"/api/probe", "/api/bestmove", "/api/game"} <= set(paths)
    for operation in (each for methods in paths.values() for each in methods.values()):
        assert operation["description"]
        assert set(operation["responses"]) == {"200", "4XX"}
    assert client.get("docs").status_code == client.get("redoc").status_code == 404


def test_third_occurrence_draws_dobutsu_and_earlier_plies_still_have_moves(client):
    game = {"position": "dobutsu", "moves": "c1c2 a4a3 c2c1 a3a4 " * 2}
    over = client.get("api/game", params=game).json()
    assert (over["ending"]["winner"], over["legal_moves"]) == (None, [])
    earlier = client.get("api/game", params=game | {"ply": 4}).json()
    assert (earlier["ending"], len(earlier["legal_moves"]), len(earlier["moves"])) == (None, 4, 8)
    played_on = client.get("api/game", params=game | {"moves": game["moves"] + "b2b3"}).json()
    assert (played_on["ending"], played_on["hands"]["first"]) == (None, "C")
    passed = client.get("api/game", params=game | {"moves": game["moves"] + "b2b3", "ply": 8})
    assert (passed.json()["ending"], passed.json()["unclaimed_draws"]) == (None, [8])


@pytest.mark.parametrize(
    ("position", "square"),
    [
        ("dobutsu", None),
        ("gle/1C1/3/ELG[C] b", "b4"),
        ("gle/3/1c1/ELG[c] w", "b1"),
        ("6l/3R3/7/7/7/7/7/7/7 b", "d9"),
        ("7/7/7/7/7/7/7/7/2r3L w", "d1"),
        ("6l/3R3/7/7/7/7/7/7/7 w", None),
    ],
)
def test_attacked_lion_or_den_of_the_mover_is_named(client, position, square):
    assert client.get("api/game", params={"position": position}).json()["threatened"] == square


def test_search_without_an_end_is_stopped_by_its_time(client):
    mate = client.get("api/mate?position=jungle&plies=99&time=0.05").json()
    assert (mate["plies"], mate["complete"]) == (None, False)


def test_bestmove_and_mate_agree_with_the_table(client, tables):
    position = START
    for move in tables.best_line(position)[:-3]:
        position = position.play(move)
    mate = client.get("api/mate", params={"position": position.fen()}).json()
    best = client.get("api/bestmove", params={"position": position.fen()}).json()
    assert (schemas.Mate(**mate).plies, len(mate["line"])) == (3, 3)
    assert (schemas.BestMove(**best).source, best["outcome"], best["plies"]) == ("table", "win", 3)


def test_twenty_clients_at_once_get_their_own_answers(client, tables):
    def wrong_answers(seed):
        start = jungle.Position(ENDING) if seed % 2 else START
        wrong = []
        for position in random_game(start, seed, plies=4):
            moves = client.get("api/probe", params={"position": position.fen()}).json()["moves"]
            due = [(m, value.outcome, value.plies) for m, value in tables.rank_moves(position)]
            if [(move["move"], move["outcome"], move["plies"]) for move in moves] != due:
                wrong.append(position)
        return wrong

    with ThreadPoolExecutor(20) as clients:
        assert list(clients.map(wrong_answers, range(20))) == [[]] * 20


@pytest.mark.parametrize("route", ["bestmove", "mate"])
def test_lookups_are_answered_while_every_search_thread_thinks(client, route):
    """There are more searches than threads of any kind, and the probe overtakes them."""
    searches = [HTTPConnection(client.base_url.netloc.decode()) for _ in range(50)]
    try:
        for search in searches:
            search.request("GET", f"/api/{route}?position=jungle&time=10")
        assert client.get("api/probe?position=dobutsu").json()["plies"] == 78
        answered, _, _ = select([search.sock for search in searches], [], [], 0)
        assert len(answered) < len(searches) / 2
    finally:
        for search in searches:
            search.close()
    # Abandoned searches stop, or this would wait behind them until the client gave up.
    assert client.get("api/bestmove?position=dobutsu").json()["plies"] == 78
