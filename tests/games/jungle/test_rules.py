import pytest

import retrozoo
from retrozoo import LOSS, Value, jungle
from retrozoo.core.position import from_setup
from retrozoo.core.types import Setup, Side
from retrozoo.games.jungle.position import GAME


def position(animals, rules="standard"):
    """From words such as "La3 rb4", with the first player to move."""
    pieces = {GAME.board.square(word[1:]): word[0] for word in animals.split()}
    return from_setup(jungle.Position, Setup(pieces, (), Side.FIRST), rules)


RULES = {
    "a higher rank captures": ("Wa1 da2", "a1a2", "standard", True),
    "an equal rank captures": ("Wa1 wa2", "a1a2", "standard", True),
    "a lower rank does not capture": ("Da1 wa2", "a1a2", "standard", False),
    "nobody captures a friend": ("Wa1 Ca2 rg9", "a1a2", "standard", False),
    "nobody enters their own den": ("Wc1 rg9", "c1d1", "standard", False),
    "anybody enters the enemy den": ("Cc9 rg1", "c9d9", "standard", True),
    "the rat swims": ("Rb3 eg9", "b3b4", "standard", True),
    "the dog does not swim": ("Db3 eg9", "b3b4", "standard", False),
    "the lion leaps lengthwise": ("Lb3 eg9", "b3b7", "standard", True),
    "the tiger leaps sideways and captures": ("Ta5 wd5", "a5d5", "standard", True),
    "a leap does not capture a higher rank": ("Ta5 ld5", "a5d5", "standard", False),
    "the leopard does not leap": ("Pa5 eg9", "a5d5", "standard", False),
    "a swimming enemy rat blocks the leap": ("Lb3 rb6", "b3b7", "standard", False),
    "a swimming friendly rat blocks the leap": ("La5 Rc5 eg9", "a5d5", "standard", False),
    "a rat beside the way does not block": ("Lb3 rc5", "b3b7", "standard", True),
    "the rat captures the elephant on land": ("Ra1 ea2", "a1a2", "standard", True),
    "the rat does not capture it from the water": ("Rb4 ea4", "b4a4", "leiden", False),
    "the elephant does not capture the rat": ("Ea1 ra2", "a1a2", "standard", False),
    "in leiden it does": ("Ea1 ra2", "a1a2", "leiden", True),
    "it captures a trapped rat": ("Eb1 rc1", "b1c1", "standard", True),
    "unless it never does": ("Eb1 rc1", "b1c1", "elephant-never-takes-rat", False),
    "swimming rats fight": ("Rb4 rb5", "b4b5", "standard", True),
    "rats do not fight into the water": ("Ra4 rb4", "a4b4", "standard", False),
    "rats do not fight out of the water": ("Rb4 ra4", "b4a4", "standard", False),
    "in leiden they fight into it": ("Ra4 rb4", "a4b4", "leiden", True),
    "in leiden they fight out of it": ("Rb4 ra4", "b4a4", "leiden", True),
    "anybody captures a trapped enemy": ("Cb1 ec1", "b1c1", "standard", True),
    "an animal on its own trap keeps its rank": ("Cb9 ec9", "b9c9", "standard", False),
    "a trapped animal attacks with its rank": ("Ec9 lb9", "c9b9", "standard", True),
    "unless trapped animals cannot capture": ("Ec9 lb9", "c9b9", "trapped-cannot-capture", False),
    "a lengthwise tiger does not leap sideways": (
        "Ta5 eg9",
        "a5d5",
        "tiger-lengthwise-only",
        False,
    ),
    "a lengthwise tiger leaps lengthwise": ("Tb3 eg9", "b3b7", "tiger-lengthwise-only", True),
    "the lion still leaps sideways": ("La5 eg9", "a5d5", "tiger-lengthwise-only", True),
}


@pytest.mark.parametrize(("animals", "move", "rules", "legal"), RULES.values(), ids=RULES)
def test_rule(animals, move, rules, legal):
    here = position(animals, rules)
    assert (move in here.legal_moves()) == legal
    turned = "".join(GAME.board.name(62 - GAME.board.square(move[i : i + 2])) for i in (0, 2))
    assert (turned in here.swapped().legal_moves()) == legal


def test_the_den_the_last_capture_and_a_blockade_each_win():
    assert position("Cc9 rg1").play("c9d9").result() == Value(LOSS, 0)
    assert position("Wa1 da2").play("a1a2").result() == Value(LOSS, 0)
    assert position("Ca1 da2 wb1").result() == Value(LOSS, 0)


@pytest.mark.parametrize(
    ("fen", "rules", "nodes"),
    [
        ("jungle", "standard", [24, 576, 12240, 260099, 5111620, 100453636]),
        ("jungle", "leiden", [24, 576, 12240, 260100, 5111725, 100459989]),
        ("7/2L1d2/1t2E2/Rr1e3/7/7/1T2l2/2Cw3/7 w", "standard", [16, 270, 3920, 65931, 949291]),
        ("7/2L1d2/1t2E2/Rr1e3/7/7/1T2l2/2Cw3/7 w", "leiden", [17, 299, 4549, 78328, 1161246]),
        ("2C4/3L3/1dEr3/T6/1R4l/7/3t3/2Pe3/7 w", "standard", [20, 261, 4457, 59829, 986157]),
        ("2C4/3L3/1dEr3/T6/1R4l/7/3t3/2Pe3/7 w", "leiden", [21, 273, 4823, 64181, 1086754]),
    ],
)
def test_perft(cli, fen, rules, nodes):
    assert cli("perft", fen, len(nodes), "--rules", rules, "--json").json["nodes"] == nodes


def test_a_rule_set_has_one_name_however_it_is_spelt():
    spelt = "standard,rats-fight-across-bank,elephant-takes-rat"
    assert jungle.Position.start(spelt) == jungle.Position.start("leiden")
    assert jungle.Position.start(spelt).rules == "leiden"
    with pytest.raises(retrozoo.InvalidInputError, match="choose one"):
        jungle.Position.start("leiden,elephant-never-takes-rat")


@pytest.mark.parametrize(
    ("arguments", "code", "reason"),
    [
        (["probe", "7/7/7/7/1D5/7/7/7/r6 w"], 2, "dog on b5 is in the river"),
        (["probe", "L5L/7/7/7/7/7/7/7/r6 w"], 2, "one animal of each kind"),
        (["probe", "7/7/7/7/7/7/7/7/r2L3 w"], 2, "in its own den"),
        (["probe", "jungle"], 3, "16 pieces"),
        (["probe", "l6/t6/7/7/7/7/7/R6/E6 w"], 3, "run: retrozoo solve jungle ERvLT"),
        (["solve", "jungle", "ERvX"], 2, '"X", which is no animal'),
        (["solve", "jungle", "LLvR"], 2, "more than one lion"),
        (["solve", "jungle", "ERv"], 2, "both sides"),
        (["solve", "jungle", "--pieces", "1"], 2, "2 to 16"),
        (["solve", "jungle", "--rules", "liden"], 2, "did you mean leiden"),
        (["stats", "jungle"], 2, "give materials"),
        (
            ["stats", "jungle", "--pieces", "3", "--at-home"],
            3,
            "run: retrozoo solve jungle --pieces 3",
        ),
    ],
)
def test_a_refusal_gives_its_reason(cli, arguments, code, reason):
    result = cli(*arguments)
    assert (result.code, result.out) == (code, "")
    assert reason in result.err


def test_a_finished_game_needs_no_table(cli):
    assert "the first player has won" in cli("probe", "l2E2t/1d3c1/r6/7/7/7/7/7/T5L b").out
