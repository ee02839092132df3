"""How hard the engine tries."""

from typing import NamedTuple

from retrozoo.core.errors import unknown_name


class Level(NamedTuple):
    depth: int | None  # plies
    nodes: int | None  # when no other limit is given
    selective: bool  # whether it follows captures and checks beyond its depth
    noise: int  # how far off its judgement of a position can be, which varies its games
    contempt: int  # how much worse than even it must stand before it is content to draw
    uses_tables: bool


LEVELS = {
    "easy": Level(depth=2, nodes=None, selective=False, noise=40, contempt=120, uses_tables=False),
    "medium": Level(depth=4, nodes=None, selective=True, noise=15, contempt=120, uses_tables=False),
    "hard": Level(
        depth=None, nodes=1_000_000, selective=True, noise=0, contempt=0, uses_tables=True
    ),
}
HARD = LEVELS["hard"]


def level_named(name: str) -> Level:
    if name not in LEVELS:
        raise unknown_name("level", name, LEVELS)
    return LEVELS[name]
