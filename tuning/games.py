"""Quick games of the engine against itself, as positions to learn from."""

import random
import re
from pathlib import Path

import numpy as np

from retrozoo import Engine, History, Position, jungle
from retrozoo.core.position import after_move, raw_moves
from retrozoo.core.types import captured_piece, kind_of, moved_piece, origin_of, target_of
from retrozoo.engine.eval.jungle import TO_DEN
from retrozoo.games.jungle.rules import CAT, DOG
from retrozoo.runtime.files import output_file

NODES = 2500
_LULL = 24  # plies without a capture
_RANDOM_PLIES = 70  # at most, before the engine takes over
_SLIP = 0.02  # the share of later moves that are random, so that bad ideas are seen too

PLY = np.dtype(
    [
        ("position", jungle.pack([]).dtype),
        ("score", np.int16),  # of the search, for the player to move
        ("calm", np.bool_),  # no capture is due and no den is threatened
        ("continued", np.bool_),  # the next row is the position after the engine's own move
    ]
)


def record_games(path: Path, games: int, seed: int) -> None:
    engine, chance = Engine(seed=seed), random.Random(seed)
    rows = [row for _ in range(games) for row in _game(engine, chance)]
    with output_file(path) as file:
        np.save(file, np.array(rows, PLY))


def _start(chance: random.Random) -> Position:
    """A position after random moves, mostly forward, from the usual start less some animals.

    From the start itself the engine would spend most of its time on even and quiet positions,
    which teach little.
    """
    missing = chance.sample("ELTPWDCR", chance.choice((0, 0, 0, 0, 1, 2, 3, 4)))
    missing += [letter.lower() for letter in missing]
    missing += [chance.choice("ELTPWDCR"), chance.choice("eltpwdcr")][: chance.choice((0, 0, 1, 2))]
    board = jungle.Position.start().fen().split()[0]
    squares = re.sub(rf"\d|[{''.join(missing)}.]", _as_dots, board)
    position = jungle.Position(re.sub(r"\.+", lambda dots: str(len(dots[0])), squares) + " w")
    for _ in range(chance.randint(4, _RANDOM_PLIES) * (16 - len(missing)) // 16):
        if not (codes := raw_moves(position)):
            break
        position = after_move(position, *chance.choices(codes, [*map(_appeal, codes)]))
    return position


def _as_dots(match: re.Match[str]) -> str:
    return "." * (int(match[0]) if match[0].isdigit() else 1)


def _appeal(move: int) -> float:
    """Strong animals advance, and weak ones tend to stay at home."""
    before, after = (TO_DEN[moved_piece(move), at] for at in (origin_of(move), target_of(move)))
    is_eager = kind_of(moved_piece(move)) not in (CAT, DOG) and 2 < after < before
    return 5 if is_eager or captured_piece(move) else 1


def _game(engine: Engine, chance: random.Random) -> list[tuple[object, int, bool, bool]]:
    """It ends when the search sees the end, or after a long lull."""
    history, rows = History(_start(chance)), []
    while not history.ending() and not history.draw_offer():
        position, choice = history.position, engine.choose(history, nodes=NODES)
        is_last = choice.value is not None or history.quiet_plies >= _LULL
        is_followed = not is_last and chance.random() > _SLIP
        is_calm = not (
            choice.value or history.in_check() or choice.move.target in position.pieces()
        )
        rows.append((jungle.pack([position])[0], choice.score or 0, is_calm, is_followed))
        if is_last:
            return rows
        history.push(choice.move if is_followed else chance.choice(position.legal_moves()))
    return [*rows[:-1], (*rows[-1][:3], False)] if rows else []
