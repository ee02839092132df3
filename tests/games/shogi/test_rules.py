"""The rules of Goro goro and Greenwood, one case each."""

import pytest

from retrozoo import LOSS, IllegalMoveError, InvalidPositionError, Value, parse_position


def targets(fen, origin):
    return {move.target for move in parse_position(fen).legal_moves() if move.origin == origin}


def moves(fen):
    return set(parse_position(fen).legal_moves())


def drops(fen):
    return {move.target for move in parse_position(fen).legal_moves() if move.drop}


DOG_STEPS = "d6 e6 f6 d5 f5 e4"
STRAIGHT, DIAGONAL = "e6 e4 d5 f5", "d6 f6 d4 f4"
LINES = "e1 e2 e3 e4 e6 e7 e8 e9 a5 b5 c5 d5 f5 g5 h5 i5"
DIAGONALS = "a1 b2 c3 d4 f6 g7 h8 i9 a9 b8 c7 d6 f4 g3 h2 i1"


@pytest.mark.parametrize(
    ("piece", "squares"),
    [
        ("P", "e6"),
        ("L", "e6 e7 e8 e9"),
        ("N", "d7 f7"),
        ("S", f"e6 {DIAGONAL}"),
        ("G", DOG_STEPS),
        ("B", DIAGONALS),
        ("R", LINES),
        *[(promoted, DOG_STEPS) for promoted in ("+P", "+L", "+N", "+S")],
        ("+B", f"{DIAGONALS} {STRAIGHT}"),
        ("+R", f"{LINES} {DIAGONAL}"),
    ],
)
def test_each_animal_moves_as_its_shogi_piece(piece, squares):
    position = parse_position(f"1k7/9/9/9/4{piece}4/9/9/9/1K7[] w")
    assert targets(position.fen(), "e5") == set(squares.split())
    turned = {f"{chr(ord('a') + ord('i') - ord(s[0]))}{10 - int(s[1])}" for s in squares.split()}
    assert targets(position.swapped().fen(), "e5") == turned


def test_slider_stops_on_an_enemy_and_before_a_friend():
    assert targets("k8/9/9/4p4/9/3GR1p2/4G4/9/K8[] w", "e4") == {"e5", "e6", "f4", "g4"}


def test_rabbit_jumps_over_pieces():
    assert targets("k8/9/9/9/3ppp3/3GNG3/9/9/K8[] w", "e4") == {"d6", "f6"}


@pytest.mark.parametrize(
    ("fen", "step"),
    [
        ("k4/5/3S1/5/5/K4[] w", "d4d5"),
        ("k4/3S1/5/5/5/K4[] w", "d5d6"),
        ("k4/3S1/5/5/5/K4[] w", "d5e4"),
        ("k4/5/3P1/5/5/K4[] w", "d4d5"),
        ("k8/9/9/4P4/9/9/9/9/K8[] w", "e6e7"),
    ],
)
def test_promotion_is_a_choice_into_within_and_out_of_the_zone(fen, step):
    assert {step, f"{step}+"} <= moves(fen)


@pytest.mark.parametrize(
    "fen",
    [
        "k4/5/5/2SP1/5/K4[] w",
        "k8/9/9/9/4P4/9/9/9/K8[] w",
        "k4/3G1/5/5/5/K4[] w",
        "k4/3K1/5/5/5/5[] w",
        "k4/3+S1/5/5/5/K4[] w",
    ],
)
def test_nothing_promotes_outside_the_zone_nor_does_a_dog_lion_or_promoted_piece(fen):
    assert not any(move.promotes for move in moves(fen))


@pytest.mark.parametrize(
    ("fen", "step"),
    [
        ("k4/3P1/5/5/5/K4[] w", "d5d6"),
        ("k8/9/9/9/4L4/9/9/9/K8[] w", "e5e9"),
        ("k8/9/9/4N4/9/9/9/9/K8[] w", "e6f8"),
    ],
)
def test_piece_that_could_never_move_again_must_promote(fen, step):
    assert f"{step}+" in moves(fen)
    assert step not in moves(fen)


def test_captured_piece_goes_to_the_hand_unpromoted():
    after = parse_position("k4/5/5/2+s2/2G2/K4[] w").play("c2c3")
    assert (after.hand("first"), after.hand("second")) == ("S", "")


