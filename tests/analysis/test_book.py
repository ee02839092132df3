"""Books, and the numbered line of `probe`."""

import re
from functools import reduce

import pytest

import retrozoo
from retrozoo import Position, parse_position
from retrozoo.analysis import book as book_module
from retrozoo.notation.moves import read_moves

DUEL = "7/7/L6/7/7/w6/7/7/7 w"
SYMMETRIC = "7/7/3l3/7/7/7/3E3/7/7 b - - 0 9"
ONE_WAY = "7/2p4/5e1/7/3P3/7/7/3E3/7 w - - 12 7"  # of two wins in 49, only d5d4 is in time


@pytest.fixture
def book(cli, folder):
    return lambda *arguments: cli("book", *arguments, "--tables", folder)


def nodes(tree, path=()):
    yield path, tree
    for child in tree["moves"]:
        yield from nodes(child, (*path, child["move"]))


def paths_in(line, before=()):
    """Each move of a variation and of those in it, with the moves that lead to it."""
    for ply in range(1, len(line.moves) + 1):
        yield (*before, *line.moves[:ply]), line.comments[ply][0]
        for other in line.variations.get(ply, []):
            yield from paths_in(other, (*before, *line.moves[: ply - 1]))


def drawn(tables):
    return next(retrozoo.scan(tables, "jungle", "EvL", outcome="draw")).positions()[0].fen()


@pytest.mark.parametrize(("start", "depth"), [("dobutsu", 12), (DUEL, 9), (SYMMETRIC, 4), ("", 4)])
def test_a_book_has_every_best_move_and_continues_a_position_once(book, tables, start, depth):
    start = start or drawn(tables)
    tree, continued = dict(nodes(book(start, "--depth", depth, "--json").json)), set()
    after = {path: reduce(Position.play, path, parse_position(start)) for path in tree}
    for path, node in tree.items():
        position, ranked = after[path], tables.rank_moves(after[path])
        if node["same_as"] is not None:
            other = after[tuple(node["same_as"])]
            assert position == (other.mirrored() if node["mirrored"] else other)
            assert not node["moves"] and len(node["same_as"]) <= len(path)
        elif len(path) < depth and ranked:
            assert not {position, position.mirrored()} & continued
            continued.add(position)
            best = [(move, value.plies) for move, value in ranked if value == ranked[0][1]]
            assert [(each["move"], each["plies"]) for each in node["moves"]] == best
    assert any(node["same_as"] is not None for node in tree.values())


@pytest.mark.parametrize(
    "arguments",
    [
        ("dobutsu", "--moves", "Gc2", "--depth", 8, "--margin", 4),
        (DUEL, "--depth", 9),
        (SYMMETRIC,),
    ],
)
def test_our_reader_reads_the_whole_tree_back(book, tmp_path, arguments):
    tree = book(*arguments, "--json", "--output", tmp_path / "b.pgn").json
    (record,) = retrozoo.parse_records((tmp_path / "b.pgn").read_text("utf-8"))
    assert (record.start, list(record.notes)) == (parse_position(tree["position"]), [])
    comments, expected = dict(paths_in(record)), dict([*nodes(tree)][1:])
    assert comments.keys() == expected.keys()
    for path, node in expected.items():
        assert comments[path].startswith(node["outcome"])
        assert (";" in comments[path]) == (node["same_as"] is not None)


def test_a_margin_of_2_admits_the_fourth_opening_move(book):
    """Tanaka has three first moves that lose in 78 plies, and the capture in 76."""
    for margin, plies in ((1, [78] * 3), (2, [78] * 3 + [76])):
        tree = book("dobutsu", "--depth", 1, "--margin", margin, "--json").json
        assert [move["plies"] for move in tree["moves"]] == plies


def test_a_win_that_comes_too_late_is_marked(book):
    rows = book(ONE_WAY, "--depth", 1).out.splitlines()[3:]
    marked = {row.split()[2]: "drawn by the 30-move rule" in row for row in rows}
    assert marked == {"Pd4": False, "Ee2": True}


def test_a_book_that_grows_too_large_names_a_depth_that_fits(book, monkeypatch):
    monkeypatch.setattr(book_module, "MAX_BOOK_MOVES", 30)
    depth = re.search(r"at most (\d+)", book("dobutsu", "--depth", 40).err)[1]
    assert [book("dobutsu", "--depth", int(depth) + more).code for more in (0, 1)] == [0, 2]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["dobutsu", "--depth", 0], "from 1 to"),
        (["dobutsu", "--margin", -2], "negative"),
        (["dobutsu", "--output", "book.kif"], "end it in .pgn"),
        (["dobutsu", "--output", "."], "is a folder"),
        (["dobutsu", "--output", "-", "--json"], "keep one"),
        (["3L3/7/7/7/7/w6/7/7/7 b"], "the game is over"),
        (["gorogoro"], "has no tables"),
    ],
)
def test_a_bad_request_names_its_cause(book, arguments, words):
    result = book(*arguments)
    assert (result.code, result.out, words in result.err) == (2, "", True)


@pytest.mark.parametrize(("start", "opening"), [("dobutsu", "1. "), (SYMMETRIC, "9... ")])
def test_the_line_of_a_probe_is_numbered_and_can_be_pasted(cli, folder, start, opening):
    asked = ("probe", start, "--line", "--tables", folder)
    text = cli(*asked).out.partition("Perfect play: ")[2]
    assert text.startswith(opening)
    assert read_moves(parse_position(start), text)[0] == cli(*asked, "--json").json["line"]
