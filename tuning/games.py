"""Fast self-play games, recorded as training positions for the evaluation."""

import random
import re
from pathlib import Path

import numpy as np

from retrozoo import Engine, History, Position, jungle
from retrozoo.core.position import after_move, raw_moves
from retrozoo.core.types import captured_piece, kind_of, moved_piece, origin_of, target_of
from retrozoo.engine.eval.jungle import TO_DEN
from retrozoo.games.jungle.rules import CAT, DOG
from retrozoo.runtime.files import open_output

NODES = 2500
_MAX_HALFMOVE_CLOCK = 24
_RANDOM_PLIES = 70  # at most, before the engine takes over
_RANDOM_MOVE_RATE = 0.02  # after the opening, so that bad moves are seen too

PLY = np.dtype(
    [
        ("position", jungle.pack([]).dtype),
        ("score", np.int16),  # of the search, for the player to move
        ("calm", np.bool_),  # the best move is no capture, and no den is threatened
        ("continued", np.bool_),  # the next row is the position after the engine's own move
    ]
)


def record_games(path: Path, games: int, seed: int) -> None:
    engine, rng = Engine(seed=seed), random.Random(seed)
    rows = [row for _ in range(games) for row in _play_game(engine, rng)]
    with open_output(path) as file:
        np.save(file, np.array(rows, PLY))


def _random_opening(rng: random.Random) -> Position:
    """Remove some animals from the start, and play random moves, mostly forward.

    From the start itself, the engine would mostly play balanced positions, which teach little.
    """
    missing = rng.sample("ELTPWDCR", rng.choice((0, 0, 0, 0, 1, 2, 3, 4)))
    missing += [letter.lower() for letter in missing]
    missing += [rng.choice("ELTPWDCR"), rng.choice("eltpwdcr")][: rng.choice((0, 0, 1, 2))]
    board = jungle.Position.start().fen().split()[0]
    squares = re.sub(rf"\d|[{''.join(missing)}.]", _as_dots, board)
    position = jungle.Position(re.sub(r"\.+", lambda dots: str(len(dots[0])), squares) + " w")
    for _ in range(rng.randint(4, _RANDOM_PLIES) * (16 - len(missing)) // 16):
        if not (moves := raw_moves(position)):
            break
        position = after_move(position, *rng.choices(moves, [*map(_opening_weight, moves)]))
    return position


def _as_dots(match: re.Match[str]) -> str:
    return "." * (int(match[0]) if match[0].isdigit() else 1)


def _opening_weight(move: int) -> float:
    """Return a move's relative probability. Captures and strong animals' advances are favoured."""
    before, after = (TO_DEN[moved_piece(move), at] for at in (origin_of(move), target_of(move)))
    is_eager = kind_of(moved_piece(move)) not in (CAT, DOG) and 2 < after < before
    return 5 if is_eager or captured_piece(move) else 1


def _play_game(engine: Engine, rng: random.Random) -> list[tuple[object, int, bool, bool]]:
    """Play until the search finds a mate or the game stalls, and return a PLY row for each move."""
    history, rows = History(_random_opening(rng)), []
    while not history.ending() and not history.draw_offer():
        position, choice = history.position, engine.choose(history, nodes=NODES)
        is_last = choice.value is not None or history.quiet_plies >= _MAX_HALFMOVE_CLOCK
        is_followed = not is_last and rng.random() > _RANDOM_MOVE_RATE
        is_calm = not (
            choice.value or history.in_check() or choice.move.target in position.pieces()
        )
        rows.append((jungle.pack([position])[0], choice.score or 0, is_calm, is_followed))
        if is_last:
            return rows
        history.push(choice.move if is_followed else rng.choice(position.legal_moves()))
    return [*rows[:-1], (*rows[-1][:3], False)] if rows else []
