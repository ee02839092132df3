"""What the public functions do with the wrong kind of argument, and in another process."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

import retrozoo

FEN = "7/7/E6/7/7/l6/7/7/7 w"
FIXTURES = Path(__file__).parents[1] / "fixtures"

TAKE_A_POSITION = {
    "probe": lambda tables, given: tables.probe(given),
    "rank_moves": lambda tables, given: tables.rank_moves(given),
    "best_line": lambda tables, given: tables.best_line(given),
    "is_reachable": lambda tables, given: tables.is_reachable(given),
    "choose": lambda tables, given: retrozoo.Engine(tables).choose(given),
    "index": lambda _, given: retrozoo.jungle.Indexer("EvL").index(given),
    "History": lambda _, given: retrozoo.History(given),
    "perft": lambda _, given: retrozoo.perft(given, 2),
    "find_mate": lambda _, given: retrozoo.find_mate(given),
}


@pytest.mark.parametrize("given", [FEN, None, 7], ids=repr)
@pytest.mark.parametrize("call", TAKE_A_POSITION.values(), ids=TAKE_A_POSITION)
def test_a_non_position_is_rejected_with_a_hint(call, given):
    with pytest.raises(retrozoo.InvalidInputError, match=r"pass retrozoo\.parse_position\("):
        call(retrozoo.open_tablebase(), given)


OF_THE_WRONG_KIND = {
    "threads is '2'": lambda: retrozoo.solve("jungle", "EvL", threads="2"),
    "threads is 2.5": lambda: retrozoo.solve("jungle", "EvL", threads=2.5),
    "a material is text": lambda: retrozoo.jungle.Indexer(5),
    "list of positions, not Position": lambda: retrozoo.jungle.pack(retrozoo.parse_position(FEN)),
    "list of positions, not str": lambda: retrozoo.dobutsu.pack(FEN),
    "read must be text, not Position": lambda: retrozoo.parse_history(retrozoo.parse_position(FEN)),
    "rules must be text": lambda: retrozoo.parse_position(FEN, rules=["leiden"]),
    "notation must be text": lambda: retrozoo.parse_position(FEN, notation=1),
    "a FEN must be text": lambda: retrozoo.jungle.Position(None),
    "a move must be text, not int": lambda: retrozoo.parse_position(FEN).play(3),
    "record must be text, not list": lambda: retrozoo.parse_records(["b2b3"]),
    "the depth is '3'": lambda: retrozoo.perft(retrozoo.parse_position(FEN), "3"),
    "the time is '1'": lambda: retrozoo.find_mate(retrozoo.parse_position(FEN), time="1"),
    "the level must be text": lambda: retrozoo.Engine(level=3),
    "notation must be text, not NoneType": lambda: retrozoo.parse_position(FEN).write(None),
    "expected a Record, not str": lambda: retrozoo.annotated_pgn("1. b2b3", {}),
    "start must be text": lambda: retrozoo.parse_records(
        "a1a2", start=retrozoo.jungle.Position(FEN)
    ),
}


@pytest.mark.parametrize("words", OF_THE_WRONG_KIND)
def test_an_argument_of_the_wrong_kind_is_named(words):
    with pytest.raises(retrozoo.InvalidInputError, match=words):
        OF_THE_WRONG_KIND[words]()


@pytest.mark.parametrize("function", ["scan", "verify"])
def test_a_folder_is_not_taken_for_its_tablebase(function):
    with pytest.raises(retrozoo.InvalidInputError, match="open_tablebase"):
        list(getattr(retrozoo, function)("tablebases", "jungle", "EvL"))


def test_a_tablebase_goes_to_a_spawned_worker_in_another_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(FIXTURES)
    tables, position = retrozoo.open_tablebase("format-2"), retrozoo.parse_position(FEN)
    value, sent = tables.probe(position), pickle.dumps(tables)
    monkeypatch.chdir(tmp_path)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(pickle.loads(sent).probe, position).result() == value
        missing = pool.submit(pickle.loads(sent).probe, retrozoo.parse_position("dobutsu"))
        assert missing.exception().command.startswith("retrozoo solve dobutsu --tables ")


def test_a_game_and_its_record_survive_pickling():
    (record,) = retrozoo.parse_records('[Variant "dobutsu"]\n\n1. Cxb3 {bold} (1. Gc2) Exb3 *')
    copy = pickle.loads(pickle.dumps(record))
    assert (copy.moves, copy.comments) == (record.moves, {1: ["bold"]})
    history = pickle.loads(pickle.dumps(record.history))
    assert history.position == record.history.position != history.start
