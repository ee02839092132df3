"""Telling from a position's text which game it belongs to, and which notation it is in."""

from collections.abc import Iterator
from functools import cache, lru_cache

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


def detect_game(
    text: str, variant: type[Position] | None = None
) -> tuple[type[Position], Notation | None] | None:
    """The game, and the notation if the text's form settles it. The text need not be valid.

    A `variant` stands in for all the boards of its game.
    """
    shape = width_of(text.partition("/")[0]), text.count("/") + 1
    if min(shape) >= _NARROWEST and (kind := _kind_of_shape(shape, variant)):
        game, slashed = game_of(kind), _candidates(kind)[2]
        return kind, next((n for n in slashed if n.recognises(game, text)), None)
    for kind in _kinds(variant):
        for notation in _candidates(kind)[1]:
            if notation.recognises(game_of(kind), text):
                return kind, notation
    if nearest := _nearest_game(text, variant):
        slashed = _candidates(nearest)[2]
        return nearest, next((n for n in slashed if n.recognises(game_of(nearest), text)), None)
    return None


@lru_cache
def _kind_of_shape(shape: tuple[int, int], variant: type[Position] | None) -> type[Position] | None:
    return next((kind for kind in _kinds(variant) if _candidates(kind)[0] == shape), None)


def _kinds(variant: type[Position] | None) -> Iterator[type[Position]]:
    """One at a time, so that a lookup loads no game that comes later."""
    for name in GAME_NAMES:
        yield from [variant] if variant and game_of(variant).name == name else built_in_types(name)


def lines_from(line: str) -> int:
    """How many lines a position takes if this is its first."""
    spans = (n.lines_from(line) for name in GAME_NAMES for n in _candidates(position_type(name))[1])
    return next(filter(None, spans), 1)


def undecided(kind: type[Position], text: str) -> InvalidPositionError:
    """The error for a board that is followed by neither FEN's fields nor SFEN's."""
    game = game_of(kind)
    board, side, *rest = [*text.split(), ""]
    dialect = next(_dialects(kind, text), None) or next(_dialects(kind, ""))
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
    rows = text.replace("[", " ").partition(" ")[0].split("/")
    (files, *uneven), ranks = set(map(width_of, rows)), len(rows)
    known = (files, ranks) in (_candidates(kind)[0] for kind in _kinds(None))
    fits = not uneven and (files, ranks) in BOARDS and not known
    return f"; for Dōbutsu on a board of {files}x{ranks}, give --variant FILE.toml" * fits


def _dialects(kind: type[Position], text: str) -> Iterator[Sfen]:
    for notation in notations_of(game_of(kind)).values():
        if isinstance(notation, Sfen) and notation.spells(game_of(kind), text):
            yield notation


@cache
def _candidates(kind: type[Position]) -> tuple[tuple[int, int], list[Notation], list[Notation]]:
    """A board's shape, the notations with a form of their own, and the slashed ones."""
    game = game_of(kind)
    notations = [n for n in notations_of(game).values() if isinstance(n, Notation)]
    own_forms, slashed = ([n for n in notations if n.slashed == wanted] for wanted in (False, True))
    return (game.board.files, game.board.ranks), own_forms, slashed


def _nearest_game(text: str, variant: type[Position] | None) -> type[Position] | None:
    """The game of a board that has a wrong rank, or the wrong number of them."""
    if len(ranks := text.replace("[", " ").partition(" ")[0].split("/")) < 3:
        return None
    files = sorted(map(width_of, ranks))[len(ranks) // 2]

    def distance(kind: type[Position]) -> tuple[bool, bool]:
        return game_of(kind).board.files != files, game_of(kind).board.ranks != len(ranks)

    nearest = min(_kinds(variant), key=distance)
    return variant if all(distance(nearest)) else nearest
