"""Positions with exactly one winning move, their lines of play, and the themes that they show."""

from collections.abc import Callable, Iterable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from retrozoo.core.errors import InvalidInputError, unknown_name
from retrozoo.core.metrics import ALREADY_LOST, MAX_PLIES, WIN_IN_1, preference_of, sign_of
from retrozoo.core.types import (
    HAND,
    TURN,
    Flags,
    Ints,
    Packed,
    captured_piece,
    is_promotion,
    moved_piece,
    origin_of,
    target_of,
)
from retrozoo.games import dispatch
from retrozoo.games.registry import arrays_of, game_in
from retrozoo.storage.format import TableKey
from retrozoo.tablebase.arrays import best_move_mask, probe_codes
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.query.filters import as_words

_NOT = "not-"


class Candidates(NamedTuple):
    """Positions with one winning move, as parallel arrays."""

    rows: Ints  # in the array that they were taken from
    packed: Packed
    after: Packed  # the position after the winning move
    decoys: Ints  # wrong moves; those that lose at once count only beside a win in 1
    lines: Ints  # [row, ply]: moves as integers

    def take(self, rows: Ints | Flags) -> "Candidates":
        return Candidates(*(array[rows] for array in self))


def unique_wins(files: TableFiles, packed: Packed) -> Candidates:
    """Keep the positions in which one move wins, and no other even slowly. Lines hold that move."""
    rows, moves, after = arrays_of(game_in(packed).name).successors(packed)
    codes = probe_codes(files, after)
    wins = sign_of(codes) < 0
    chosen = wins & (np.bincount(rows[wins], minlength=len(packed)) == 1)[rows]
    is_plausible = (codes != WIN_IN_1) | np.isin(rows, rows[codes == ALREADY_LOST])
    decoys = np.bincount(rows[~wins & is_plausible], minlength=len(packed))
    kept = rows[chosen]
    return Candidates(kept, packed[kept], after[chosen], decoys[kept], moves[chosen, None])


def play_lines(
    files: TableFiles,
    found: Candidates,
    plies: int,
    length: int = MAX_PLIES,
    visit: Callable[[Ints, Packed], None] = lambda *_: None,
) -> Candidates:
    """Extend the lines of wins in `plies` to at most `length` moves.

    Among equally long defences, a line takes the one that a person would try: it does not give the
    lion away, and it captures, preferably the piece that has just moved. `visit` is called with
    each move but the last, and the position after it.
    """
    lines, packed = [found.lines[:, 0]], found.after
    for ply in range(1, min(plies, length)):
        visit(lines[-1], packed)
        rows, moves, after = arrays_of(game_in(packed).name).successors(packed)
        best = best_move_mask(rows, -preference_of(probe_codes(files, after)))
        rows, moves, after = rows[best], moves[best], after[best]
        appeal = np.sign(captured_piece(moves)) + (target_of(moves) == target_of(lines[-1][rows]))
        if ply == plies - 2:
            appeal -= 3 * in_check(after, passing=True)
        order = np.lexsort((-appeal, rows))
        chosen = order[np.searchsorted(rows, np.arange(len(packed)))]
        lines.append(moves[chosen])
        packed = after[chosen]
    return found._replace(lines=np.column_stack(lines))


def in_check(packed: Packed, passing: bool = False) -> Flags:
    """Return whether the mover's lion or den is threatened, or with `passing` the opponent's."""
    arrays, flags = arrays_of(game_in(packed).name), np.zeros(len(packed), np.bool_)
    if len(packed):
        states = arrays.states(packed).astype(np.int64)
        states[:, TURN] ^= passing
        dispatch.compile_for_game(_find_checks, *arrays.unpack(packed[:1]))(states, flags)
    return flags


def _find_checks(game: NamedTuple, states: Ints, flags: Flags) -> int:
    for row in range(flags.size):
        flags[row] = dispatch.in_check(game, states[row])
    return 0


class Theme(NamedTuple):
    test: Callable[[Candidates], Flags]
    game: str | None = None  # the only game that has this theme
    excluded_by: str | None = None  # the rule flag that makes it impossible
    plies: int = 1  # how much of the line the test reads


def _is_sacrifice(found: Candidates) -> Flags:
    first, reply = found.lines[:, 0], found.lines[:, 1:2]
    is_taken = (target_of(reply) == target_of(first)[:, None]).any(axis=1)
    return np.asarray(is_taken & (captured_piece(first) == 0))


