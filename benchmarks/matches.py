"""Whole games: the levels against each other, and `hard` against random and perfect opponents."""

import random
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

import pyffish

import retrozoo
from retrozoo import Engine, History, Side, Tablebase
from retrozoo.engine.types import LEVELS

Player: TypeAlias = Callable[[History], str]

# Where `hard` searches, it gets a small part of its usual budget, so that the matches take minutes.
HARD_NODES = {"jungle": 50_000, "gorogoro": 10_000, "greenwood": 10_000}


def measure(folder: Path, quick: bool) -> dict[str, float]:
    pairing, refereed, against_random = (4, 10, 2) if quick else (200, 1000, 100)
    figures: dict[str, float] = {}
    with retrozoo.open_tablebase(folder) as tables:
        lengths = [plies_to_win_dobutsu(tables, seed) for seed in range(refereed)]
        wins = [plies for plies in lengths if plies]
        figures |= {"dobutsu_games": refereed, "dobutsu_wins_as_second_player": len(wins)}
        figures |= {"dobutsu_longest_win_plies": max(wins, default=0), "games_a_pairing": pairing}
        for game in ("dobutsu", "jungle"):
            for lower, higher in pairwise(LEVELS):
                share = points(tables, game, higher, lower, pairing) / pairing
                figures[f"{game}_{higher}_against_{lower}_percent"] = 100 * share
        figures["games_against_random"] = against_random
        for game in ("gorogoro", "greenwood"):
            share = points(tables, game, "hard", "random", against_random) / against_random
            figures[f"{game}_hard_against_random_percent"] = 100 * share
    return figures


def player(tables: Tablebase, kind: str, seed: int) -> Player:
    """Return a player: an engine level, "random", or "perfect" for any of a table's best moves."""
    choose = random.Random(seed).choice
    if kind == "random":
        return lambda history: choose(history.position.legal_moves())
    if kind == "perfect":

        def best(history: History) -> str:
            ranked = tables.rank_moves(history.position)
            return choose([move for move, value in ranked if value == ranked[0][1]])

        return best
    engine, budget = Engine(tables, level=kind, seed=seed), HARD_NODES if kind == "hard" else {}
    return lambda history: engine.choose(history, nodes=budget.get(history.position.game)).move


def play_game(game: str, first: Player, second: Player) -> History:
    """Play a whole game, accepting any draw that the rules offer."""
    history = History(retrozoo.parse_position(game))
    while not history.ending():
        if history.draw_offer():
            history.accept_draw()
        else:
            history.push((second if len(history.moves) % 2 else first)(history))
    return history


def points(tables: Tablebase, game: str, ours: str, theirs: str, games: int) -> float:
    """Return the score of `ours`, alternating the first move. A draw is half a point."""
    total = 0.0
    for number in range(games):
        side = Side.SECOND if number % 2 else Side.FIRST
        players = [player(tables, ours, 2 * number), player(tables, theirs, 2 * number + 1)]
        ending = play_game(game, *(players if side is Side.FIRST else players[::-1])).ending()
        total += ending.winner is side if ending and ending.winner else 0.5
    return total


def plies_to_win_dobutsu(tables: Tablebase, seed: int) -> int | None:
    """Return the plies that `hard` needs to win as second player, or None. pyffish referees."""
    opponent = player(tables, "perfect" if seed % 2 else "random", seed)
    moves = play_game("dobutsu", opponent, player(tables, "hard", seed)).moves
    game = "dobutsu", pyffish.start_fen("dobutsu"), moves
    if pyffish.legal_moves(*game):  # it raises an error at any move that it does not allow
        return None
    for_first = pyffish.game_result(*game) * (-1) ** len(moves)
    return len(moves) if for_first < 0 else None
