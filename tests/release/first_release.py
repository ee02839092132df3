"""A program written against the first release. It prints what it is told, as JSON.

python first_release.py TABLES
"""

import contextlib
import io
import json
import shlex
import sys

from fastapi.testclient import TestClient

import retrozoo
from retrozoo import dobutsu, jungle
from retrozoo.cli.main import run
from retrozoo.web.app import create_app

FOLDER = sys.argv[1]
ENDING = "7/2l4/6E/7/4R2/7/7/7/7 b"
GAME = "1. Cxb3 Exb3 2. Gc2 Ga3"

WITH_TABLES = [
    "probe dobutsu --json --line",
    "probe dobutsu --moves 'b2b3 c4b3' --json --to sfen",
    f"probe '{ENDING}' --json --line",
    "probe 'S/cgl/--e/--L/c-G/E' --json --to tanaka",
    "stats dobutsu --json",
    "stats jungle ERvL --json",
    "stats jungle --pieces 3 --json",
    "tables --json",
    "verify jungle ERvL --json",
    "verify --quick --json",
    "reproduce --claim start --json",
    f"review '{GAME}' --json",
    "bestmove dobutsu --moves b2b3 --json",
    "probe dobutsu",
    "stats dobutsu",
    "export jungle EvL --outcome draw",
    "export dobutsu --plies 173 --reachable",
    "export jungle EvL --sample 3 --seed 7",
    "probe nonsense",
    "probe '7/2l4/6E/7/4R2/7/7/7/t6 b'",
]
WITHOUT_TABLES = [
    "perft greenwood 3 --json",
    "perft jungle 4 --rules leiden",
    *(f"convert dobutsu --to {to}" for to in ("fen", "sfen", "kif", "tanaka", "lishogi")),
    "mate 'gle/1c1/1C1/ELG[] w' --moves 'b2b3 a4a3' --json",
]
ROUTES = [
    ("probe", {"position": "dobutsu", "moves": "b2b3"}),
    ("probe", {"position": ENDING, "line": "true"}),
    ("probe", {"position": "nonsense"}),
    ("stats", {"game": "dobutsu"}),
    ("tables", {}),
]


def command(line):
    out = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(io.StringIO()):
        code = run(shlex.split(line))
    printed = out.buffer.getvalue().decode()
    return {"code": code, "printed": json.loads(printed) if "--json" in line else printed}


def functions(tables):
    start, ending = dobutsu.Position.start(), jungle.Position(ENDING)
    (record,) = retrozoo.parse_records(GAME)
    for game, position in ((dobutsu, start), (jungle, ending)):
        after = [position.play(move) for move in sorted(position.legal_moves())]
        packed = game.pack(after)
        yield repr(position), str(position), position.svg(), repr(packed.dtype), packed.tobytes()
        yield tables.rank_moves(position), tables.best_line(position), tables.probe_many(packed)
        yield [position.san(move) for move in sorted(position.legal_moves())], game.unpack(packed)
    yield dobutsu.Indexer().index(start), jungle.Indexer("ERvL").position(12345)
    yield tables.is_reachable(start), record.moves, record.result, record.start
    for rows in retrozoo.scan(tables, "dobutsu", plies=173, reachable=True):
        yield from zip(rows.indices, rows.boards(), rows.hands(), rows.turns(), strict=True)


with retrozoo.open_tablebase(FOLDER) as tables:
    answers = {line: command(f"{line} --tables {FOLDER}") for line in WITH_TABLES}
    answers |= {line: command(line) for line in WITHOUT_TABLES}
    answers["functions"] = [repr(each) for each in functions(tables)]
    with TestClient(create_app(tables), "http://localhost") as client:
        for route, parameters in ROUTES:
            answer = client.get(f"/api/{route}", params=parameters)
            body = answer.json() if answer.is_success else None
            answers[f"/api/{route} {parameters}"] = {"status": answer.status_code, "body": body}
print(json.dumps(answers))
