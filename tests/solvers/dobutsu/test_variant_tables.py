"""Tables of variants, against the reference solver and figures from a textbook solver in C."""

import json

import h5py
import numpy as np
import pytest
from hypothesis import given, settings

import retrozoo
from retrozoo import DRAW, LOSS, WIN, Value, dobutsu
from retrozoo.core.position import successors
from retrozoo.dobutsu import Position
from retrozoo.storage.format import TableKey
from retrozoo.tablebase.registry import table_family
from support import Explored, forge
from variant_support import variants

SMALL = {"name": "small", "start": "gle/3/ELG[] w"}
WIDE = {"name": "wide", "start": "1le1/4/4/1EL1[] w"}
NO_TRY = {"name": "no try", "start": "gl1/1c1/1C1/1LG[] w", "rules": "no-try"}
TALL = {"name": "tall", "start": "1le/1c1/3/1C1/EL1[] w"}
NO_DROPS = {"name": "no drops", "start": "gle/1c1/1C1/ELG[] w", "rules": "no-drops"}
NO_RETREAT = {
    "name": "no-retreat",
    "start": "gle/3/3/3/ELG[] w",
    "rules": "standard,no-drops",
    "steps": {"giraffe": "fsW", "elephant": "fWfF"},
}
TOTALS = ("reachable", "wins", "losses", "draws", "longest")


@pytest.mark.parametrize(
    ("keys", "totals", "start"),
    [
        (SMALL, (84_129, 67_831, 15_851, 447, 33), Value(WIN, 9)),
        (WIDE, (29_022, 20_198, 7_827, 997, 20), Value(WIN, 5)),
        (NO_TRY, (5_325_148, 4_083_873, 927_334, 313_941, 96), Value(DRAW)),
        (NO_RETREAT, (1_201_852, 839_505, 270_740, 91_607, 47), Value(DRAW)),
        *(
            pytest.param(*row, marks=pytest.mark.slow)
            for row in (
                (NO_DROPS, (962_894, 740_752, 182_653, 39_489, 38), Value(DRAW)),
                (TALL, (20_526_563, 14_960_337, 4_782_984, 783_242, 66), Value(LOSS, 36)),
            )
        ),
    ],
    ids=lambda given: given["name"] if isinstance(given, dict) else "",
)
def test_totals_equal_those_of_a_textbook_solver_in_c(tmp_path, keys, totals, start):
    retrozoo.solve("dobutsu", variant=keys, folder=tmp_path)
    with retrozoo.open_tablebase(tmp_path) as tables:
        found = tables.stats("dobutsu", variant=keys)
        assert tuple(found[name] for name in TOTALS) == totals
        assert tables.probe(Position.start(variant=keys)) == start


def as_tanaka_counts(position):
    position = position if position.to_move == "first" else position.swapped()
    return frozenset((position, position.mirrored()))


def reached_from(start):
    """The positions that play gets to while no lion can be captured."""
    reached, waiting = {start}, [start]
    while waiting:
        moves = successors(position := waiting.pop())
        if not any(position.pieces().get(move.target) in ("L", "l") for move, _ in moves):
            waiting += {after for _, after in moves} - reached
            reached.update(after for _, after in moves)
    return reached


def assert_equal_to_the_reference_solver(folder, keys):
    retrozoo.solve("dobutsu", variant=keys, folder=folder, progress=False)
    start = Position.start(variant=keys)
    expected = {
        each.position: value for each, value in retrozoo.solve_game(Explored(start)).items()
    }
    reached = set(map(as_tanaka_counts, reached_from(start)))
    with retrozoo.open_tablebase(folder) as tables:
        found = tables.probe_many(packed := dobutsu.pack(expected))
        assert found.outcomes.tolist() == [value.outcome.sign for value in expected.values()]
        assert found.plies.tolist() == [
            -1 if v.plies is None else v.plies for v in expected.values()
        ]
        assert tables.stats("dobutsu", variant=keys)["reachable"] == len(reached)
        for position, flag in list(zip(expected, tables.reachable_many(packed), strict=True))[::20]:
            assert tables.probe(position) == expected[position]
            assert flag == (as_tanaka_counts(position) in reached)
        (proof,) = retrozoo.verify(tables, "dobutsu", variant=keys, progress=False)
        assert not proof.first_failures


@settings(max_examples=6)
@given(variants(max_pieces=1, max_squares=12))
def test_every_value_of_a_drawn_variant_is_the_reference_solvers(tmp_path_factory, keys):
    assert_equal_to_the_reference_solver(tmp_path_factory.mktemp("drawn"), keys)


@pytest.mark.slow
@settings(max_examples=10)
@given(variants(max_pieces=2, max_squares=16) | variants(max_pieces=3, max_squares=9))
def test_every_value_of_a_larger_drawn_variant_is_the_reference_solvers(tmp_path_factory, keys):
    assert_equal_to_the_reference_solver(tmp_path_factory.mktemp("drawn"), keys)


