"""Moves in arrays, against single probes."""

import numpy as np
import pytest

import retrozoo
from retrozoo import DRAW, LOSS, WIN, dobutsu, jungle
from support import random_game

SOURCES = {
    "dobutsu": (dobutsu, [dobutsu.Indexer()]),
    "safe-try": (dobutsu, [dobutsu.Indexer(rules="safe-try")]),
    "jungle": (jungle, [jungle.Indexer(name) for name in ("ERvLT", "RvDCR", "LvT")]),
}


@pytest.fixture(scope="module", params=SOURCES)
def sample(request):
    """A game, and positions of it with either side to move, finished games among them."""
    game, indexers = SOURCES[request.param]
    positions = []
    for indexer in indexers:
        indices = np.random.default_rng(0).integers(indexer.size, size=90 // len(indexers))
        for seed, start in enumerate(
            game.unpack(indexer.positions(indices[indexer.valid(indices)]))
        ):
            played = list(random_game(start, seed, plies=40))
            positions += [*played[:2], played[-1], played[-1].swapped()]
    return game, positions


def test_move_values_are_those_of_rank_moves(tables, sample):
    game, positions = sample
    values = tables.move_values_many(game.pack(positions))
    assert {array.shape for array in values} == {(len(positions), game.ACTIONS)}
    assert not values.legal.any(axis=1).all()
    for position, *row in zip(positions, *values, strict=True):
        expected, ranked = [(False, False, -2, -1)] * game.ACTIONS, tables.rank_moves(position)
        for move, value in ranked:
            plies = -1 if value.plies is None else value.plies
            expected[game.action_of(position, move)] = (
                True,
                value == ranked[0][1],
                value.outcome.sign,
                plies,
            )
        assert list(zip(*row, strict=True)) == expected


def test_a_row_does_not_depend_on_its_offset_in_a_long_array(tables, sample):
    game, positions = sample
    packed, rows = game.pack(positions), np.arange(70_000) % len(positions)
    short, long = tables.move_values_many(packed), tables.move_values_many(packed[rows][::-1])
    assert all(np.array_equal(a[rows][::-1], b) for a, b in zip(short, long, strict=True))
    assert tables.move_values_many(packed[:0]).best.shape == (0, game.ACTIONS)


def test_an_action_names_one_move_and_looks_alike_to_both_players(sample):
    game, positions = sample
    for position in positions:
        moves = {game.action_of(position, move): move for move in position.legal_moves()}
        assert sorted(moves.values()) == sorted(position.legal_moves())
        for action, move in moves.items():
            assert game.move_of(position, action) == move
        if moves:
            turned = position.swapped()
            assert turned.play(game.move_of(turned, action)) == position.play(move).swapped()


def test_the_first_moves_have_the_numbers_of_pgx_and_of_the_manual():
    start = dobutsu.Position.start()
    found = {move: dobutsu.action_of(start, move) for move in start.legal_moves()}
    assert found == {"b1c2": 7, "c1c2": 39, "b2b3": 42, "b1a2": 67}  # from pgx 2.6.0
    assert dobutsu.action_of(dobutsu.Position("l2/3/3/2L[G] w"), "G@c4") == 120
    lion = jungle.Position("l6/7/7/7/3L3/7/7/7/7 w")
    assert [jungle.move_of(lion, 24 + way) for way in range(4)] == ["d5d6", "d5d4", "d5g5", "d5a5"]


@pytest.mark.parametrize(
    ("action", "error", "words"),
    [
        (0, retrozoo.IllegalMoveError, "legal ones are"),
        (132, retrozoo.InvalidMoveError, "0 to 131"),
        (-1, retrozoo.InvalidMoveError, "0 to 131"),
        (7.0, retrozoo.InvalidMoveError, "integer"),
    ],
)
def test_a_bad_action_is_refused(action, error, words):
    with pytest.raises(error, match=words):
        dobutsu.move_of(dobutsu.Position.start(), action)


def test_an_invalid_position_is_rejected_before_its_moves_are_listed(tables):
    with pytest.raises(retrozoo.InvalidPositionError, match="element 0"):
        tables.move_values_many(np.array([2**64 - 1], np.uint64))
    with pytest.raises(retrozoo.InvalidInputError, match="pack"):
        tables.move_values_many([dobutsu.Position.start()])
    with pytest.raises(retrozoo.MissingTableError, match="ELTvLT"):
        tables.move_values_many(jungle.pack([jungle.Position("l5t/7/7/7/7/7/E6/7/T5L w")]))


def test_a_policys_score_is_what_single_probes_count(tables, sample):
    game, positions = sample
    packed = game.pack(positions)
    weights = np.random.default_rng(1).random((len(packed), game.ACTIONS))
    actions = np.argmax(weights * tables.move_values_many(packed).legal, axis=1)
    chosen, drawn = {}, {}  # for each value, a (keeps, best) for each position
    for position, action, row in zip(positions, actions, weights, strict=True):
        value = tables.probe(position)
        marks = {
            game.action_of(position, move): (after.outcome is value.outcome, after == value)
            for move, after in tables.rank_moves(position)
        }
        if marks:
            chosen.setdefault(value, []).append(marks[action])
            drawn.setdefault(value, []).append(np.average([*marks.values()], 0, row[[*marks]]))

    def agree(score, marks):
        expected = (len(marks), *np.mean(marks, axis=0))
        return (score.positions, score.keeps_outcome, score.best) == pytest.approx(expected)

    for policy, marks in ((actions, chosen), (weights, drawn)):
        score = tables.score_policy(packed, policy)
        assert agree(score, [mark for each in marks.values() for mark in each])
        assert score.positions + score.finished == len(packed)
        assert agree(
            score.by_outcome[WIN], [m for v in marks if v.outcome is WIN for m in marks[v]]
        )
        assert list(score.by_plies) == sorted(v.plies for v in marks if v.outcome is not DRAW)
        assert all(agree(score.by_plies[v.plies], marks[v]) for v in marks if v.plies)


def test_an_illegal_action_keeps_nothing_and_is_counted(tables):
    packed = dobutsu.pack([dobutsu.Position.start()] * 4)
    actions = [7, 42, 0, 67]  # a best move, the quicker loss, no move, a best move
    for policy in (actions, np.eye(132, dtype=bool)[actions], np.eye(132)[actions] * 1e308):
        score = tables.score_policy(packed, policy)
        assert (score.keeps_outcome, score.best, score.illegal) == (0.75, 0.5, 0.25)
    assert score.by_outcome[LOSS] == score.by_plies[78]
    assert score.by_outcome[WIN].positions == 0
    assert str(score).splitlines()[1].split() == ["loss", "4", "75.0%", "50.0%", "25.0%"]


@pytest.mark.parametrize(
    ("actions", "words"),
    [
        ([7], r"shape \(1,\); it should be \(2,\), or \(2, 132\)"),
        (np.ones((2, 131)), "shape"),
        ([7.0, 7.0], "integers"),
        ([True, False], "integers"),
        (["b2b3", "b2b3"], "numbers"),
        ([[1], [1, 2]], "no array"),
        ([7, 132], r"actions\[1\] is 132"),
        ([7, -1], "no action for position 1"),
        (np.zeros((2, 132)), "no action for position 0"),
        (np.full((2, 132), -0.5), "softmax"),
        (np.full((2, 132), np.nan), "finite"),
    ],
)
def test_a_bad_policy_is_refused(tables, actions, words):
    with pytest.raises(retrozoo.InvalidInputError, match=words):
        tables.score_policy(dobutsu.pack([dobutsu.Position.start()] * 2), actions)


def test_a_variant_has_moves_and_boards_in_arrays_too(tmp_path):
    (path := tmp_path / "wide.toml").write_text('name = "wide"\nstart = "1l1c/4/4/G1L1[] w"')
    retrozoo.solve("dobutsu", variant=path, folder=tmp_path)
    with retrozoo.open_tablebase(tmp_path) as tables:
        options = {"variant": path, "non_terminal": True}
        (rows,) = retrozoo.scan(tables, "dobutsu", **options, sample=60, with_moves=True)
        blocks = retrozoo.scan(tables, "dobutsu", **options, reachable=True)
        counts = tables.stats("dobutsu", variant=path)["non_terminal"]
        assert sum(map(len, blocks)) == counts["positions"]
        assert rows.moves.legal.shape == (60, 11 * 16)
        for position, legal, plies in zip(
            rows.positions(), rows.moves.legal, rows.moves.plies, strict=True
        ):
            found = {
                dobutsu.move_of(position, action): plies[action] for action in np.flatnonzero(legal)
            }
            assert found == {move: value.plies or -1 for move, value in tables.rank_moves(position)}
    arrays = rows.boards(), rows.hands(), rows.turns()
    assert np.array_equal(dobutsu.from_boards(*arrays, variant=path), rows.packed)
