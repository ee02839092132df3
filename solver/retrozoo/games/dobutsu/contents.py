"""From the solver's bit sets to the datasets of a table."""

from functools import partial

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.games.dobutsu.old_layout import LANES, LIVE_PAIRS, PAIRS, Placements
from retrozoo.games.dobutsu.spellings import fold_spellings
from retrozoo.retrograde.jit import kernel
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.ledger import Ledger, write_codes
from retrozoo.retrograde.tiles import zeroed
from retrozoo.storage.format import REACHABLE, VALUES
from retrozoo.storage.writer import Dataset


def datasets(table: Placements, ledger: Ledger, reachable: Ints, job: Job) -> dict[str, Dataset]:
    placements = table.slots.size
    smallest = zeroed(LIVE_PAIRS, placements)  # the lanes that the table stores

    def find_smallest(pair: int) -> None:
        smallest[pair] = fold_spellings(table, pair, zeroed(placements))

    job.run(find_smallest, range(LIVE_PAIRS))
    return {
        VALUES: Dataset(smallest.size * LANES, partial(_values, ledger, smallest)),
        REACHABLE: Dataset(PAIRS * placements * 8, partial(_bits, reachable[:, :placements])),
    }


def _values(ledger: Ledger, smallest: Ints, start: int, stop: int) -> Bytes:
    codes = np.empty(stop - start, np.uint8)
    _expand(ledger, smallest, start // LANES, codes)
    return codes


def _bits(words: Ints, start: int, stop: int) -> Bytes:
    first, skip = divmod(start // 8, words.shape[1])
    rows = words[first : -(-stop // 8 // words.shape[1])]
    return rows.astype("<i8").ravel()[skip:].view(np.uint8)[: stop - start]


@kernel
def _expand(ledger: Ledger, smallest: Ints, first: int, codes: Bytes) -> None:
    """The value codes of the words from `first`, which is counted without the rows' padding."""
    placements, stride = smallest.shape[1], ledger.lost.size // LIVE_PAIRS
    pair, placement = first // placements, first % placements
    for at in range(0, codes.size, LANES):
        write_codes(ledger, pair * stride + placement, smallest[pair, placement], codes, at)
        placement += 1
        if placement == placements:
            pair, placement = pair + 1, 0
