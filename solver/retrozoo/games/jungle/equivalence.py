"""Materials that play alike share a table.

All that the rules ask of an animal is how it moves and which enemies it can capture. So wolf
against cat is the same game as leopard against dog, and as cat against wolf with the board turned.
The classes are found by questioning the scalar rules, so they follow every house rule.
"""

from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

from retrozoo.core.scalar import FIRST, SECOND, piece_of
from retrozoo.games.jungle.material import KINDS, Material
from retrozoo.games.jungle.moves import captures, reach


class Likeness(NamedTuple):
    """How a material maps onto the one that its table is named after."""

    model: Material
    swapped: bool  # whether the players are exchanged
    pieces: dict[int, int]  # for each of the model's pieces, the one that plays its part


@cache
def likeness(material: Material, switches: int) -> Likeness:
    """The model is the strongest material of the class, with the larger side first.

    Two materials are of one class if they have one signature. Each has its animals in some order in
    that signature, and pairing the two orders says which animal plays which part.
    """
    options = []
    for swapped, seen in ((False, material), (True, material.swapped())):
        if len(seen.first) >= len(seen.second):
            signature, order = _signature(seen, switches)
            model, model_order = next(
                (candidate, found[1])
                for first in _alike_in_moves(seen.first, switches)
                for second in _alike_in_moves(seen.second, switches)
                if (found := _signature(candidate := Material(first, second), switches))[0]
                == signature
            )
            pieces = {
                piece_of(part, side): piece_of(actor, side ^ swapped)
                for side in (FIRST, SECOND)
                for part, actor in zip(model_order[side], order[side], strict=True)
            }
            options.append(Likeness(model, swapped, pieces))
    return max(options, key=lambda option: option.model)


@cache
def _alike_in_moves(kinds: tuple[int, ...], switches: int) -> list[tuple[int, ...]]:
    """The sides that have as many walkers, swimmers and leapers as one, the strongest first."""

    def gaits(side: tuple[int, ...]) -> list[int]:
        return sorted(_gait(kind, switches) for kind in side)

    return [side for side in combinations(KINDS, len(kinds)) if gaits(side) == gaits(kinds)]


@cache
def _signature(material: Material, switches: int) -> tuple[Any, Material]:
    """All that matters of a material, and the order of its animals in that description."""

    def in_order(kinds: tuple[int, ...], enemies: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(kinds, key=lambda k: sorted(_duel(k, e, switches) for e in enemies)))

    order = Material(in_order(*material), in_order(*material.swapped()))
    return [[_duel(kind, enemy, switches) for enemy in order.second] for kind in order.first], order


@cache
def _gait(kind: int, switches: int) -> int:
    """How many moves an animal has on the whole empty board, which tells the gaits apart."""
    return len(reach(piece_of(kind, FIRST), switches))


@cache
def _duel(kind: int, enemy: int, switches: int) -> tuple[Any, ...]:
    """How two enemies move, and every move with which one can capture the other."""
    return (
        _gait(kind, switches),
        _gait(enemy, switches),
        captures(piece_of(kind, FIRST), piece_of(enemy, SECOND), switches),
        captures(piece_of(enemy, FIRST), piece_of(kind, SECOND), switches),
    )
