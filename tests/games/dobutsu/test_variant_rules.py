"""The rules, index and arrays of variants, against Fairy-Stockfish. None of it needs a table."""

import copy
import gc
import io
import pickle
import weakref
from itertools import product

import numpy as np
import pyffish
import pytest
from hypothesis import given, settings

import retrozoo
from retrozoo import LOSS, Value, dobutsu
from retrozoo.dobutsu import Position, load_variant
from retrozoo.games.dobutsu import arrays
from retrozoo.games.dobutsu.variant import format_steps, parse_steps
from support import random_game
from variant_support import variants

NO_RETREAT = {
    "name": "no-retreat",
    "start": "gle/3/3/3/ELG[] w",
    "rules": "standard,no-drops",
    "steps": {"giraffe": "fsW", "elephant": "fWfF"},
}
_LETTERS = {"chick": "c", "elephant": "e", "giraffe": "g", "lion": "l", "hen": "h"}


def register_with_pyffish(keys, board):
    """The name of the same variant in Fairy-Stockfish, where no lion's arrival ends the game."""
    name, rules = f"v{abs(hash(str(keys)))}", keys["rules"]
    steps = {"chick": "fW", "elephant": "F", "giraffe": "W", "lion": "K", "hen": "WfF"}
    lines = [f"[{name}:fairy]", f"maxFile = {board.files}", f"maxRank = {board.ranks}"]
    lines += [f"{piece} = -" for piece in ("king", "pawn", "silver", "fers")]
    for number, (piece, betza) in enumerate((steps | keys["steps"]).items(), 1):
        lines.append(f"customPiece{number} = {_LETTERS[piece]}:{betza}")
    drops = str("no-drops" not in rules).lower()
    lines += [f"pieceDrops = {drops}", f"capturesToHand = {drops}", "castling = false"]
    lines += ["promotedPieceType = c:h", "mandatoryPiecePromotion = true"]
    far = ("-", "-") if "no-promotion" in rules else (f"*{board.ranks}", "*1")
    lines += [f"promotionRegionWhite = {far[0]}", f"promotionRegionBlack = {far[1]}"]
    lines += ["immobilityIllegal = false", f"startFen = {keys['start']} - - 0 1"]
    pyffish.load_variant_config("\n".join(lines) + "\n")
    return name


@settings(max_examples=15)
@given(variants(max_pieces=6, rule_flags=("no-drops", "no-try", "no-promotion")))
def test_moves_equal_fairy_stockfishs_on_any_board(keys):
    variant = load_variant(keys)
    name = register_with_pyffish(keys, variant)
    for position in random_game(Position.start(variant=variant), seed=1, plies=12):
        if not position.result():
            far = "1" if position.to_move == "second" else str(variant.ranks)
            theirs = [  # it also promotes a chick that steps off the far rank
                move if move[3] == far else move[:4]
                for move in pyffish.legal_moves(name, position.fen(), [])
            ]
            assert sorted(position.legal_moves()) == sorted(theirs), position


def test_steps_are_read_as_fairy_stockfish_reads_them():
    prefixes = ["", *"fbsv", "fb", "ff"]
    texts = [*map("".join, product(prefixes, "WFK")), "fsW", "bsW", "fbsW", "sWbF", "fKbW"]
    pyffish.load_variant_config(
        "".join(f"[betza{n}:chess]\ncustomPiece1 = a:{text}\n" for n, text in enumerate(texts))
    )
    for number, text in enumerate(texts):
        moves = pyffish.legal_moves(f"betza{number}", "k7/8/8/8/3A4/8/8/7K w - - 0 1", [])
        theirs = {(ord(move[2]) - ord("d"), int(move[3]) - 4) for move in moves if "d4" in move}
        assert set(parse_steps(text)) == theirs, text
        assert parse_steps(format_steps(parse_steps(text))) == parse_steps(text)


def test_under_no_drops_a_captured_piece_leaves_the_game_even_a_lion():
    position = Position.start("no-drops").play("b2b3")
    assert position.fen() == "gle/1C1/3/ELG[] b - - 0 1"
    over = position.play("a4a3").play("b3b4+")
    assert (over.fen(), over.result()) == ("1+Ce/g2/3/ELG[] b - - 0 1", Value(LOSS, 0))
    assert Position(over.fen(), "no-drops") == over
    with pytest.raises(retrozoo.InvalidPositionError, match="hands are empty"):
        Position("gle/1C1/3/ELG[C] b", "no-drops")


def test_under_no_try_the_far_rank_is_like_any_other():
    position = Position("3/L2/2l/3[] w", "no-try").play("a3a4").play("c2c1")
    assert position.result() is None
    with pytest.raises(retrozoo.InvalidInputError, match="both safe-try and no-try"):
        Position.start("safe-try", variant=NO_RETREAT | {"rules": "no-try"})


def test_under_no_promotion_a_chick_stays_a_chick():
    assert Position("l2/2C/3/2L[] w", "no-promotion").play("c3c4").pieces()["c4"] == "C"


