"""A claim: what was published, what it means, and how to compute it."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.games.dobutsu.tables import DobutsuTable
from retrozoo.research.claims.study import Study

Result = TypeVar("Result")

TANAKA = "Tanaka 2009"
INDEPENDENT = "independent solver"  # a separate program, written before retrozoo; not a publication
FOLKLORE = "folklore"


class Finding(NamedTuple):
    value: Any  # as JSON holds it
    positions: Iterable[Ints] | None = None  # the indices behind a count, in blocks

    @classmethod
    def of(cls, indices: Ints) -> "Finding":
        return cls(indices.size, [indices])


class Claim(NamedTuple):
    name: str
    definition: str
    published: Any  # only ever compared with
    compute: Callable[[Study], Finding]
    source: str = TANAKA
    needs: tuple[DobutsuTable, ...] = ()  # besides the whole game's table
    effort: float = 0  # roughly in seconds, for the progress bar


def once(analysis: Callable[[Study], Result]) -> Callable[[Study], Result]:
    """Keep the result of a pass that several claims share, for as long as its study lives."""
    results: WeakKeyDictionary[Study, Result] = WeakKeyDictionary()

    @wraps(analysis)
    def remembered(study: Study) -> Result:
        if study not in results:
            results[study] = analysis(study)
        return results[study]

    return remembered


def joined(blocks: Iterable[Ints]) -> Ints:
    return np.concatenate(list(blocks))
