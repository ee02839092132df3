"""Puzzles: positions with exactly one winning move, found in the tables and tagged with themes.

`find_puzzles` draws random batches of wins of the requested length. It keeps those with a unique
winning move, plays out their lines, and filters them by theme, all on arrays. It stops reading once
it has enough to choose from, and prefers puzzles that are varied and not obvious.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import compress
from string import ascii_lowercase

import numpy as np
from numpy.random import Generator

from retrozoo.core.errors import (
    InvalidInputError,
    MissingTableError,
    whole_number,
    with_command,
)
from retrozoo.core.game import STANDARD
from retrozoo.core.metrics import DTZ, MAX_PLIES, wins_in
from retrozoo.core.position import Move, Position, from_setup, game_of, move_from_raw, setup_of
from retrozoo.core.types import (
    HAND,
    Flags,
    Ints,
    Packed,
    captured_piece,
    kind_of,
    moved_piece,
    origin_of,
    target_of,
)
from retrozoo.core.values import MAX_DTZ
from retrozoo.games.arrays import boards_of_states
from retrozoo.games.registry import arrays_of, game_in
from retrozoo.tablebase.query.filters import Filters
from retrozoo.tablebase.query.rows import BLOCK, RowFilter, row_filters
from retrozoo.tablebase.query.themes import (
    THEMES,
    Candidates,
    filter_themes,
    parse_themes,
    play_lines,
    possible_themes,
    unique_wins,
)
from retrozoo.tablebase.registry import make_selection, selected_tables, table_family
from retrozoo.tablebase.table import Selection, Table
from retrozoo.tablebase.tablebase import Tablebase, files_of

DEFAULT_COUNT, MAX_PUZZLES = 12, 100_000

_MIN_DECOYS = 2  # wrong moves in a puzzle, not counting those that lose at once
_OVERSAMPLING = 6  # good candidates to collect for each puzzle that is wanted
_SEARCH_BUDGET = 100_000  # positions times plies to try for that, once there are enough puzzles
_FIRST_QUOTA, _GROWTH = 16, 16  # positions per block in the first round; its factor per round
_MIN_BATCH, _MAX_BATCH = 64, 1 << 14


@dataclass(frozen=True)
class Puzzle:
    """A position in which the player to move has exactly one winning move."""

    position: Position
    move: Move
    plies: int  # the length of the win, including `move`
    line: tuple[Move, ...]  # a perfect game, which begins with `move`
    themes: tuple[str, ...]


def find_puzzles(
    tables: Tablebase,
    game: str,
    material: str | None = None,
    *,
    plies: int,
    count: int = DEFAULT_COUNT,
    seed: int = 0,
    themes: str | Iterable[str] = (),
    rules: str = STANDARD,
    without: Iterable[str] = (),
    variant: object = None,
) -> list[Puzzle]:
    """Return `count` distinct puzzles that are won in `plies`, or all if there are fewer.

    Each has all the `themes`, such as "drop" and "not-in-check". A seed always gives the same ones.
    """
    _validate_numbers(plies, count, seed)
    selection = make_selection(game, material or None, rules, without, variant)
    sources = _source_tables(tables, selection, plies)
    key, random = next(iter(sources)).key, np.random.default_rng(seed)
    wanted = parse_themes(themes, key)
    found = _best_candidates(
        tables, _random_wins(tables, sources, plies, random), plies, wanted, count
    )
    if found is None:
        return []
    puzzles = _distinct(_as_puzzles(found, possible_themes(key), rules))[:count]
    return [
        _mirrored(puzzles[row]) if random.integers(2) else puzzles[row]
        for row in random.permutation(len(puzzles))
    ]


def _validate_numbers(plies: int, count: int, seed: int) -> None:
    for name, number in (("plies", plies), ("count", count), ("seed", seed)):
        whole_number(name, number)
    if plies > MAX_PLIES:
        raise InvalidInputError(f"plies is {plies}; no table holds a win of over {MAX_PLIES}")
    if not wins_in(plies):
        raise InvalidInputError(
            f"plies is {plies}, but it counts both players' moves and the winner moves last, "
            "so it is odd: a win in two moves takes 3 plies"
        )
    if not 1 <= count <= MAX_PUZZLES:
        raise InvalidInputError(f"count is {count}; it must be from 1 to {MAX_PUZZLES:,}")


def _source_tables(tables: Tablebase, selection: Selection, plies: int) -> dict[Table, Selection]:
    """Return the tables to draw from, each with its selection, or raise if one is missing.

    If no material is given, these are the tables of the game's default set that have been built.
    """
    family, files = table_family(selection.game.name), files_of(tables)
    default_set = [] if selection.materials else selected_tables(selection)
    if len(default_set) > 1:
        built = files.present(default_set) or {default_set[0]}
        sources = {table: table.selection for table in default_set if table in built}
    else:
        sources = {family.table_and_filter(selection)[0]: selection}
    needs_dtz = family.has_dtz and plies > MAX_DTZ
    try:
        files.open(table := next(iter(sources)))
        if needs_dtz:
            files.open(table.with_metric(DTZ))
    except MissingTableError as error:
        if len(default_set) > 1:
            raise with_command(error, selection.command("solve")) from None
        raise
    return sources


def _random_wins(
    tables: Tablebase, sources: dict[Table, Selection], plies: int, random: Generator
) -> Iterator[Packed]:
    """Yield every position that is won in `plies` once, in random order and growing batches.

    Neighbours in a table look alike. So blocks are visited in random order, and each gives only a
    few of its positions in the first round, and more in each later round.
    """

    @cache
    def filter_of(table: Table) -> RowFilter:
        filters = Filters(plies=range(plies, plies + 1))
        if table_family(table.key.game).has_reachable:
            filters["reachable"] = True
        return row_filters(files_of(tables), sources[table], filters)[0]

    blocks = [(table, start) for table in sources for start in range(0, table.indexer.size, BLOCK)]
    left, salt = random.permutation(len(blocks)).tolist(), random.integers(1 << 62)
    quota, batch, pending = slice(0, _FIRST_QUOTA), _MIN_BATCH, list[Packed]()
    while left:
        visited, left = left, []
        for number in visited:
            table, start = blocks[number]
            indices = filter_of(table).entries(start)["index"]
            left += [number] * (len(indices) > quota.stop)
            if len(indices):
                chosen = np.random.default_rng([salt, number]).permutation(indices)[quota]
                pending.append(table.indexer.positions(chosen))
            if pending and (number == visited[-1] or sum(map(len, pending)) >= batch):
                packed = random.permutation(np.concatenate(pending))
                yield from np.array_split(packed, -(-len(packed) // _MAX_BATCH))
                pending, batch = [], min(2 * batch, _MAX_BATCH)
        quota = slice(quota.stop, quota.stop * _GROWTH)


def _best_candidates(
    tables: Tablebase, wins: Iterable[Packed], plies: int, themes: dict[str, bool], count: int
) -> Candidates | None:
    """Return the best 2 * `count` puzzles among `wins`, leaving room to drop duplicates.

    Reading stops when there is a good choice, or there are enough and the search budget is spent.
    """
    pool, dull, size, good, tried = [], [], 0, 0, 0
    for packed in wins:
        found = unique_wins(files_of(tables), packed)
        found = filter_themes(found.take(found.decoys >= _MIN_DECOYS), themes, by_line=False)
        found = filter_themes(_complete_lines(tables, found, plies), themes, by_line=True)
        pool.append(found)
        dull.append(_is_dull(found))
        size, good, tried = size + len(found.packed), good + (~dull[-1]).sum(), tried + len(packed)
        if good >= _OVERSAMPLING * count or (size >= 2 * count and tried * plies >= _SEARCH_BUDGET):
            break
    if not size:
        return None
    found = Candidates(*map(np.concatenate, zip(*pool, strict=True)))
    return found.take(_order_by_variety(found, np.concatenate(dull))[: 2 * count])


def _complete_lines(tables: Tablebase, found: Candidates, plies: int) -> Candidates:
    """Complete the puzzles' lines, and drop those that the 30-move rule would draw."""
    clocks, still_won = np.zeros(len(found.rows), np.int64), np.ones(len(found.rows), np.bool_)

    def apply_clock(moves: Ints, after: Packed) -> None:
        if plies > MAX_DTZ and game_in(after).repetition.halfmove_limit:
            clocks[:] = np.where(captured_piece(moves), 0, clocks + 1)
            still_won[tables.probe_dtz_many(after, clocks).outcomes == 0] = False

    return play_lines(files_of(tables), found, plies, visit=apply_clock).take(still_won)