def test_a_built_in_board_needs_no_name():
    position = Position("gle/1c1/3/3/1C1/ELG[] w")
    assert position == Position.start(variant="3x6") and position.variant.name == "3x6"
    assert Position.start().variant == load_variant("3x4")


def test_positions_of_variants_with_different_steps_are_not_equal():
    own = Position.start(variant=NO_RETREAT)
    assert own.rules == "standard,no-drops" and own != Position(own.fen(), "no-drops")
    assert {"a1a2", "a1b2"} <= set(own.legal_moves())
    with pytest.raises(retrozoo.InvalidPositionError, match="is 1 chick; the game has none"):
        Position("gle/3/1C1/3/ELG[] w", variant=NO_RETREAT)


def test_a_handicap_takes_from_the_variants_own_start():
    keys = {"name": "held", "start": "1l+c/3/1L1[Cg] w"}
    assert Position.start(without=["chick"], variant=keys).fen().startswith("1l+c/3/1L1[g]")
    assert Position.start(without=["chick"] * 2, variant=keys).fen().startswith("1l1/3/1L1[g]")
    with pytest.raises(retrozoo.InvalidInputError, match="no elephant to do without"):
        Position.start(without=["elephant"], variant=keys)


@pytest.mark.parametrize("variant", [None, "3x5", NO_RETREAT])
def test_positions_pickle(variant):
    position = Position.start("no-promotion", variant=variant).play("b1a2")
    assert pickle.loads(pickle.dumps(position)) == position == copy.deepcopy(position)


def test_a_variants_class_lives_only_as_long_as_its_positions():
    def start(name):
        return Position.start(variant={"name": name, "start": "1l1/3/1L1[] w"})

    kept, dropped = start("kept"), weakref.ref(type(start("dropped")))
    for number in range(150):  # more than the cache of recent classes holds
        start(f"other {number}")
    gc.collect()
    assert dropped() is None
    assert start("kept") == kept


@settings(max_examples=20)
@given(variants(max_pieces=6))
def test_positions_survive_arrays_files_and_the_index(keys):
    positions = list(random_game(Position.start(variant=keys), seed=2, plies=30))
    np.save(file := io.BytesIO(), dobutsu.pack(positions))
    packed = np.load(io.BytesIO(file.getvalue()))
    assert dobutsu.unpack(packed) == positions
    assert (arrays.from_states(arrays.states(packed), arrays.game_in(packed)) == packed).all()
    after = [each.play(move) for each in positions for move in each.legal_moves()]
    assert dobutsu.unpack(arrays.successors(packed).after) == after

    indexer = dobutsu.Indexer(variant=keys)
    for position, index in zip(positions, indexer.indices(packed).tolist(), strict=True):
        assert index >= 0 or position.result()
        if index >= 0 and indexer.size < 10**9:  # decoding is slow to set up on big boards
            seen = position if position.to_move == "first" else position.swapped()
            assert indexer.position(index) in (seen, seen.mirrored())
        assert index < 0 or indexer.index(position.mirrored()) == index


def test_the_standard_board_packs_every_rule_set_into_one_word():
    assert dobutsu.pack([Position.start()]).tolist() == [0x0000_ACB0_9001_0342]
    rule_flags = ["no-far-drop", "no-drops", "no-promotion"]
    positions = [
        Position("gle/3/3/ELG[] w" if drops else "1le/3/3/1L1[GgCC] b", ",".join(rules))
        for ban, drops, no_promotion, tries in product(
            *(["", s] for s in rule_flags), ["safe-try", "no-try"]
        )
        for rules in [filter(None, (ban, drops, no_promotion, tries))]
    ]
    packed = dobutsu.pack(positions)
    assert packed.dtype == np.uint64 and dobutsu.unpack(packed) == positions


@pytest.mark.parametrize("variant", ["3x4", "3x6"])
def test_a_corrupt_position_unpacks_the_same_way_alone_and_in_a_long_array(variant):
    start = Position.start(variant=variant).play("b1a2")
    for bit in range(8 * dobutsu.pack([start]).itemsize):
        packed = dobutsu.pack([start] * 40)
        packed[37:38].view(np.uint8)[bit // 8] ^= 1 << bit % 8
        try:
            (alone,) = dobutsu.unpack(packed[37:38])
        except retrozoo.InvalidPositionError:
            with pytest.raises(retrozoo.InvalidPositionError, match="element 37"):
                dobutsu.unpack(packed)
        else:
            assert dobutsu.unpack(packed)[37] == alone == Position(alone.fen(), alone.rules)
            assert (dobutsu.pack(dobutsu.unpack(packed)) == packed).all()


def test_an_array_holds_one_variant_and_only_its_positions():
    tall = Position.start(variant="3x5")
    with pytest.raises(retrozoo.InvalidPositionError, match="an array holds only one"):
        dobutsu.pack([Position.start(), tall])
    packed = dobutsu.pack([tall])
    assert dobutsu.Indexer().indices(packed).tolist() == [-1]
    packed.view(np.uint64)[1] |= 1 << 12  # a chick beyond the board
    with pytest.raises(retrozoo.InvalidPositionError, match="element 0"):
        dobutsu.unpack(packed)
