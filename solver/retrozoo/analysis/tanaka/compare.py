"""Comparing published records with computed ones, by merging the two sorted streams."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retrozoo.analysis.tanaka.records import Records, position_of
from retrozoo.core.values import DRAW, LOSS, WIN

MAX_NAMED = 10  # differences of each kind: changed, missing and extra

_NO_RECORDS = Records(np.empty(0, np.uint64), np.empty(0, np.int8), np.empty(0, np.uint8))


def compare_records(published: Iterator[Records], computed: Iterator[Records]) -> dict[str, Any]:
    """Count the published rows, those that match and the extra ones, and the missing positions.

    `differences` has the first few of each kind, in order of key.
    """
    rows = matches = 0
    totals = dict.fromkeys(("changed", "missing", "extra"), 0)
    named: dict[int, dict[str, Any]] = {}  # by key
    for theirs, ours in _aligned(published, computed):
        if all(map(np.array_equal, theirs.columns, ours.columns)):
            matches += theirs.size
        else:
            is_extra, is_missing = _is_absent(theirs, ours), _is_absent(ours, theirs)
            one, other = theirs.select(~is_extra), ours.select(~is_missing)
            is_changed = (one.outcomes != other.outcomes) | (one.counts != other.counts)
            matches += int(np.count_nonzero(~is_changed))
            found = one.keys[is_changed], ours.keys[is_missing], theirs.keys[is_extra]
            for kind, keys in zip(totals, found, strict=True):
                for key in keys[: max(MAX_NAMED - totals[kind], 0)]:
                    named[key] = _difference(key, theirs, ours, rows)
                totals[kind] += keys.size
        rows += theirs.size
    return {
        "rows": rows,
        "matches": matches,
        "missing": totals["missing"],
        "extra": totals["extra"],
        "differences": [named[key] for key in sorted(named)],
    }


def _aligned(*streams: Iterator[Records]) -> Iterator[list[Records]]:
    """Cut sorted streams at the same keys, and yield a block of each for every range of keys."""
    streams = tuple((block for block in stream if block.size) for stream in streams)
    rests = [_NO_RECORDS] * len(streams)
    while True:
        rests = [
            rest if rest.size else next(stream, _NO_RECORDS)
            for rest, stream in zip(rests, streams, strict=True)
        ]
        if not (ends := [rest.keys[-1] for rest in rests if rest.size]):
            return
        cuts = [(rest, rest.keys.searchsorted(min(ends), "right")) for rest in rests]
        yield [rest.select(slice(cut)) for rest, cut in cuts]
        rests = [rest.select(slice(cut, None)) for rest, cut in cuts]


def _is_absent(records: Records, others: Records) -> NDArray[np.bool_]:
    """Return whether the key of each record is absent from `others`."""
    if not others.size:
        return np.ones(records.size, np.bool_)
    nearest = others.keys.take(others.keys.searchsorted(records.keys), mode="clip")
    return np.not_equal(nearest, records.keys)


def _difference(key: np.uint64, theirs: Records, ours: Records, rows_before: int) -> dict[str, Any]:
    position, published = position_of(int(key)), _value(key, theirs)
    return {
        "line_number": published and rows_before + int(theirs.keys.searchsorted(key)) + 1,
        "key": f"{key:#x}",  # as text, since JSON's readers may round so large a number
        "position": position and position.fen(),
        "published": published,
        "computed": _value(key, ours),
    }


def _value(key: np.uint64, records: Records) -> dict[str, Any] | None:
    at = records.keys.searchsorted(key)
    if at == records.size or records.keys[at] != key:
        return None
    outcome, count = (DRAW, WIN, LOSS)[records.outcomes[at]], int(records.counts[at])
    # The count is the plies or one less, and a win's plies are odd and a loss's even.
    plies = None if outcome is DRAW else count + (count + (outcome is WIN)) % 2
    return {"outcome": str(outcome), "plies": plies, "count": count}
