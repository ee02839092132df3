"""Choosing among equally quick wins so that as few positions as possible need a line.

The least number is a hard problem. This is the heuristic that chip designers call area flow. A
position costs one line, and the cost of all the replies to its cheapest option. Where several ways
lead to a position, each bears only its share. The shares depend on the choice, so choice and shares
are worked out in turn, and the smallest strategy on the way is kept.
"""

from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from retrozoo.core.arrays import Ints
from retrozoo.research.certificate.graph import Layer

_Floats: TypeAlias = NDArray[np.float64]

_ROUNDS = 12
_MEMORY = 0.5  # the weight of earlier rounds in a share, without which choices swing to and fro


class _Ways(NamedTuple):
    """How many moves lead to each position."""

    wins: _Floats  # through all the layers
    losses: list[_Floats]  # by layer


def choose_options(layers: list[Layer], roots: Ints) -> list[Ints]:
    """For each layer, the options of a small strategy that wins from some of the wins."""
    ends = np.cumsum([0, *(len(layer.wins) for layer in layers)])
    spans = [slice(*pair) for pair in pairwise(ends)]
    every = [np.arange(len(layer.option_wins)) for layer in layers]
    shares, best = _follow(layers, spans, roots, every)[1], every
    for _ in range(_ROUNDS):
        used, ways = _follow(layers, spans, roots, _cheapest(layers, spans, shares))
        best = min(used, best, key=lambda options: sum(map(len, options)))
        losses = list(map(_blend, shares.losses, ways.losses))
        shares = _Ways(_blend(shares.wins, ways.wins), losses)
    return best


def _blend(earlier: _Floats, ways: _Floats) -> _Floats:
    return _MEMORY * earlier + (1 - _MEMORY) * ways


def _cheapest(layers: list[Layer], spans: list[slice], shares: _Ways) -> list[Ints]:
    """Every win's cheapest option, worked out from the last layer back."""
    costs, chosen = np.zeros(len(shares.wins)), list[Ints]()
    for layer, span, ways in reversed([*zip(layers, spans, shares.losses, strict=True)]):
        replies = np.bincount(layer.reply_losses, costs[layer.reply_wins], len(layer.losses))
        options = (replies / np.maximum(ways, 1))[layer.option_losses]
        firsts = np.searchsorted(layer.option_wins, np.arange(len(layer.wins)))
        least = np.minimum.reduceat(options, firsts)
        cheapest = np.flatnonzero(options == least[layer.option_wins])
        chosen.append(cheapest[np.searchsorted(cheapest, firsts)])
        costs[span] = (1 + least) / np.maximum(shares.wins[span], 1)
    return chosen[::-1]


def _follow(
    layers: list[Layer], spans: list[slice], roots: Ints, options: list[Ints]
) -> tuple[list[Ints], _Ways]:
    """Those of some options that play from the roots comes to, and the ways that they make."""
    ways, used = _Ways(np.zeros(sum(len(layer.wins) for layer in layers)), []), []
    ways.wins[roots] = 1
    for layer, span, chosen in zip(layers, spans, options, strict=True):
        used.append(chosen[ways.wins[span][layer.option_wins[chosen]] > 0])
        entries = np.bincount(layer.option_losses[used[-1]], minlength=len(layer.losses))
        ways.losses.append(entries.astype(np.float64))
        np.add.at(ways.wins, layer.reply_wins[entries[layer.reply_losses] > 0], 1.0)
    return used, ways
