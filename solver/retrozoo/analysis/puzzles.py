"""Finding puzzles in the tables, with as little reading as will give a good choice.

Which of many won positions have just one winning move, and how each is then won.

What a puzzle is about. `retrozoo puzzles --help` says what each theme means.

Which of many puzzles make the best sheet.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations, compress
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from retrozoo.analysis.sample import BLOCK, Filters, RowFilter
from retrozoo.core.errors import (
    InvalidInputError,
    MissingTableError,
    unknown_name,
    whole_number,
    with_command,
)
from retrozoo.core.game import STANDARD
from retrozoo.core.metrics import DTZ, MAX_PLIES, WIN_IN_1, preference_of, sign_of, wins_in
from retrozoo.core.position import Move, Position, from_setup, game_of, name_move, setup_of
from retrozoo.core.types import (
    HAND,
    TURN,
    Flags,
    Ints,
    Packed,
    captured_piece,
    is_promotion,
    kind_of,
    moved_piece,
    origin_of,
    target_of,
)
from retrozoo.core.values import MAX_DTZ
from retrozoo.games.arrays import boards_in
from retrozoo.games.registry import arrays_of, game_in
from retrozoo.storage.format import TableKey
from retrozoo.tablebase.arrays import codes_of, is_best
from retrozoo.tablebase.registry import selected_tables, selection_of, table_family
from retrozoo.tablebase.table import Selection, Table
from retrozoo.tablebase.tablebase import Tablebase, files_of

DECOYS = 2  # the fewest wrong moves that a puzzle offers, not counting those that lose at once


class Solutions(NamedTuple):
    """Some puzzles, one a row."""

    packed: Packed
    after: Packed  # the winning move
    lines: Ints  # [row, ply]: the scalar rules' moves

    def take(self, rows: Ints | Flags) -> "Solutions":
        return Solutions(self.packed[rows], self.after[rows], self.lines[rows])


def winning_moves(tables: Tablebase, packed: Packed, plies: int) -> Solutions:
    """Of some wins in so many plies, those with one winning move among several plausible ones.

    A slower win spoils a puzzle too. The lines hold only that first move.
    """
    rows, moves, after = arrays_of(game_in(packed).name).successors(packed)
    codes = codes_of(files_of(tables), after)
    wins = sign_of(codes) < 0
    decoys = ~wins & ((codes != WIN_IN_1) | (plies == 1))
    is_puzzle = np.bincount(rows[wins], minlength=len(packed)) == 1
    is_puzzle &= np.bincount(rows[decoys], minlength=len(packed)) >= DECOYS
    chosen = wins & is_puzzle[rows]
    return Solutions(packed[rows[chosen]], after[chosen], moves[chosen, None])


def played_out(tables: Tablebase, found: Solutions, plies: int) -> Solutions:
    """The same puzzles with whole lines, less those whose line the 30-move rule would draw.

    Of equally long defences a line takes the one that a person would try: it does not give the
    lion away, and it captures, above all the piece that has just moved.
    """
    lines, packed = [found.lines[:, 0]], found.after
    quiet, stands = np.zeros(len(packed), np.int64), np.ones(len(packed), np.bool_)
    is_counted = plies > MAX_DTZ and game_in(packed).repetition.quiet_plies
    for ply in range(1, plies):
        if is_counted:
            quiet = np.where(captured_piece(lines[-1]), 0, quiet + 1)
            stands &= tables.probe_dtz_many(packed, quiet).outcomes != 0
        rows, moves, after = arrays_of(game_in(packed).name).successors(packed)
        best = is_best(rows, -preference_of(codes_of(files_of(tables), after)))
        rows, moves, after = rows[best], moves[best], after[best]
        appeal = np.sign(captured_piece(moves)) + (target_of(moves) == target_of(lines[-1][rows]))
        if ply == plies - 2:
            appeal -= 3 * in_check(after, passing=True)
        order = np.lexsort((-appeal, rows))
        chosen = order[np.searchsorted(rows, np.arange(len(packed)))]
        lines.append(moves[chosen])
        packed = after[chosen]
    return found._replace(lines=np.column_stack(lines)).take(stands)


def in_check(packed: Packed, passing: bool = False) -> Flags:
    """Whether the mover's lion or den is threatened, or after `passing` the opponent's."""
    game = game_in(packed)
    states = arrays_of(game.name).states(packed)
    states[:, TURN] ^= passing
    return np.fromiter(map(game.scalar.in_check, states.tolist()), np.bool_, len(packed))


_NOT = "not-"


class Theme(NamedTuple):
    test: Callable[[Solutions], Flags]
    needs_line: bool = False  # or else the first move tells
    game: str | None = None  # the only one that has it
    switch: str | None = None  # that rules it out


def _is_sacrifice(found: Solutions) -> Flags:
    first, reply = found.lines[:, 0], found.lines[:, 1:2]
    is_taken = (target_of(reply) == target_of(first)[:, None]).any(axis=1)
    return np.asarray(is_taken & (captured_piece(first) == 0))


def _ends_in_try(found: Solutions) -> Flags:
    game, last = game_in(found.packed), found.lines[:, -1]
    lions, ranks = [game.pieces["L"], game.pieces["l"]], target_of(last) // game.board.files
    far = np.where(moved_piece(last) == lions[0], game.board.ranks - 1, 0)
    is_lion = np.isin([moved_piece(last), captured_piece(last)], lions)
    return np.asarray(is_lion[0] & ~is_lion[1] & (ranks == far))


def _is_leap(found: Solutions) -> Flags:
    first, files = found.lines[:, 0], game_in(found.packed).board.files
    return np.isin(abs(target_of(first) - origin_of(first)), (1, files), invert=True)


def _gives_check(found: Solutions) -> Flags:
    return np.asarray(in_check(found.after) & (found.lines.shape[1] > 1))


def _drops(found: Solutions) -> Flags:
    return np.asarray(origin_of(found.lines[:, 0]) == HAND)


def _promotes(found: Solutions) -> Flags:
    return np.asarray(is_promotion(found.lines[:, 0]) != 0)


THEMES = {
    "drop": Theme(_drops, game="dobutsu", switch="no-drops"),
    "capture": Theme(lambda found: captured_piece(found.lines[:, 0]) != 0),
    "promotion": Theme(_promotes, game="dobutsu", switch="no-promotion"),
    "leap": Theme(_is_leap, game="jungle"),
    "check": Theme(_gives_check, needs_line=True),
    "sacrifice": Theme(_is_sacrifice, needs_line=True),
    "try": Theme(_ends_in_try, needs_line=True, game="dobutsu", switch="no-try"),
    "in-check": Theme(lambda found: in_check(found.packed)),
}
_AT_ODDS = ({"drop", "capture"}, {"drop", "promotion"}, {"capture", "sacrifice"})


def themes_in(key: TableKey) -> list[str]:
    """The themes that a table's game and rules allow."""
    return [
        name
        for name, theme in THEMES.items()
        if theme.game in (None, key.game) and theme.switch not in key.rules.split(",")
    ]