def _is_dull(found: Candidates) -> Flags:
    """Return whether the winning move is obvious or the position is unnatural."""
    return _takes_free_piece(found) | _is_den_race(found) | _looks_contrived(found)


def _order_by_variety(found: Candidates, dull: Flags) -> Ints:
    """Return the rows in order of preference.

    Dull puzzles come last, and before them those that repeat an earlier puzzle's winning move. The
    rest alternate between kinds of piece, and between drops and board moves.
    """
    game, first = game_in(found.packed), found.lines[:, 0]
    kinds = kind_of(moved_piece(first))
    repeats = _count_repeats(dull, kinds, arrays_of(game.name).actions_of_moves(game.board, first))
    turns = _count_repeats(dull, repeats, kinds, origin_of(first) == HAND)
    return np.lexsort((turns, repeats, dull))


def _count_repeats(*columns: Ints | Flags) -> Ints:
    """Count, for each row, the earlier rows that equal it in every column."""
    _, groups = np.unique(np.column_stack(columns), axis=0, return_inverse=True)
    order, repeats = np.argsort(groups.ravel(), kind="stable"), np.empty(groups.size, np.int64)
    in_order = groups.ravel()[order]
    repeats[order] = np.arange(order.size) - np.searchsorted(in_order, in_order)
    return repeats


