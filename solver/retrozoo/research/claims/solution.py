"""The counts of the solution itself."""

from collections.abc import Callable, Iterator

import numpy as np

from retrozoo.core.arrays import Flags, Ints
from retrozoo.core.value_code import DRAWN, EVERY_CODE, NO_POSITION, code_of, plies_of, sign_of
from retrozoo.games.dobutsu.position import Position
from retrozoo.research.claims.claim import Claim, Finding
from retrozoo.research.claims.published_depths import DEPTHS
from retrozoo.research.claims.study import WHOLE_GAME, Study, blocks, members
from retrozoo.research.proof.findings import totals

_ANY, _DRAWS = EVERY_CODE != NO_POSITION, EVERY_CODE == DRAWN
_WINS, _LOSSES = sign_of(EVERY_CODE) > 0, sign_of(EVERY_CODE) < 0


def _counter(codes: Flags, terminal: bool | None = None) -> Callable[[Study], Finding]:
    """Counts the reachable positions with some codes: all, or the terminal ones, or the rest."""

    def listing(study: Study) -> Iterator[Ints]:
        for start in blocks(study.reachable):
            found = members(study.counted if terminal is False else study.reachable, start)
            if terminal:
                found = np.setdiff1d(found, members(study.counted, start), assume_unique=True)
            yield found[codes[study.codes_at(found)]]

    rows = [0, 1] if terminal is None else [int(terminal)]
    return lambda study: Finding(int(study.codes[rows][:, codes].sum()), listing(study))


def _longest_win(study: Study) -> int:
    return int(plies_of(np.flatnonzero(study.codes[0] * _WINS)).max())


def _opening_moves(study: Study) -> Finding:
    ranked = study.tables.rank_moves(Position.start())
    return Finding({str(move): str(value) for move, value in sorted(ranked)})


def _longest_wins(study: Study) -> Finding:
    return _counter(np.equal(EVERY_CODE, code_of(_longest_win(study))))(study)


def _longest_example(study: Study) -> Finding:
    position = Position("cgl/2e/2L/c1G[E] w")
    reachable = "reachable" if study.tables.is_reachable(position) else "unreachable"
    value = study.tables.probe(position)
    return Finding(f"{value}, {reachable}", [np.array([WHOLE_GAME.indexer.index(position)])])


CLAIMS = [
    Claim(
        "reachable",
        "Positions that play from the start can reach, seen by the player to move, with a mirror "
        "image counted once. Terminal positions are counted but not expanded.",
        246_803_167,
        _counter(_ANY),
        effort=10,
    ),
    Claim("wins", "Reachable positions won by the player to move.", 196_773_087, _counter(_WINS)),
    Claim("losses", "Reachable positions lost by that player.", 47_347_380, _counter(_LOSSES)),
    Claim("draws", "Reachable positions that neither can win.", 2_682_700, _counter(_DRAWS)),
    Claim(
        "terminal-wins",
        "Reachable positions in which the mover can capture the lion.",
        140_298_614,
        _counter(_WINS, terminal=True),
    ),
    Claim(
        "terminal-losses",
        "Reachable positions in which the mover cannot, and the enemy lion has arrived.",
        7_018_985,
        _counter(_LOSSES, terminal=True),
    ),
    Claim("non-terminal", "The other reachable positions.", 99_485_568, _counter(_ANY, False)),
    Claim("non-terminal-wins", "The won ones among them.", 56_474_473, _counter(_WINS, False)),
    Claim("non-terminal-losses", "The lost ones among them.", 40_328_395, _counter(_LOSSES, False)),
    Claim("non-terminal-draws", "The drawn ones among them.", 2_682_700, _counter(_DRAWS, False)),
    Claim(
        "start",
        "The start's value for the first player, the capture of the lion included.",
        "loss in 78 plies",
        lambda study: Finding(str(study.tables.probe(Position.start()))),
    ),
    Claim(
        "opening-moves",
        "The value of each first move, the move itself included.",
        {
            "b1a2": "loss in 78 plies",
            "b1c2": "loss in 78 plies",
            "b2b3": "loss in 76 plies",
            "c1c2": "loss in 78 plies",
        },
        _opening_moves,
    ),
    Claim(
        "longest-win",
        "The most plies that a reachable position takes to win.",
        173,
        lambda study: Finding(_longest_win(study), _longest_wins(study).positions),
    ),
    Claim("longest-wins", "Reachable positions that take so long.", 12, _longest_wins),
    Claim(
        "longest-win-example",
        "The position cgl/2e/2L/c1G[E] w.",
        "win in 173 plies, reachable",
        _longest_example,
    ),
    Claim(
        "depths",
        "Reachable non-terminal positions by plies.",
        {str(plies): number for plies, number in enumerate(DEPTHS, 1)},
        lambda study: Finding(totals(study.codes[0])["by_plies"]),
        source="dobutsu-shogi-rta",
    ),
]
