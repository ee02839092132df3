import random
from itertools import islice

import pytest

from retrozoo import dobutsu, jungle

JUNGLE_MATERIALS = ("LvT", "ERvR", "LRvE", "ERvLT", "PRvDC")


@pytest.fixture(scope="session")
def sample(tables):
    """sample(game, number, wanted): random positions whose values in the tables are `wanted`."""
    indexers = {"dobutsu": [dobutsu.Indexer()], "jungle": [*map(jungle.Indexer, JUNGLE_MATERIALS)]}

    def positions(game, wanted):
        generator = random.Random(0)
        while True:
            indexer = generator.choice(indexers[game])
            indices = [generator.randrange(indexer.size) for _ in range(100)]
            for index, valid in zip(indices, indexer.valid(indices), strict=True):
                position = valid and indexer.position(index)
                if position and wanted(tables.probe(position)) and not position.result():
                    yield position.swapped() if generator.getrandbits(1) else position

    return lambda game, number, wanted: list(islice(positions(game, wanted), number))