def _takes_free_piece(found: Candidates) -> Flags:
    """Return whether the first move captures an undefended piece, in a win longer than 1 ply."""
    first = found.lines[:, 0]
    rows, replies, _ = arrays_of(game_in(found.packed).name).successors(found.after)
    is_free = (captured_piece(first) != 0) & (found.lines.shape[1] > 1)
    is_free[rows[target_of(replies) == target_of(first[rows])]] = False
    return np.asarray(is_free)


def _is_den_race(found: Candidates) -> Flags:
    """Return whether the solution is one animal walking straight to the den."""
    board, own = game_in(found.packed).board, found.lines[:, ::2]
    dens = [square for square, terrain in board.terrain.items() if terrain == "den"]
    goal = target_of(own[:, -1:])

    def distance(squares: Ints) -> Ints:
        ranks, files = np.subtract(np.divmod(squares, board.files), np.divmod(goal, board.files))
        return np.asarray(abs(ranks) + abs(files))

    nears = distance(target_of(own)) < distance(origin_of(own))
    is_run = (nears & (moved_piece(own) == moved_piece(own[:, :1]))).all(axis=1)
    return np.asarray(is_run & np.isin(goal[:, 0], dens))


def _looks_contrived(found: Candidates) -> Flags:
    """Return whether the lions have met or passed, or a chick is stuck on the far rank.

    Such positions are common in the tables and rare in real games.
    """
    game = game_in(found.packed)
    if not game.promotions:
        return np.zeros(len(found.packed), np.bool_)
    boards = boards_of_states(game, arrays_of(game.name).states(found.packed))
    chick, lion = game.pieces["C"], game.pieces["L"]
    own, other = ((boards == piece).any(axis=2).argmax(axis=1) for piece in (lion, -lion))
    is_stuck = (boards[:, -1] == chick) | (boards[:, 0] == -chick)
    return np.asarray((own >= other) | is_stuck.any(axis=1))


def _as_puzzles(found: Candidates, themes: list[str], rules: str) -> Iterator[Puzzle]:
    """Convert rows to puzzles under the user's `rules`, which may differ from the table's."""
    flags = np.column_stack([THEMES[name].test(found) for name in themes])
    positions = arrays_of(game_in(found.packed).name).unpack(found.packed)
    for position, moves, own in zip(positions, found.lines.tolist(), flags, strict=True):
        line = tuple(move_from_raw(game_of(position), move) for move in moves)
        position = from_setup(type(position), setup_of(position), rules)
        yield Puzzle(position, line[0], len(line), line, tuple(compress(themes, own)))


def _distinct(puzzles: Iterable[Puzzle]) -> list[Puzzle]:
    """Drop colour-swapped duplicates, which a table has if both sides have the same animals."""
    kept: dict[Position, Puzzle] = {}
    for puzzle in puzzles:
        swapped = puzzle.position.swapped()
        if swapped not in kept and swapped.mirrored() not in kept:
            kept[puzzle.position] = puzzle
    return list(kept.values())


def _mirrored(puzzle: Puzzle) -> Puzzle:
    """Mirror a puzzle, since the tables' canonical positions all lean to the left."""
    files = ascii_lowercase[: game_of(puzzle.position).board.files]
    line = tuple(Move(move.translate(str.maketrans(files, files[::-1]))) for move in puzzle.line)
    return Puzzle(puzzle.position.mirrored(), line[0], puzzle.plies, line, puzzle.themes)
