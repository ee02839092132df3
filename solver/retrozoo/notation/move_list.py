"""Moves one after another, as people type them: `1. b2b3 c4b3, 2. Lc2`, `▲B2ひよこ△同ぞう`."""

import re
from collections.abc import Callable, Iterable

from retrozoo.core.board import Side
from retrozoo.core.counters import Counters
from retrozoo.core.errors import InvalidInputError, at_place
from retrozoo.core.move import Move, name_move
from retrozoo.core.position import AnyPosition, Position, after_move, game_of, match_move
from retrozoo.core.scalar import target_of
from retrozoo.core.text_files import normalized
from retrozoo.notation.japanese import SIDE_MARKS

MARKS = "".join(SIDE_MARKS)
_PUNCTUATION = ',、;。・→⇒➡⇨➔〜~「」『』【】|"“”\ufe0f'
# The words that blogs put before, between and after moves, and that say nothing of them.
_FILLER = (
    "(?:初手|図)?(?:から|より)|初手|以下|以降|そして|次に|続いて|に対して?|と進[むみん]で?|"
    "(?:まで|迄)(?!、? ?[0-9])"
)
_PARTICLES = "にでとがはをのも"
_BREAK = rf"[{_PUNCTUATION}]|[-=]{{1,3}}>|[-/](?=[{MARKS}])|{_FILLER}"

SEPARATOR = rf"{_BREAK}|(?<!\S)[-/](?= )|[{_PARTICLES}]{{1,2}}(?![^\s{MARKS}{_PUNCTUATION}])"
NUMBER = rf"[0-9]+ ?(?:\.+|:(?![0-9])|手目:?)|[0-9]+(?![^\s,(){{}}{MARKS}])|\.+"

# A move ends at a blank, but for one after its mark or 同. Only an origin may be in parentheses.
_ARROW = r"(?<=[a-z][0-9])→(?=[a-z][0-9](?!\w))"  # within b2→b3
_DROP = r"(?:(?<=(?<!\w)[CEG]) +)?\*(?=\w)"  # clausecker prints C  *b3; any other star is a result
_LETTER = rf"(?:(?!{_BREAK}|まで)[^\s(){{}}\[\]$.*迄{MARKS}]|{_ARROW}|{_DROP})"
_WORD = rf"(?:[{MARKS}] ?)?(?:[同仝] *)?{_LETTER}++(?:\(←?[0-9]{{2}}\)(?:(?![ぁ-ん]){_LETTER})*+)?"
# In Japanese prose it ends at a particle. Two animals have those letters in their names.
_IN_PROSE = (
    rf"[{MARKS}] ?(?>[同仝] *|\w\w同?)(?>にわとり|いのしし|[^\x00-\x7f])"
    rf"(?:(?![\x00-\x7f{_PARTICLES}]){_LETTER})*+(?=[{_PARTICLES}])"
)
MOVE = f"{_IN_PROSE}|{_WORD}"


def split_moves(text: str) -> list[str]:
    found = re.findall(rf"{SEPARATOR}|{NUMBER}|({MOVE}|\S)", normalized(text))
    return [move for move in found if move]


class MoveList:
    """Reads a game's moves in turn. Each tells something of the next: its notation, and 同."""

    def __init__(self) -> None:
        self._notations: set[str] = set()
        self._last_target: int | None = None

    def branch(self, last_target: int | None) -> "MoveList":
        """A reader for a variation, which follows a move to `last_target`."""
        other = MoveList()
        other._notations, other._last_target = set(self._notations), last_target
        return other

    def read(self, position: Position, text: str) -> tuple[Move, int]:
        code, notations = match_move(position, text, self._notations, self._last_target)
        self._notations.update(notations)
        self._last_target = target_of(code)
        return name_move(game_of(position), code), code


def read_moves(
    position: AnyPosition, text: str, on_move: Callable[[Move, int], object] | None = None
) -> tuple[list[Move], AnyPosition]:
    """The moves in a text, and the position after them.

    `on_move` gets each move with its code, and may refuse it.
    """
    reader, moves = MoveList(), []
    for number, word in enumerate(split_moves(text), 1):
        try:
            move, code = reader.read(position, word)
            if on_move:
                on_move(move, code)
        except InvalidInputError as error:
            raise at_place(error, f"move {number}") from None
        moves.append(move)
        position = after_move(position, code)
    return moves, position


def write_moves(position: Position, moves: Iterable[Move], notation: str) -> list[str]:
    """Moves that are played one after another from a position."""
    written = []
    for move in moves:
        written.append(position.write_move(move, notation))
        position = position.play(move)
    return written


def number_moves(moves: Iterable[str], to_move: Side, counters: Counters) -> str:
    """Written moves with the numbers that PGN gives them: "7... Gb3 8. Lc2 Cxb2"."""
    words: list[str] = []
    for ply, move in enumerate(moves, 2 * counters.move_number(to_move) + (to_move is Side.SECOND)):
        number = f"{ply // 2}. " if ply % 2 == 0 else "" if words else f"{ply // 2}... "
        words.append(number + move)
    return " ".join(words)
