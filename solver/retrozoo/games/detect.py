"""Telling from a position's text which game it belongs to, and which notation it is in."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from retrozoo.core.errors import InvalidPositionError, quote
from retrozoo.core.position import Position, game_of
from retrozoo.games.dobutsu.rules import BOARDS
from retrozoo.games.registry import GAME_NAMES, built_in_types, position_type
from retrozoo.notation.base import Notation
from retrozoo.notation.catalog import notations_of
from retrozoo.notation.fen import FEN
from retrozoo.notation.ranks import width_of
from retrozoo.notation.sfen import Sfen

_NARROWEST = 3  # files, or ranks, of any board


class _Forms(NamedTuple):
    """What the positions of one board can look like."""

    shape: tuple[int, int]  # files and ranks
    slashed: list[Notation]
    others: list[Notation]  # each has a form of its own


def detect_game(
    text: str, variant: type[Position] | None = None
) -> tuple[type[Position], Notation | None] | None:
    """The game, and the notation if the text's form settles it. The text need not be valid.

    Ranks between slashes tell the game by their shape. A diagram is known by its form. Failing
    both, ranks of a wrong shape go to the nearest game, whose reader will say what is wrong with
    them. A `variant` stands in for all the boards of its game.
    """
    cls = _of_shape((width_of(text.partition("/")[0]), text.count("/") + 1), variant)
    if not cls:
        for each in _boards(variant):
            if notation := _recognised(each, _forms(each).others, text):
                return each, notation
        cls = _nearest_game(text, variant)
    return (cls, _recognised(cls, _forms(cls).slashed, text)) if cls else None


def _recognised(cls: type[Position], notations: list[Notation], text: str) -> Notation | None:
    for notation in notations:
        if notation.recognises(game_of(cls), text):
            return notation
    return None


@lru_cache
def _of_shape(shape: tuple[int, int], variant: type[Position] | None) -> type[Position] | None:
    if min(shape) < _NARROWEST:
        return None
    return next((cls for cls in _boards(variant) if _forms(cls).shape == shape), None)


def _boards(variant: type[Position] | None) -> Iterator[type[Position]]:
    """A class for each board, one at a time, so that a lookup loads no game that comes later."""
    for name in GAME_NAMES:
        yield from [variant] if variant and game_of(variant).name == name else built_in_types(name)


def lines_from(line: str) -> int:
    """How many lines a position takes if this is its first."""
    spans = (n.lines_from(line) for name in GAME_NAMES for n in _forms(position_type(name)).others)
    return next(filter(None, spans), 1)


def undecided(cls: type[Position], text: str) -> InvalidPositionError:
    """The error for a board that is followed by neither FEN's fields nor SFEN's."""
    game = game_of(cls)
    board, side, *rest = [*text.split(), ""]
    dialect = next(_dialects(cls, text), None) or next(_dialects(cls, ""))
    setup = dialect.read_position(game, f"{board} {side if side in ('b', 'w') else 'b'}")
    if side not in ("b", "w") or not all(field.isdigit() for field in rest if field):
        return InvalidPositionError(
            f'{quote(text)} should end in "[] w" or "[] b" as FEN does, with the hands in the '
            'brackets, or in "b - 1" or "w - 1" as SFEN does'
        )
    as_fen = setup._replace(to_move=setup.to_move.opponent)
    return InvalidPositionError(
        f'{quote(text)} is ambiguous: "{side}" is the {as_fen.to_move} player in FEN, and the '
        f'{setup.to_move} in SFEN; write "{FEN.write_position(game, as_fen)}" (FEN) or '
        f'"{dialect.write_position(game, setup)}" (SFEN)'
    )


def variant_hint(text: str) -> str:
    """The end of an error's message, if a board could be a variant's and is no game's."""
    rows = _ranks(text)
    (files, *uneven), ranks = set(map(width_of, rows)), len(rows)
    known = (files, ranks) in (_forms(cls).shape for cls in _boards(None))
    fits = not uneven and (files, ranks) in BOARDS and not known
    return f"; for Dōbutsu on a board of {files}x{ranks}, give --variant FILE.toml" * fits


def _dialects(cls: type[Position], text: str) -> Iterator[Sfen]:
    for notation in notations_of(game_of(cls)).values():
        if isinstance(notation, Sfen) and notation.spells(game_of(cls), text):
            yield notation


@cache
def _forms(cls: type[Position]) -> _Forms:
    game = game_of(cls)
    notations = [n for n in notations_of(game).values() if isinstance(n, Notation)]
    slashed, others = [n for n in notations if n.slashed], [n for n in notations if not n.slashed]
    return _Forms((game.board.files, game.board.ranks), slashed, others)


def _ranks(text: str) -> list[str]:
    return text.replace("[", " ").partition(" ")[0].split("/")


def _nearest_game(text: str, variant: type[Position] | None) -> type[Position] | None:
    """The game of a board that has a wrong rank, or the wrong number of them."""
    if len(ranks := _ranks(text)) < 3:
        return None
    files = sorted(map(width_of, ranks))[len(ranks) // 2]

    def distance(cls: type[Position]) -> tuple[bool, bool]:
        return game_of(cls).board.files != files, game_of(cls).board.ranks != len(ranks)

    nearest = min(_boards(variant), key=distance)
    return variant if all(distance(nearest)) else nearest