def read_themes(given: str | Iterable[str], key: TableKey) -> dict[str, bool]:
    """Whether each theme that a user names is wanted. What no puzzle could be is refused."""
    wanted: dict[str, bool] = {}
    words = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for word in (part.strip().lower() for each in words for part in str(each).split(",")):
        name, is_wanted = word.removeprefix(_NOT), not word.startswith(_NOT)
        if name not in THEMES:
            names = themes_in(key)
            raise unknown_name("theme", word, [*names, *(_NOT + each for each in names)])
        if wanted.setdefault(name, is_wanted) != is_wanted:
            raise InvalidInputError(f"no puzzle is both {name} and {_NOT}{name}; keep one")
        if is_wanted and name not in themes_in(key):
            where = f"under {THEMES[name].switch}" if THEMES[name].game == key.game else "here"
            raise InvalidInputError(
                f"there is no {name} {where}; the themes of {key.game} "
                f"({key.rules} rules) are {', '.join(themes_in(key))}"
            )
    for pair in combinations(filter(wanted.get, wanted), 2):
        if set(pair) in _AT_ODDS:
            raise InvalidInputError(f"no move is both a {pair[0]} and a {pair[1]}; keep one")
    return {name: wanted[name] for name in themes_in(key) if name in wanted}


def with_themes(found: Solutions, wanted: dict[str, bool], by_line: bool) -> Solutions:
    """The puzzles that agree with the themes that need a whole line, or with the others."""
    for name, is_wanted in wanted.items():
        if THEMES[name].needs_line == by_line:
            found = found.take(THEMES[name].test(found) == is_wanted)
    return found