@settings(max_examples=8)
@given(variants(max_pieces=2) | variants(max_pieces=4, max_squares=9))
def test_a_drawn_variant_of_more_pieces_is_proved(tmp_path_factory, keys):
    folder = tmp_path_factory.mktemp("drawn")
    retrozoo.solve("dobutsu", variant=keys, folder=folder, progress=False)
    with retrozoo.open_tablebase(folder) as tables:
        (proof,) = retrozoo.verify(tables, "dobutsu", variant=keys, progress=False)
    assert not proof.first_failures


def test_the_space_of_the_usual_game_is_jh85s_but_for_the_players_with_no_move(cli, folder):
    space = cli("stats", "dobutsu", "--space", "--json", "--tables", folder).json["space"]
    stuck = 4  # two positions and their mirror images, which jh85 scores as draws
    assert (space["positions"], space["wins"], space["longest"]) == (1175944473, 960361246, 173)
    assert (space["losses"], space["draws"]) == (209_460_776 + stuck, 6_122_451 - stuck)


@pytest.mark.parametrize("rules", ["standard", "no-drops,no-try"])
@pytest.mark.parametrize("start", ["l1c/3/CL1[] w", "1le1/4/1EL1[] w"])
def test_the_space_is_every_position_and_its_mirror_image(tmp_path, start, rules):
    keys = {"name": "space", "start": start, "rules": rules}
    retrozoo.solve("dobutsu", variant=keys, folder=tmp_path)
    with retrozoo.open_tablebase(tmp_path) as tables:
        listed = [
            p for rows in retrozoo.scan(tables, "dobutsu", variant=keys) for p in rows.positions()
        ]
        outcomes = tables.probe_many(dobutsu.pack({*listed, *map(Position.mirrored, listed)}))[0]
        space = retrozoo.count_space(tables, variant=keys)
    assert [space["losses"], space["draws"], space["wins"]] == np.bincount(outcomes + 1).tolist()


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    (built,) = retrozoo.solve("dobutsu", variant=SMALL, folder=folder)
    return built.path


def test_a_table_carries_its_whole_definition(small, cli):
    with h5py.File(small) as file:
        attributes = {n: v.decode() if isinstance(v, bytes) else v for n, v in file.attrs.items()}
    assert dobutsu.load_variant(json.loads(attributes["variant"])) == dobutsu.load_variant(SMALL)
    key = TableKey(*(attributes[name] for name in TableKey._fields))
    assert table_family("dobutsu").table(key).start == Position.start(variant=SMALL)
    assert cli("verify", "--tables", small.parent).out.startswith("Proved 1 table")


@pytest.mark.parametrize(
    "change", [{"steps": {"lion": "W"}}, {"start": "elg/3/ELG[] w"}, {"rules": "no-try"}]
)
def test_a_table_never_answers_for_a_changed_definition(small, tmp_path, change):
    changed = Position.start(variant=SMALL | change)
    with retrozoo.open_tablebase(small.parent) as tables, pytest.raises(retrozoo.MissingTableError):
        tables.probe(changed)
    (tmp_path / table_family("dobutsu").locate(changed).table.path).write_bytes(small.read_bytes())
    with retrozoo.open_tablebase(tmp_path) as tables, pytest.raises(retrozoo.CorruptTableError):
        tables.probe(changed)


def test_a_wrong_value_of_a_variant_is_found(small, tmp_path):
    (copy := tmp_path / small.name).write_bytes(small.read_bytes())
    start = Position.start(variant=SMALL)
    forge(copy, "values", dobutsu.Indexer(variant=SMALL).index(start), lambda code: code + 2)
    with retrozoo.open_tablebase(tmp_path) as tables:
        (proof,) = retrozoo.verify(tables, "dobutsu", variant=SMALL)
    assert (start.fen(), "win in 11 plies", "win in 9 plies") in proof.first_failures


def test_under_no_drops_one_table_holds_every_smaller_material(tmp_path):
    keys = SMALL | {"rules": "no-drops"}
    (built,) = retrozoo.solve("dobutsu", variant=keys, without=["giraffe"], folder=tmp_path)
    assert "without" not in built.name
    lesser = Position.start(variant=keys, without=["giraffe", "elephant", "elephant"])
    with retrozoo.open_tablebase(tmp_path) as tables:
        assert tables.probe(lesser) == retrozoo.solve_game(lesser)[lesser]
        for rows in retrozoo.scan(tables, "dobutsu", "GvE", variant=keys):
            assert {"".join(sorted(p.pieces().values())) for p in rows.positions()} == {"GLel"}
        with pytest.raises(retrozoo.InvalidInputError, match="leave out --without"):
            tables.stats("dobutsu", variant=keys, without=["giraffe"])