@pytest.mark.parametrize(("piece", "ranks"), [("P", 8), ("L", 8), ("N", 7), ("S", 9), ("R", 9)])
def test_no_piece_is_dropped_where_it_could_never_move(piece, ranks):
    found = drops(f"9/9/9/9/k8/9/9/9/K8[{piece}] w")
    assert {int(square[1]) for square in found} == set(range(1, ranks + 1))


def test_only_an_unpromoted_chick_of_ones_own_bars_a_file():
    assert {square[0] for square in drops("k4/5/5/1P+Pp1/5/K4[P] w")} == set("acde")


@pytest.mark.parametrize(
    ("fen", "drop"),
    [("k4/2G2/1G3/5/5/4K[P] w", "P@a5"), ("k8/2G6/1G7/9/9/9/9/9/8K[P] w", "P@a8")],
)
def test_chick_drop_may_not_mate(fen, drop):
    assert drop not in moves(fen)
    with pytest.raises(IllegalMoveError, match="may not be dropped to give mate"):
        parse_position(fen).play(drop)


@pytest.mark.parametrize(
    ("drop", "reason"), [("P@b2", "two chicks on one file"), ("P@c6", "could never move")]
)
def test_a_forbidden_drop_is_refused_with_its_rule(drop, reason):
    with pytest.raises(IllegalMoveError, match=reason):
        parse_position("k4/5/5/1P3/5/K4[P] w").play(drop)


def test_chick_drop_may_check():
    assert "P@a5" in moves("k4/5/1G3/5/5/4K[P] w")


def test_chick_may_mate_by_a_step():
    assert parse_position("k4/2G2/PG3/5/5/4K[] w").play("a4a5").result() == Value(LOSS, 0)


def test_other_drops_may_mate():
    assert parse_position("k4/2G2/1G3/5/5/4K[S] w").play("S@a5").result() == Value(LOSS, 0)


def test_chick_drop_is_no_mate_if_a_defender_can_take_it_unless_that_one_is_pinned():
    assert "P@a8" in moves("ks7/9/1G7/9/9/9/9/9/8K[P] w")
    assert "P@a8" not in moves("ks5R1/9/1G7/9/9/9/9/9/8K[P] w")


def test_lion_may_not_step_into_check():
    assert targets("k4/5/5/2g2/5/2K2[] w", "c1") == {"b1", "d1"}


def test_lion_cannot_flee_along_the_line_of_a_check():
    assert targets("k3r4/9/9/9/9/9/9/4K4/9[] w", "e2") == {"d1", "d2", "d3", "f1", "f2", "f3"}


def test_pinned_piece_stays_on_the_line():
    assert targets("k3r4/9/9/9/9/9/4G4/9/4K4[] w", "e3") == {"e2", "e4"}


def test_check_is_answered_by_capturing_blocking_or_fleeing():
    others = {move for move in moves("k8/9/9/9/9/4r3R/9/9/4K4[G] w") if move.origin != "e1"}
    assert others == {"i4e4", "G@e2", "G@e3"}


def test_only_the_lion_answers_a_double_check():
    assert {move.origin for move in moves("k8/9/9/9/9/4r3R/3n5/9/4K4[G] w")} == {"e1"}


def test_lion_on_the_far_rank_has_not_won():
    assert parse_position("5/4K/5/5/k4/5[] w").play("e5e6").result() is None


def test_having_no_move_loses_even_out_of_check():
    assert parse_position("k4/2G2/1G3/5/5/4K[] b").result() == Value(LOSS, 0)


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("5/5/5/5/5/K4[] w", "no lions"),
        ("k4/5/5/5/5/K3K[] w", "2 lions"),
        ("k4/5/5/5/5/K4[K] w", "lion is in hand"),
        ("k4/5/5/5/5/K4[GGGGG] w", "5 dogs"),
        ("k4/5/5/5/5/K4[R] w", '"R"'),
        ("k3P/5/5/5/5/K4[] w", "e6 could never move"),
        ("k4/5/4P/4P/5/K4[] w", "shares its file"),
        ("k4/G4/5/5/5/K4[] w", "lion is in check"),
    ],
)
def test_impossible_position_is_refused_with_its_cause(fen, cause):
    with pytest.raises(InvalidPositionError, match=cause):
        parse_position(fen)
