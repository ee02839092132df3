import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import retrozoo
from retrozoo import dobutsu, jungle
from support import random_game

KINDS = {
    dobutsu: {symbol: kind for kind, symbol in enumerate(["C", "E", "G", "L", "+C"], 1)},
    jungle: {symbol: kind for kind, symbol in enumerate("RCDWPTLE", 1)},
}


def arrays(game, packed):
    return game.boards(packed), game.hands(packed), game.turns(packed)


@pytest.mark.parametrize(("game", "rules"), [(dobutsu, "no-far-drop"), (jungle, "leiden")])
def test_boards_hands_and_turns_match_the_position_and_round_trip(game, rules):
    start = game.Position.start(rules)
    positions = [each for seed in range(4) for each in random_game(start, seed, plies=80)]
    packed = game.pack(positions)
    assert np.array_equal(game.from_boards(*arrays(game, packed), rules=rules), packed)
    assert game.from_boards(*arrays(game, packed[:0])).dtype == packed.dtype
    for position, board, hands, turn in zip(positions, *arrays(game, packed), strict=True):
        assert position.pieces() == {
            f"{'abcdefg'[file]}{rank + 1}": symbol if sign > 0 else symbol.lower()
            for symbol, kind in KINDS[game].items()
            for sign in (1, -1)
            for rank, file in np.argwhere(board == sign * kind)
        }
        assert retrozoo.Side(["first", "second"][turn]) is position.to_move
        for side, hand in zip(retrozoo.Side, hands, strict=True):
            assert sorted(np.repeat(range(hand.size), hand)) == sorted(
                map(KINDS[game].get, position.hand(side))
            )


@pytest.mark.parametrize("game", KINDS, ids=["dobutsu", "jungle"])
@given(seed=st.integers(0, 2**32))
def test_a_corrupted_board_round_trips_exactly_or_is_rejected(game, seed):
    random = np.random.default_rng(seed)
    *_, position = random_game(game.Position.start(), seed, plies=6)
    given = [array.astype(int) for array in arrays(game, game.pack([position]))]
    if (array := given[random.choice(3, p=[0.6, 0.3, 0.1])]).size:
        array.flat[random.integers(array.size)] = random.choice([*range(-9, 10), 256, 257])
    try:
        packed = game.from_boards(*given)
    except retrozoo.InvalidInputError:
        return
    assert all(map(np.array_equal, arrays(game, packed), given))
    assert game.unpack(packed) == [game.Position(game.unpack(packed)[0].fen())]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda b, h, t: (b[0], h, t), r"shape \(4, 3\); it should be \(positions, "),
        (lambda b, h, t: (b.transpose(0, 2, 1), h, t), "boards has the shape"),
        (lambda b, h, t: (b / 2, h, t), "integers, not float"),
        (lambda b, h, t: (b * 2, h, t), r"boards\[0, 0, 1\] is 8; it must be from -5 to 5"),
        (lambda b, h, t: (abs(b), h, t), "position 0: the first player has 2 lions"),
        (lambda b, h, t: (b, h[:, :, :3], t), r"should be \(2, 2, 6\)"),
        (lambda b, h, t: (b, h + (np.arange(6) == 2), t), "position 0: there are 4 elephants"),
        (lambda b, h, t: (b, h + (np.arange(6) == 5), t), "hen cannot be in hand"),
        (lambda b, h, t: (b, h, [0, 2]), r"turns\[1\] is 2"),
        (lambda b, h, t: (b, h, [0]), "turns has the shape"),
    ],
)
def test_bad_boards_are_refused_with_the_cause(change, words):
    given = arrays(dobutsu, dobutsu.pack([dobutsu.Position.start()] * 2))
    with pytest.raises(retrozoo.InvalidInputError, match=words):
        dobutsu.from_boards(*change(*given))


def test_jungle_needs_no_hands_and_names_a_misplaced_animal():
    packed = jungle.pack([jungle.Position.start()] * 2)
    boards = jungle.boards(packed)
    assert np.array_equal(jungle.from_boards(boards, None, 0), packed)
    boards[1, 3, 1], boards[1, 0, 0] = boards[1, 0, 0], 0
    with pytest.raises(retrozoo.InvalidPositionError, match=r"position 1: .* tiger on b4"):
        jungle.from_boards(boards, None, 0)


def test_an_array_that_was_not_packed_has_no_boards():
    with pytest.raises(retrozoo.InvalidPositionError, match="element 0"):
        dobutsu.boards(np.arange(3, dtype=np.uint64))


@pytest.mark.parametrize(
    "start",
    [
        dobutsu.Position.start(),
        dobutsu.Position.start(variant="3x5"),
        jungle.Position.start("leiden"),
    ],
    ids=["dobutsu", "3x5", "jungle"],
)
def test_play_many_plays_each_legal_move_as_a_position_does(start, monkeypatch):
    monkeypatch.setattr("retrozoo.games.arrays._EXPANDED", 100)
    game = getattr(retrozoo, start.game)
    positions = [each for seed in range(3) for each in random_game(start, seed, plies=40)]
    pairs = [(each, move) for each in positions for move in each.legal_moves()]
    packed = game.pack(each for each, _ in pairs)
    after = game.play_many(packed, [game.action_of(*pair) for pair in pairs])
    assert game.unpack(after) == [each.play(move) for each, move in pairs]
    assert game.unpack(packed) == [each for each, _ in pairs]
    assert game.play_many(packed[:0], []).dtype == packed.dtype


def test_play_many_names_the_position_with_a_bad_action():
    start = dobutsu.Position.start()
    *_, over = random_game(start, 0)
    packed, legal = dobutsu.pack([over, start]), dobutsu.action_of(start, "b2b3")
    assert dobutsu.unpack(dobutsu.play_many(packed, [-1, legal])) == [over, start.play("b2b3")]
    for actions, words in [
        ([-1, 0], "position 1: action 0 cannot be played"),
        ([legal, legal], "position 0: .* the game is over"),
        ([-1, -1], "position 1: there is no action -1"),
        ([-1, 132], r"actions\[1\] is 132"),
        ([legal], "one for each position"),
        ([True, True], "not bool"),
    ]:
        with pytest.raises(retrozoo.InvalidInputError, match=words):
            dobutsu.play_many(packed, actions)
    with pytest.raises(retrozoo.InvalidPositionError, match="element 0"):
        dobutsu.play_many(np.array([2**64 - 1], np.uint64), [0])
