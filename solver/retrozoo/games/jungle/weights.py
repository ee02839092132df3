"""The terms of Jungle's evaluation. `python -m tuning games` fits their weights, in weights.toml.

A term is a table, and a position scores the sum of the cells that describe it.
"""

import tomllib
from pathlib import Path
from typing import Any

import numpy as np

FILE = Path(__file__).with_name("weights.toml")

# The rows and columns of each term. "Waiting" is 1 for the player who is not to move. The groups
# are the rat, the cat and dog, the wolf and leopard, the two leapers, and the elephant.
SHAPES = {
    "worth": (1, 8),  # an animal's kind
    "place": (5, 36),  # its group, and its square
    "superiors": (1, 9),  # the enemies of its rank or higher
    "freedom": (5, 5),  # its group, and the moves that would not lose it
    "attacked": (2, 8),  # waiting, and its kind
    "run": (16, 6),  # waiting and its moves to the den, and its lead over those superiors
    "hunt": (2, 10),  # waiting, and the steps from the rat to the enemy elephant
    "rivals": (5, 6),  # a group, and the steps between two animals of one kind
    "open": (16, 6),  # as "run", for the foremost animal and any defender
    "siege": (4, 4),  # the attackers and the defenders that are near a den
    "race": (1, 12),  # the moves of the animal that no superior can stop, if it is first
    "armies": (8, 8),  # a player's number of animals, and the opponent's
}
WORTH, PLACE, SUPERIORS, FREEDOM, ATTACKED, RUN, HUNT, RIVALS, OPEN, SIEGE, RACE, ARMIES = range(12)

WEIGHTS = np.zeros((len(SHAPES), *np.max([*SHAPES.values()], axis=0)), np.int16)
CELLS = np.zeros(WEIGHTS.shape, np.bool_)  # [term, row, column]: those that the term has
for _term, (_rows, _columns) in enumerate(SHAPES.values()):
    CELLS[_term, :_rows, :_columns] = True
_stored = tomllib.loads(FILE.read_text(encoding="utf-8"))
WEIGHTS[CELLS] = np.concatenate([np.ravel(_stored[name]) for name in SHAPES])


def weight(tally: Any, term: int, row: int, column: int) -> int:
    """One cell. The tuner passes a tally, to learn which cells a position uses."""
    if tally is not None:
        tally[term, row, column] += 1
    return int(WEIGHTS[term, row, column])