def is_dull(found: Solutions) -> Flags:
    """Whether the winning move is the first that anyone would try, or the position looks silly."""
    return _takes_a_gift(found) | _runs_for_the_den(found) | _looks_contrived(found)


def most_varied(found: Solutions, dull: Flags) -> Ints:
    """The rows in the order in which to use them.

    Dull puzzles come last. Before them come those that repeat an earlier one's winning move, and
    the rest take turns by the kind of piece and by whether it is dropped.
    """
    game, first = game_in(found.packed), found.lines[:, 0]
    kinds = kind_of(moved_piece(first))
    repeats = _repeats(dull, kinds, arrays_of(game.name).actions_of_moves(game.board, first))
    turns = _repeats(dull, repeats, kinds, origin_of(first) == HAND)
    return np.lexsort((turns, repeats, dull))


def _repeats(*columns: Ints | Flags) -> Ints:
    """For each row, how many earlier ones are equal to it in all columns."""
    _, groups = np.unique(np.column_stack(columns), axis=0, return_inverse=True)
    order, repeats = np.argsort(groups.ravel(), kind="stable"), np.empty(groups.size, np.int64)
    in_order = groups.ravel()[order]
    repeats[order] = np.arange(order.size) - np.searchsorted(in_order, in_order)
    return repeats


def _takes_a_gift(found: Solutions) -> Flags:
    """It captures, and cannot be captured in return. In a win in 1 there is no more to expect."""
    first = found.lines[:, 0]
    rows, replies, _ = arrays_of(game_in(found.packed).name).successors(found.after)
    gifts = (captured_piece(first) != 0) & (found.lines.shape[1] > 1)
    gifts[rows[target_of(replies) == target_of(first[rows])]] = False
    return np.asarray(gifts)


def _runs_for_the_den(found: Solutions) -> Flags:
    """One animal makes all the winner's moves, and each brings it nearer to where it ends."""
    board, own = game_in(found.packed).board, found.lines[:, ::2]
    dens = [square for square, terrain in board.terrain.items() if terrain == "den"]
    goal = target_of(own[:, -1:])

    def distance(squares: Ints) -> Ints:
        ranks, files = np.subtract(np.divmod(squares, board.files), np.divmod(goal, board.files))
        return np.asarray(abs(ranks) + abs(files))

    nears = distance(target_of(own)) < distance(origin_of(own))
    is_run = (nears & (moved_piece(own) == moved_piece(own[:, :1]))).all(axis=1)
    return np.asarray(is_run & np.isin(goal[:, 0], dens))


def _looks_contrived(found: Solutions) -> Flags:
    """The lions have drawn level, or a chick has been dropped on the far rank, where it is stuck.

    The tables are full of such positions, and games between people are not.
    """
    game = game_in(found.packed)
    if not game.promotions:
        return np.zeros(len(found.packed), np.bool_)
    boards = boards_in(game, arrays_of(game.name).states(found.packed))
    chick, lion = game.pieces["C"], game.pieces["L"]
    own, other = ((boards == piece).any(axis=2).argmax(axis=1) for piece in (lion, -lion))
    is_stuck = (boards[:, -1] == chick) | (boards[:, 0] == -chick)
    return np.asarray((own >= other) | is_stuck.any(axis=1))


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
            files.open(table.with_metric(DTZ))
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
    def sieve_of(table: Table) -> RowFilter:
        reachable = table_family(table.key.game).has_reachable or None
        return RowFilter(
            files_of(tables), sources[table], Filters(plies=plies, reachable=reachable)
        )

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
    positions = arrays_of(game_in(found.packed).name).unpack(found.packed)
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
