"""Whether the engine sees a run to the den in time, and whether a review sees a blunder."""

import random
from collections.abc import Iterator
from functools import cache
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

import retrozoo
from retrozoo import Engine, History, Position, Tablebase
from retrozoo.core.position import after_move, find_move, named_moves
from retrozoo.engine.limits import Limits
from retrozoo.engine.scores import MATE
from retrozoo.engine.searcher import Searcher
from retrozoo.engine.workspace import PROOF, RACE

RUNS, BLUNDERS, SECONDS_A_MOVE = 500, 100, 0.1
_SHORTEST, _LONGEST = 5, 9  # plies of a run
_DETOUR = 4  # plies by which a win may be longer than the shortest
_EVEN = 300  # the most that a position may score, to have a blunder planted in it


def measure(folder: Path, quick: bool) -> dict[str, float]:
    runs, blunders = (10, 4) if quick else (RUNS, BLUNDERS)
    seen = runs_seen(runs, time=SECONDS_A_MOVE)
    figures = {"runs": runs, "runs_seen_percent": 100 * seen / runs, "planted_blunders": blunders}
    with retrozoo.open_tablebase(folder) as tables:
        for game in ("jungle", "gorogoro", "greenwood"):
            found = blunders_found(tables, game, blunders)
            figures[f"{game}_blunders_found_percent"] = 100 * found / blunders
    return figures


def casual_game(game: str, seed: int) -> list[Position]:
    """The positions of a whole game between two engines that look 2 or 4 plies ahead."""
    levels = random.Random(seed).choices(("easy", "medium", "medium"), k=2)
    engines = [Engine(level=level, seed=seed) for level in levels]
    history = History(retrozoo.parse_position(game))
    positions = [history.position]
    while not history.ending() and not history.draw_offer():
        history.push(engines[len(history.moves) % 2].choose(history).move)
        positions.append(history.position)
    return positions


class Run(NamedTuple):
    position: Position
    plies: int | None  # of the mover's win
    defence: str | None  # or else the only move that stops the opponent's


class Prover:
    """Finds wins by trying every move that could matter, with no guesses."""

    def __init__(self, game: str = "jungle") -> None:
        self._searcher = Searcher(retrozoo.parse_position(game))
        self._searcher.begin(Limits())

    def wins(self, position: Position, plies: int, move: str | None = None) -> bool:
        codes = [find_move(position, move)[1]] if move else [*named_moves(position).values()]
        style = RACE if self._searcher.has_races else PROOF
        return bool(self._searcher.prove(position, codes, plies, MATE - plies, style).line)

    def shortest(self, position: Position) -> int | None:
        return next((n for n in range(1, _LONGEST + 1, 2) if self.wins(position, n)), None)

    def defences(self, position: Position) -> Iterator[str]:
        for move, code in named_moves(position).items():
            after = after_move(position, code)
            if after.result() or not self.wins(after, _LONGEST):
                yield move


def runs(prover: Prover) -> Iterator[Run]:
    """From each decisive game the position where its last run began, and perhaps the one before."""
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
        lengths = range(plies, plies + _DETOUR + 1, 2) if plies else ()
        seen += move == defence or any(prover.wins(position, n, move) for n in lengths)
    return seen


def planted(game: str) -> Iterator[tuple[Position, str]]:
    """From each game an even position, and a move that needlessly loses a piece or the game."""
    judge = Engine(seed=0)
    for seed in count():
        chance, positions = random.Random(seed), casual_game(game, seed)[:-1]
        spoils = _loses_game if seed % 2 else _loses_piece
        for position in chance.sample(positions, len(positions)):
            if abs(judge.choose(position, depth=4).score or 0) > _EVEN:
                continue
            moves = position.legal_moves()
            bad = [move for move in moves if spoils(position, move)]
            if 0 < len(bad) < len(moves):
                yield position, chance.choice(bad)
                break


def _loses_game(position: Position, move: str) -> bool:
    after = position.play(move)
    return not after.result() and _prover(position.game).wins(after, 3)


@cache
def _prover(game: str) -> Prover:
    return Prover(game)


def _loses_piece(position: Position, move: Any) -> bool:
    """The piece that moved is taken, and nothing can be taken in return. A chick is too little."""
    after = position.play(move)
    is_chick = position.game != "jungle" and after.pieces()[move.target] in "Pp"
    if _captures(position, [move]) or is_chick:
        return False
    takes = (after.play(reply) for reply in after.legal_moves() if reply.target == move.target)
    return any(not _captures(each, each.legal_moves()) for each in takes)


def _captures(position: Position, moves: list[Any]) -> bool:
    return not position.pieces().keys().isdisjoint(move.target for move in moves)


def blunders_found(tables: Tablebase, game: str, number: int, **options: Any) -> int:
    """A review judges each move by itself, so it is given the planted move alone."""
    found = 0
    for position, move in islice(planted(game), number):
        (record,) = retrozoo.parse_records(f"{position.fen()}\n{move}")
        (judged,) = retrozoo.review_record(tables, record, **options)["moves"]
        found += (judged["mark"] or judged["engine"]["mark"]) == "blunder"
    return found
