"""Finding puzzles in the tables, with as little reading as will give a good choice."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import compress
from string import ascii_lowercase

import numpy as np
from numpy.random import Generator

from retrozoo.core.arrays import Packed
from retrozoo.core.clock import MAX_DTZ
from retrozoo.core.errors import InvalidInputError, MissingTableError, whole_number, with_command
from retrozoo.core.move import Move, name_move
from retrozoo.core.position import Position, from_setup, game_of, setup_of
from retrozoo.core.rule_sets import STANDARD
from retrozoo.core.value_code import MAX_PLIES, wins_in
from retrozoo.games.registry import game_in, packing_of, selected_tables, selection_of, table_family
from retrozoo.games.selection import Selection
from retrozoo.games.tables import Table
from retrozoo.research.puzzles.solutions import Solutions, played_out, winning_moves
from retrozoo.research.puzzles.themes import THEMES, read_themes, themes_in, with_themes
from retrozoo.research.puzzles.variety import is_dull, most_varied
from retrozoo.research.scanning.sieve import BLOCK, Filters, Sieve
from retrozoo.tablebase.tablebase import Tablebase, files_of

USUAL_COUNT, MOST_PUZZLES = 12, 100_000

_CHOICE = 6  # good puzzles to choose among, for each that is wanted
_PATIENCE = 100_000  # positions to try for the sake of that choice, once there are enough puzzles
_FIRST_HELPING, _GROWTH = 16, 16
_SMALLEST_BATCH, _LARGEST_BATCH = 64, 1 << 14


@dataclass(frozen=True)
class Puzzle:
    """A position in which the player to move has exactly one winning move."""

    position: Position
    move: Move
    plies: int  # of the win, that move included
    line: tuple[Move, ...]  # a perfect game, which begins with that move
    themes: tuple[str, ...]


def find_puzzles(
    tables: Tablebase,
    game: str,
    material: str | None = None,
    *,
    plies: int,
    count: int = USUAL_COUNT,
    seed: int = 0,
    themes: str | Iterable[str] = (),
    rules: str = STANDARD,
    without: Iterable[str] = (),
    variant: object = None,
) -> list[Puzzle]:
    """Different puzzles that are won in so many plies: `count` of them, or all if there are fewer.

    Each has all the `themes`, such as "drop" and "not-in-check". A seed always gives the same ones.
    """
    _check_numbers(plies, count, seed)
    selection = selection_of(game, material or None, rules, without, variant)
    sources = _sources(tables, selection, plies)
    key, random = next(iter(sources)).key, np.random.default_rng(seed)
    wanted = read_themes(themes, key)
    found = _varied(tables, _wins(tables, sources, plies, random), plies, wanted, count)
    if found is None:
        return []
    puzzles = _distinct(_as_puzzles(found, themes_in(key), rules))[:count]
    return [
        _mirrored(puzzles[row]) if random.integers(2) else puzzles[row]
        for row in random.permutation(len(puzzles))
    ]


def _varied(
    tables: Tablebase, wins: Iterable[Packed], plies: int, themes: dict[str, bool], count: int
) -> Solutions | None:
    """Up to twice `count` puzzles among some wins, the best first, since some may be alike.

    It reads on until there is a good choice, or until there are enough and patience runs out.
    """
    pool, dull, size, good, tried = [], [], 0, 0, 0
    for packed in wins:
        found = with_themes(winning_moves(tables, packed, plies), themes, by_line=False)
        pool.append(found := with_themes(played_out(tables, found, plies), themes, by_line=True))
        dull.append(is_dull(found))
        size, good, tried = size + len(found.packed), good + (~dull[-1]).sum(), tried + len(packed)
        if good >= _CHOICE * count or (size >= 2 * count and tried * plies >= _PATIENCE):
            break
    if not size:
        return None
    found = Solutions(*map(np.concatenate, zip(*pool, strict=True)))
    return found.take(most_varied(found, np.concatenate(dull))[: 2 * count])


def _check_numbers(plies: int, count: int, seed: int) -> None:
    for name, number in (("plies", plies), ("count", count), ("seed", seed)):
        whole_number(name, number)
    if plies > MAX_PLIES:
        raise InvalidInputError(f"plies is {plies}; no table holds a win of over {MAX_PLIES}")
    if not wins_in(plies):
        raise InvalidInputError(
            f"plies is {plies}, but it counts both players' moves and the winner moves last, "
            "so it is odd: a win in two moves takes 3 plies"
        )
    if not 1 <= count <= MOST_PUZZLES:
        raise InvalidInputError(f"count is {count}; it must be from 1 to {MOST_PUZZLES:,}")


def _sources(tables: Tablebase, selection: Selection, plies: int) -> dict[Table, Selection]:
    """The tables to draw from, each with what to select in it. Missing ones are named at once.

    With no material, they are those of the game's usual set that have been built.
    """
    family, files = table_family(selection.game.name), files_of(tables)
    usual = [] if selection.materials else selected_tables(selection)
    if len(usual) > 1:
        built = files.present(usual) or {usual[0]}
        sources = {table: table.selection for table in usual if table in built}
    else:
        sources = {family.narrow(selection)[0]: selection}
    is_counted = family.has_dtz and plies > MAX_DTZ
    try:
        files.open(table := next(iter(sources)))
        if is_counted:
            files.open(table.dtz)
    except MissingTableError as error:
        if len(usual) > 1:
            raise with_command(error, selection.command("solve")) from None
        raise
    return sources


def _wins(
    tables: Tablebase, sources: dict[Table, Selection], plies: int, random: Generator
) -> Iterator[Packed]:
    """Every position that is won in so many plies, once, in batches that grow.

    Neighbours in a table look alike. So the blocks come in random order, and each gives only a
    small helping of its positions in the first round, and a larger one in each round after it.
    """

    @cache
    def sieve_of(table: Table) -> Sieve:
        reachable = table_family(table.key.game).has_reachable or None
        return Sieve(files_of(tables), sources[table], Filters(plies=plies, reachable=reachable))

    blocks = [(table, start) for table in sources for start in range(0, table.indexer.size, BLOCK)]
    left, salt = random.permutation(len(blocks)).tolist(), random.integers(1 << 62)
    helping, batch, waiting = slice(0, _FIRST_HELPING), _SMALLEST_BATCH, list[Packed]()
    while left:
        visited, left = left, []
        for number in visited:
            table, start = blocks[number]
            indices = sieve_of(table).entries(start)["index"]
            left += [number] * (len(indices) > helping.stop)
            if len(indices):
                chosen = np.random.default_rng([salt, number]).permutation(indices)[helping]
                waiting.append(table.indexer.positions(chosen))
            if waiting and (number == visited[-1] or sum(map(len, waiting)) >= batch):
                packed = random.permutation(np.concatenate(waiting))
                yield from np.array_split(packed, -(-len(packed) // _LARGEST_BATCH))
                waiting, batch = [], min(2 * batch, _LARGEST_BATCH)
        helping = slice(helping.stop, helping.stop * _GROWTH)


def _as_puzzles(found: Solutions, themes: list[str], rules: str) -> Iterator[Puzzle]:
    """A table may serve several rule sets, and its positions then lack the user's switches."""
    flags = np.column_stack([THEMES[name].test(found) for name in themes])
    positions = packing_of(game_in(found.packed).name).unpack(found.packed)
    for position, codes, own in zip(positions, found.lines.tolist(), flags, strict=True):
        line = tuple(name_move(game_of(position), code) for code in codes)
        position = from_setup(type(position), setup_of(position), rules)
        yield Puzzle(position, line[0], len(line), line, tuple(compress(themes, own)))


def _distinct(puzzles: Iterable[Puzzle]) -> list[Puzzle]:
    """Where both players have the same animals, a table has each position in both colours."""
    kept: dict[Position, Puzzle] = {}
    for puzzle in puzzles:
        swapped = puzzle.position.swapped()
        if swapped not in kept and swapped.mirrored() not in kept:
            kept[puzzle.position] = puzzle
    return list(kept.values())


def _mirrored(puzzle: Puzzle) -> Puzzle:
    """A table holds one of each two mirror images, which leans to the left."""
    files = ascii_lowercase[: game_of(puzzle.position).board.files]
    line = tuple(Move(move.translate(str.maketrans(files, files[::-1]))) for move in puzzle.line)
    return Puzzle(puzzle.position.mirrored(), line[0], puzzle.plies, line, puzzle.themes)
