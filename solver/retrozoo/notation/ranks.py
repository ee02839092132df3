"""The board as ranks between slashes, from the top, with digits for runs of empty squares.

FEN, SFEN and their dialects share it. A file of a million positions passes through here, and few
of its ranks are new, so each is worked out once.
"""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from retrozoo.core.board import Setup
from retrozoo.core.errors import InvalidPositionError, quote
from retrozoo.core.game import Game
from retrozoo.core.regex import regex
from retrozoo.core.words import count

_TOKEN = regex(r"\+?.", re.DOTALL)
_GAPS = ("", *"123456789")
_LONGEST_RANK = 40  # of those worth remembering


class Alphabet:
    """A dialect's piece letters. `spellings` has those that are not FEN's: {"+C": "+P"}."""

    def __init__(self, game: Game, spellings: Iterable[tuple[str, str]] = ()) -> None:
        self.game = game
        self.letters = {symbol: symbol for symbol in game.pieces}
        for symbol, letter in spellings:
            self.letters |= {symbol: letter, symbol.lower(): letter.lower()}
        self.symbols = {letter: symbol for symbol, letter in self.letters.items()}

    def symbol(self, letter: str, place: str, text: str) -> str:
        """The FEN symbol of a letter that stands at some place in a text."""
        if letter not in self.symbols:
            kinds = self.game.kinds.values()
            raise InvalidPositionError(
                f"{place} of {quote(text)} has {quote(letter)}, which is no {self.game.title} "
                f"piece; they are {', '.join(f'{self.letters[k.symbol]} {k.name}' for k in kinds)}"
            )
        return self.symbols[letter]


alphabet = cache(Alphabet)


def tokens(text: str) -> list[str]:
    """Single characters, each with the "+" before it."""
    return _TOKEN.findall(text)


def width_of(rank: str) -> int:
    return _split(rank[:_LONGEST_RANK])[0]


@lru_cache(maxsize=1 << 15)
def _split(rank: str) -> tuple[int, tuple[tuple[int, str], ...]]:
    """A rank's width, and its letters with their files."""
    file, letters = 0, []
    for token in tokens(rank):
        if token in "123456789":
            file += int(token)
        else:
            letters.append((file, token))
            file += 1
    return file, tuple(letters)


def read_ranks(letters: Alphabet, placement: str, text: str) -> dict[int, str]:
    """The FEN symbol on each square. `text` is the whole position, for messages."""
    game, ranks, known = letters.game, placement.split("/"), letters.symbols
    files, rank = game.board.files, game.board.ranks
    if len(ranks) != rank:
        raise InvalidPositionError(
            f"{quote(text)} has {count(len(ranks), 'rank')}; a {game.title} board has {rank}"
        )
    pieces, empty = {}, str(files)
    for row in ranks:
        rank -= 1
        if row == empty:
            continue
        width, found = _split(row) if len(row) <= _LONGEST_RANK else _split.__wrapped__(row)
        for file, letter in found:
            symbol = known.get(letter) or letters.symbol(letter, f"rank {rank + 1}", text)
            pieces[rank * files + file] = symbol
        if width != files:
            raise InvalidPositionError(
                f"rank {rank + 1} of {quote(text)} has {count(width, 'square')}; "
                f"a {game.title} rank has {files}"
            )
    return pieces


def write_ranks(letters: Alphabet, setup: Setup) -> str:
    files, spelled = letters.game.board.files, letters.letters
    ranks = [""] * letters.game.board.ranks
    reached = [0] * len(ranks)  # in each rank, the file after its last piece
    for square, symbol in sorted(setup.pieces.items()):
        rank, file = divmod(square, files)
        ranks[rank] += _GAPS[file - reached[rank]] + spelled[symbol]
        reached[rank] = file + 1
    return "/".join(
        [row + _GAPS[files - end] for row, end in zip(ranks, reached, strict=True)][::-1]
    )
