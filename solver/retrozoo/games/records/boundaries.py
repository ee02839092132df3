"""Where one game ends and the next begins. A second game begins only where the rest is one.

Readers cut a text wherever a game might begin: at a header, after an ending, and at a move
numbered 1. A slip of the pen can look like any of these, so a doubtful cut has to prove itself.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import groupby, pairwise

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.games.records.draft import Draft, WrittenLine, WrittenMove, check_length
from retrozoo.games.records.record import Record

FoundGame = tuple[int, Record | InvalidInputError]  # after the line where it begins
Replay = Callable[[Draft], Record | InvalidInputError]


def games_of(drafts: Iterable[Draft], replay: Replay) -> Iterator[FoundGame]:
    """Gather drafts from one certain cut to the next, and settle the doubtful cuts between."""
    parts: list[Draft] = []
    headed = False
    for draft in drafts:
        if parts and _is_new_game(draft, parts[-1], headed):
            _note_restart(parts[-1], draft)
            yield from _settle(parts, replay)
            parts, headed = [], False
        parts.append(draft)
        headed |= draft.headed
    if parts:
        yield from _settle(parts, replay)


def _is_new_game(draft: Draft, before: Draft, headed: bool) -> bool:
    """Whether a draft is a game of its own, be its moves legal or not.

    It takes two signs, since a slip can give one: a header and a start, two tags, a closing and
    then a first move, or a header and a move numbered 1. In a text with no headers, the numbers 1
    and 2 are enough. `headed` says whether the game so far has one.
    """
    numbers = draft.numbers
    if draft.apart or (draft.headed and draft.starts):
        return True
    if not draft.moves:
        return len(draft.tags) > 1 or bool(draft.tags.keys() & before.tags and before.closings)
    if before.closings:
        return numbers[0] == 1 if numbers else draft.line > before.closings[-1].line
    return numbers[:1] == [1] if draft.headed else numbers[:2] == [1, 2] and not headed


def _note_restart(before: Draft, draft: Draft) -> None:
    if not (before.closings or draft.headed or draft.apart):
        before.notes.append(f"The game stops with no result, and line {draft.line} begins another.")


def _settle(parts: list[Draft], replay: Replay) -> Iterator[FoundGame]:
    """Parts with doubtful cuts are one game if they can be. If not, each cut stands on its own."""
    whole = replay(joined := _joined(parts))
    if isinstance(whole, Record):
        yield joined.line, whole
        return
    groups = [parts[:1]]
    for before, part in pairwise(parts):
        may_begin = before.closings or part.headed or not groups[-1][0].headed
        if may_begin and part.moves and isinstance(replay(part), Record):
            _note_restart(before, part)
            groups.append([])
        groups[-1].append(part)
    if len(groups) > 1:
        yield from ((group[0].line, replay(_joined(group))) for group in groups)
    else:
        yield from _as_several(joined, replay) or [(joined.line, whole)]


def _joined(parts: list[Draft]) -> Draft:
    """Some drafts as one game. Moves after a closing or a header are then its `problem`."""
    first, *rest = parts
    if not rest:
        return first
    main = WrittenLine(list(first.moves), list(first.main.comments))
    whole = replace(
        first,
        main=main,
        tags=dict(first.tags),
        closings=list(first.closings),
        notes=list(first.notes),
    )
    for part in rest:
        if part.moves and whole.closings:
            move, ending = quote(part.moves[0].text, 40), quote(whole.closings[0].words, 40)
            whole.refuse(part.line, f"{move} comes after the ending {ending}, and begins no game")
        elif part.moves and part.headed:
            whole.refuse(part.line, "a header stands among the moves, and begins no game")
        for name, value in part.tags.items():
            whole.add_tag(name, value, part.line)
        if part.main.comments and main.moves:  # the parts must stay as they are
            last = main.moves[-1]
            main.moves[-1] = replace(last, comments=last.comments + part.main.comments)
        main.moves += part.moves
        whole.closings += part.closings
        whole.notes += part.notes
        whole.problem = whole.problem or part.problem
        check_length(whole)
    return whole


def _as_several(draft: Draft, replay: Replay) -> list[FoundGame]:
    """Bare moves that are not one game may be a game a paragraph, or else a game a line.

    A division is taken only if every part is a legal game of two moves or more. If neither is, it
    gives nothing, and the error of the whole stands.
    """
    if draft.headed or draft.numbers or draft.problem:
        return []
    lines = [list(moves) for _, moves in groupby(draft.moves, lambda move: move.line)]
    paragraphs: list[list[WrittenMove]] = [list(moves) for moves in lines[:1]]
    for above, moves in pairwise(lines):
        if moves[0].line > above[0].line + 1:
            paragraphs.append([])
        paragraphs[-1] += moves
    for unit, games in (("paragraph", paragraphs), ("line", lines)):
        if len(games) > 1 and all(len(moves) > 1 for moves in games):
            note = f"The moves are not one game, so each {unit} is read as one."
            parts = [Draft(moves[0].line, main=WrittenLine(moves), notes=[note]) for moves in games]
            parts[0].main.comments, parts[-1].closings = draft.main.comments, draft.closings
            parts[0].notes += draft.notes
            found: list[FoundGame] = []
            for part in parts:
                if not isinstance(record := replay(part), Record):
                    break
                found.append((part.line, record))
            else:
                return found
    return []
