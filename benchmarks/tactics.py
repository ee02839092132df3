"""Tactical tests: whether the engine sees a race to the den, and a review finds a blunder."""

import random
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

import retrozoo
from retrozoo import Engine, History, Position, Tablebase
from retrozoo.core.position import after_move, find_move, game_of, named_moves, raw_moves
from retrozoo.core.types import captured_piece, kind_of, moved_piece, target_of
from retrozoo.engine.iterative import Searcher
from retrozoo.engine.state import PROOF, RACE
from retrozoo.engine.types import MATE, Limits

RUNS, MOVE_SECONDS = 500, 0.1
BLUNDERS = {"jungle": 100, "gorogoro": 100, "greenwood": 40}  # Greenwood's games are slow
_NODES = 20_000  # for a move of a casual game, or a quick evaluation
_MAX_PLIES = {"greenwood": 300}  # two weak engines could shuffle forever
_SHORTEST, _LONGEST = 5, 9  # plies of a run
_SLACK = 4  # plies by which a win may be longer than the shortest
_MAX_SCORE = 300  # the greatest score of a position in which a blunder is planted


def measure(folder: Path, quick: bool) -> dict[str, float]:
    runs = 10 if quick else RUNS
    seen = runs_seen(runs, time=MOVE_SECONDS)
    figures = {"runs": runs, "runs_seen_percent": 100 * seen / runs}
    with retrozoo.open_tablebase(folder) as tables:
        for game, number in BLUNDERS.items():
            figures[f"{game}_blunders"] = number = 2 if quick else number
            found = blunders_found(tables, game, number)
            figures[f"{game}_blunders_found_percent"] = 100 * found / number
    return figures


def casual_game(game: str, seed: int) -> list[Position]:
    """Return the positions of a game between two engines that search 2 or 4 plies."""
    levels = random.Random(seed).choices(("easy", "medium", "medium"), k=2)
    engines = [Engine(level=level, seed=seed) for level in levels]
    history = History(retrozoo.parse_position(game))
    positions = [history.position]
    while not history.ending() and not history.draw_offer():
        history.push(engines[len(history.moves) % 2].choose(history, nodes=_NODES).move)
        positions.append(history.position)
        if len(history.moves) == _MAX_PLIES.get(game):
            break
    return positions


class Run(NamedTuple):
    position: Position
    plies: int | None  # of the mover's win
    defence: str | None  # or else the only move that stops the opponent's


class Prover:
    """Proves wins by exhaustive search, with no static evaluation."""

    def __init__(self, game: str = "jungle") -> None:
        self._searcher = Searcher(retrozoo.parse_position(game))
        self._searcher.begin(Limits())
        self._style = RACE if self._searcher.has_races else PROOF

    def wins(self, position: Position, plies: int, move: str | None = None) -> bool:
        moves = [find_move(position, move)[1]] if move else [*named_moves(position).values()]
        return bool(self._searcher.prove(position, moves, plies, MATE - plies, self._style).line)

    def loses_soon(self, position: Position, move: int) -> bool:
        """Return whether the opponent wins within two moves of this one."""
        return not self._searcher.prove(position, [move], 4, 4 - MATE + 1, self._style).line

    def shortest(self, position: Position) -> int | None:
        return next((n for n in range(1, _LONGEST + 1, 2) if self.wins(position, n)), None)

    def defences(self, position: Position) -> Iterator[str]:
        for name, move in named_moves(position).items():
            after = after_move(position, move)
            if after.result() or not self.wins(after, _LONGEST):
                yield name


def runs(prover: Prover) -> Iterator[Run]:
    """Yield, from each decisive game, the position where the winning race began.

    The position before it follows, if the loser had exactly one defence there.
    """
    for seed in count():
        positions, lengths = casual_game("jungle", seed), []
        if not positions[-1].result():
            continue
        for position in positions[-2::-2]:
            if (plies := prover.shortest(position)) is None:
                break
            lengths.append(plies)
        if lengths and lengths[-1] >= _SHORTEST:
            before, position = positions[-2 * len(lengths) - 1 :][:2]
            yield Run(position, lengths[-1], None)
            if len(defences := list(islice(prover.defences(before), 2))) == 1:
                yield Run(before, None, defences[0])


def runs_seen(number: int, **limits: Any) -> int:
    prover, seen = Prover(), 0
    for position, plies, defence in islice(runs(prover), number):
        move = Engine(seed=0).choose(position, **limits).move
        lengths = range(plies, plies + _SLACK + 1, 2) if plies else ()
        seen += move == defence or any(prover.wins(position, n, move) for n in lengths)
    return seen


def planted_blunders(game: str) -> Iterator[tuple[Position, str]]:
    """Yield a balanced position from each game, with a move that loses a piece or the game."""
    judge, prover = Engine(seed=0), Prover(game)
    for seed in count():
        rng, positions = random.Random(seed), casual_game(game, seed)[:-1]
        spoils = prover.loses_soon if seed % 2 else _loses_piece
        for position in rng.sample(positions, len(positions)):
            if abs(judge.choose(position, depth=4, nodes=_NODES).score or 0) > _MAX_SCORE:
                continue
            moves = named_moves(position)
            bad = [name for name, move in moves.items() if spoils(position, move)]
            if 0 < len(bad) < len(moves):
                yield position, rng.choice(bad)
                break


def _loses_piece(position: Position, move: int) -> bool:
    """Return whether the moved piece can be captured with no capture in return.

    A chick does not count, even if it promotes, since its captor gets only a chick.
    """
    kind = game_of(position).kinds[kind_of(moved_piece(move))]
    if captured_piece(move) or kind.name == "chick":
        return False
    after = after_move(position, move)
    takes = (after_move(after, r) for r in raw_moves(after) if target_of(r) == target_of(move))
    return any(not any(map(captured_piece, raw_moves(each))) for each in takes)


def blunders_found(tables: Tablebase, game: str, number: int, **options: Any) -> int:
    """Count the planted blunders that a review marks, each reviewed as a one-move game."""
    found = 0
    for position, move in islice(planted_blunders(game), number):
        (record,) = retrozoo.parse_records(f"{position.fen()}\n{move}")
        (judged,) = retrozoo.review_record(tables, record, **options)["moves"]
        found += (judged["mark"] or judged["engine"]["mark"]) == "blunder"
    return found
