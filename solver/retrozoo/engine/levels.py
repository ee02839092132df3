"""How hard the engine tries."""

from typing import NamedTuple

from retrozoo.core.errors import insist_on_text, unknown_name


class Level(NamedTuple):
    depth: int | None  # plies
    nodes: int | None  # when no other limit is given
    selective: bool  # whether it follows captures and checks beyond its depth
    bold: bool  # whether it judges by the pieces and their advance alone
    noise: int  # how far off its judgement of a position can be, which varies its games
    contempt: int  # how much worse than even it must stand before it is content to draw
    uses_tables: bool


LEVELS = {
    "easy": Level(2, None, selective=False, bold=True, noise=40, contempt=120, uses_tables=False),
    "medium": Level(4, None, selective=True, bold=True, noise=15, contempt=120, uses_tables=False),
    "hard": Level(None, 10**6, selective=True, bold=False, noise=0, contempt=0, uses_tables=True),
}
HARD = LEVELS["hard"]


def level_named(name: str) -> Level:
    insist_on_text("the level", name)
    if name not in LEVELS:
        raise unknown_name("level", name, LEVELS)
    return LEVELS[name]
