"""Holding a record's move numbers against its moves, which shows where a line has been lost."""

from collections.abc import Callable

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.words import count
from retrozoo.games.records.draft import Draft

_Numbered = tuple[int, int, int]  # the plies before a move, its number, and its line


def check_numbers(draft: Draft, from_the_start: bool) -> list[str]:
    """Notes on wrong numbers. Numbers that end too high mean lost moves, and are an error.

    Records number each ply or each pair of plies, and some begin a pair with the second player.
    The way that fits best is taken as meant. A game from a set position may begin at any number.
    """
    numbered = [(n, m.number, m.line) for n, m in enumerate(draft.moves) if m.number is not None]
    ways: list[Callable[[int], int]] = [lambda plies: plies // 2, lambda plies: (plies + 1) // 2]
    if draft.is_kif or len(numbered) == len(draft.moves):
        ways = [lambda plies: plies, *([] if draft.is_kif else ways)]
    numbered += [(len(draft.moves), c.number, c.line) for c in draft.closings[:1] if c.number]
    if not numbered:
        return _check_sum(draft, 1)
    first = numbered[0]

    def wrong(way: Callable[[int], int]) -> list[tuple[_Numbered, int]]:
        base = 1 if from_the_start else first[1] - way(first[0])
        return [(each, base + way(each[0])) for each in numbered if each[1] != base + way(each[0])]

    if not (faults := min(map(wrong, ways), key=len)):
        return _check_sum(draft, first[1])
    (_, number, line), due = faults[0]
    if faults[-1][0] == numbered[-1] and numbered[-1][1] > faults[-1][1]:
        raise InvalidInputError(
            f"line {line}: a move is numbered {number} where {due} is due; are moves missing?"
        )
    return [f"On line {line}, a move is numbered {number} where {due} is due."]


def _check_sum(draft: Draft, first_number: int) -> list[str]:
    """Notes where a record gives another length than its moves have."""
    moves, tag = count(plies := len(draft.moves), "move"), draft.tags.get("PlyCount", "").strip()
    wrong = [("The PlyCount tag", tag)] if tag.isdigit() and tag != str(plies) else []
    for closing in draft.closings:
        if closing.plies not in (None, plies, plies + first_number - 1):
            wrong.append((f"Line {closing.line}", closing.words))
    return [f"{place} says {quote(said, 40)}, but the record has {moves}." for place, said in wrong]
