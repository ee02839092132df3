"""Random games as pychess and lishogi write them, and our PGN as Fairy-Stockfish reads it."""

import random
import re
from collections import Counter
from typing import NamedTuple

import pyffish
import pytest

from retrozoo import annotated_pgn, parse_position, parse_records, review_record
from retrozoo.formats.pgn_writer import format_pgn

NOTATIONS = (
    pyffish.NOTATION_SAN,
    pyffish.NOTATION_LAN,
    pyffish.NOTATION_SHOGI_HOSKING,
    pyffish.NOTATION_SHOGI_HODGES,
    pyffish.NOTATION_SHOGI_HODGES_NUMBER,
)
NAMES = {"L": "ライオン", "G": "きりん", "E": "ぞう", "C": "ひよこ", "+C": "にわとり"}


class Played(NamedTuple):
    variant: str
    moves: list
    result: str

    def written(self, notation):
        start = pyffish.start_fen(self.variant)
        return pyffish.get_san_moves(self.variant, start, self.moves, False, notation)


def play(variant, seed, most=10_000):
    """Random legal moves to pyffish's end. In some games, the players like to take moves back.

    Each call of pyffish is slow, so the moves come from our lists, which other tests hold against
    its own. It judges the end, and refuses to write a move that is illegal or comes after that.
    """
    choose, start, moves = random.Random(seed), pyffish.start_fen(variant), []
    position = parse_position(start, rules="safe-try" if variant == "dobutsu" else "standard")
    seen = Counter([position])
    while (legal := position.legal_moves()) and seen[position] < 4:
        if len(moves) == most:
            return Played(variant, moves, "*")
        back = moves[-2][2:4] + moves[-2][:2] if len(moves) > 1 and seed % 8 == 7 else None
        moves.append(back if back in legal and choose.random() < 0.9 else str(choose.choice(legal)))
        seen[position := position.play(moves[-1])] += 1
    if legal:
        repeated, value = pyffish.is_optional_game_end(variant, start, moves)
        assert repeated
    else:
        assert not pyffish.legal_moves(variant, start, moves)
        value = pyffish.game_result(variant, start, moves)
    first_won = (value > 0) == (len(moves) % 2 == 0)
    return Played(variant, moves, "1/2-1/2" if value == 0 else "1-0" if first_won else "0-1")


def as_pychess(game, notation):
    moves = game.written(notation)
    text = " ".join(f"{n // 2 + 1}. " * (n % 2 == 0) + move for n, move in enumerate(moves))
    return (
        f'[Event "PyChess casual game"]\n[Round "-"]\n[Result "{game.result}"]\n'
        f'[Variant "{game.variant.title()}"]\n[FEN "{pyffish.start_fen(game.variant)}"]\n'
        f'[SetUp "1"]\n\n{text} {game.result}\n'
    )


def as_shogiops(game):
    """Its KIF has no result, and calls Dōbutsu an even game, as it does shogi."""
    lines, last = ["手合割：平手", "手数----指手---------消費時間--"], None
    written = game.written(pyffish.NOTATION_SHOGI_HODGES_NUMBER)
    for number, (move, hodges) in enumerate(zip(game.moves, written, strict=True), 1):
        name, target = NAMES[re.match(r"\+?.", hodges)[0]], move[2:4]
        square = "３２１"["abc".index(target[0])] + "四三二一"[int(target[1]) - 1]
        if "@" in move:
            text = f"{square}{name}打"
        else:
            origin = f"{3 - 'abc'.index(move[0])}{5 - int(move[1])}"
            text = f"{'同　' if target == last else square}{name}{'成' * ('+' in move)}({origin})"
        lines.append(f"{number:4}   {text}")
        last = target
    return "\n".join(lines)


def main_line(pgn):
    text = re.sub(r"\{[^}]*\}", "", pgn.partition("\n\n")[2])
    return [
        word for word in re.sub(r"\([^)]*\)", "", text).split() if word[0] not in "0123456789$*"
    ]


@pytest.mark.parametrize(
    "seeds", [range(24), pytest.param(range(24, 1024), marks=pytest.mark.slow)]
)
def test_random_games_are_reviewed_to_the_last_ply_with_pyffishs_result(tables, seeds):
    rules = set()
    for seed in seeds:
        game = play("dobutsu", seed)
        for text in (as_shogiops(game), as_pychess(game, NOTATIONS[seed % len(NOTATIONS)])):
            (record,) = parse_records(text)
            assert (record.moves, record.result) == (game.moves, game.result), text
        review = review_record(tables, record)
        assert all(move["mark"] for move in review["moves"]), text
        assert review["result"] == review["stated_result"] == game.result, text
        assert main_line(annotated_pgn(record, review)) == game.written(pyffish.NOTATION_SAN)
        rules.add(review["rules"])
    assert rules == {"standard", "standard,safe-try"}


@pytest.mark.parametrize("variant", ["gorogoro", "shogi"])
@pytest.mark.parametrize("seeds", [range(2), pytest.param(range(2, 22), marks=pytest.mark.slow)])
def test_the_larger_games_are_read_and_written_as_fairy_stockfish_spells_them(variant, seeds):
    """Its PGN reader takes a move only if it is spelt exactly so, marks of check included."""
    for seed in seeds:
        game = play(variant, seed, most=40 if seed < 2 else 160)
        text = as_pychess(game, NOTATIONS[seed % len(NOTATIONS)])
        (record,) = parse_records(text)
        assert record.moves == game.moves, text
        assert record.result == game.result or "perpetual check" in record.notes[-1], text
        pgn = format_pgn(record)
        assert f'[Variant "{variant.title()}"]' in pgn
        assert main_line(pgn) == game.written(pyffish.NOTATION_SAN)