def _ends_in_try(found: Candidates) -> Flags:
    game, last = game_in(found.packed), found.lines[:, -1]
    lions, ranks = [game.pieces["L"], game.pieces["l"]], target_of(last) // game.board.files
    far = np.where(moved_piece(last) == lions[0], game.board.ranks - 1, 0)
    is_lion = np.isin([moved_piece(last), captured_piece(last)], lions)
    return np.asarray(is_lion[0] & ~is_lion[1] & (ranks == far))


def _is_leap(found: Candidates) -> Flags:
    first, files = found.lines[:, 0], game_in(found.packed).board.files
    return np.isin(abs(target_of(first) - origin_of(first)), (1, files), invert=True)


def _gives_check(found: Candidates) -> Flags:
    return np.asarray(in_check(found.after) & (found.lines.shape[1] > 1))


THEMES = {
    "drop": Theme(lambda found: origin_of(found.lines[:, 0]) == HAND, "dobutsu", "no-drops"),
    "capture": Theme(lambda found: captured_piece(found.lines[:, 0]) != 0),
    "promotion": Theme(
        lambda found: is_promotion(found.lines[:, 0]) != 0, "dobutsu", "no-promotion"
    ),
    "leap": Theme(_is_leap, game="jungle"),
    "check": Theme(_gives_check, plies=2),
    "sacrifice": Theme(_is_sacrifice, plies=2),
    "try": Theme(_ends_in_try, "dobutsu", "no-try", plies=MAX_PLIES),
    "in-check": Theme(lambda found: in_check(found.packed)),
}
_INCOMPATIBLE = ({"drop", "capture"}, {"drop", "promotion"}, {"capture", "sacrifice"})


def possible_themes(key: TableKey) -> list[str]:
    """Return the themes that are possible in a table's game and rules."""
    return [
        name
        for name, theme in THEMES.items()
        if theme.game in (None, key.game) and theme.excluded_by not in key.rules.split(",")
    ]


def parse_themes(given: str | Iterable[str], key: TableKey) -> dict[str, bool]:
    """Parse names such as "drop,not-check" into {theme: wanted}, rejecting impossible requests."""
    wanted: dict[str, bool] = {}
    for word in as_words(given):
        name, is_wanted = word.removeprefix(_NOT), not word.startswith(_NOT)
        if name not in THEMES:
            names = possible_themes(key)
            raise unknown_name("theme", word, [*names, *(_NOT + each for each in names)])
        if wanted.setdefault(name, is_wanted) != is_wanted:
            raise InvalidInputError(f"no position is both {name} and {_NOT}{name}; keep one")
        if is_wanted and name not in possible_themes(key):
            where = f"under {THEMES[name].excluded_by}" if THEMES[name].game == key.game else "here"
            raise InvalidInputError(
                f"there is no {name} {where}; the themes of {key.game} "
                f"({key.rules} rules) are {', '.join(possible_themes(key))}"
            )
    for pair in combinations(filter(wanted.get, wanted), 2):
        if set(pair) in _INCOMPATIBLE:
            raise InvalidInputError(f"no move is both a {pair[0]} and a {pair[1]}; keep one")
    return {name: wanted[name] for name in possible_themes(key) if name in wanted}


def filter_themes(found: Candidates, wanted: dict[str, bool], by_line: bool) -> Candidates:
    """Filter by the themes that read beyond the first move if `by_line`, and else by the others."""
    for name, is_wanted in wanted.items():
        if (THEMES[name].plies > 1) == by_line:
            found = found.take(THEMES[name].test(found) == is_wanted)
    return found


def have_themes(files: TableFiles, packed: Packed, plies: Ints, wanted: dict[str, bool]) -> Flags:
    """Return which of some wins, of any lengths, have one winning move and the wanted themes."""
    found = filter_themes(unique_wins(files, packed), wanted, by_line=False)
    flags, length = np.zeros(len(packed), np.bool_), max(THEMES[name].plies for name in wanted)
    # How long a win takes affects a line's first moves only if it ends within two more.
    groups = np.minimum(plies[found.rows], length + 2)
    for each in np.unique(groups).tolist():
        lines = play_lines(files, found.take(groups == each), each, length)
        flags[filter_themes(lines, wanted, by_line=True).rows] = True
    return flags
