"""Playing a draft out under the rules, from whichever start it fits."""

import re
from dataclasses import replace

from retrozoo.core.errors import IllegalMoveError, InvalidInputError, at_place, quote
from retrozoo.core.history import History, advance, counters_at_start
from retrozoo.core.move import Move
from retrozoo.core.position import Position, after_move, game_of, notation_of
from retrozoo.core.scalar import target_of
from retrozoo.games.parse import Reading, with_rules
from retrozoo.games.records.closings import PLAYER_TAGS, closing_in_comment
from retrozoo.games.records.customs import customs_of
from retrozoo.games.records.draft import Draft, WrittenLine
from retrozoo.games.records.foreign import Misfit, explain_misfit
from retrozoo.games.records.numbering import check_numbers
from retrozoo.games.records.record import NO_RESULT, Record, Variation
from retrozoo.games.records.results import foul_in, settle_result
from retrozoo.games.records.starts import Start, possible_starts
from retrozoo.notation.move_list import MoveList

_MOST_NOTES = 20
_COMMAND = re.compile(r"\[%[^][]*\]")  # within a comment of PGN, such as [%clk 0:01:00]


def replay(draft: Draft, reading: Reading) -> Record | InvalidInputError:
    """Where a record does not name its game, it is the first in which all its moves are legal."""
    if not (draft.headed or draft.moves) and draft.closings:
        draft.refuse(draft.closings[0].line, f"{quote(draft.closings[0].words)} ends no game")
    if draft.problem:
        return draft.problem
    draft, misfits = _closed_by_comment(draft), []
    try:
        for start in possible_starts(draft, reading):
            if isinstance(start, InvalidInputError):
                misfits.append(Misfit(start))
            elif isinstance(found := _under_fitting_rules(draft, start), Misfit):
                misfits.append(found)
            else:
                return replace(found, notes=_all_notes(draft, start, found))
    except InvalidInputError as error:
        return error
    return explain_misfit(draft, misfits)


def _closed_by_comment(draft: Draft) -> Draft:
    """A record that says nothing else of its result may give it in its last comment.

    After PGN's `*`, "White wins" may only judge the position, but a resignation is a fact.
    """
    said = {closing.words for closing in draft.closings} | {draft.tags.get("Result", "?").strip()}
    if said - {NO_RESULT, "?", ""} or not draft.moves:
        return draft
    last = draft.moves[-1]
    words = [text for comment in last.comments if (text := _COMMAND.sub("", comment).strip())]
    closing = closing_in_comment(words[-1], last.line, draft.tags) if words else None
    if not closing or (NO_RESULT in said and not re.search("(?i)resign|投了|time", closing.words)):
        return draft
    note = f"The last comment, {quote(closing.words, 60)}, is taken to state the result."
    return replace(draft, closings=[closing], notes=[*draft.notes, note])


def _all_notes(draft: Draft, start: Start, record: Record) -> tuple[str, ...]:
    notes = [*record.notes, *check_numbers(draft, start.is_usual)]
    if start.is_usual and draft.tags.get("SetUp") == "1":
        notes.append("The SetUp tag announces a FEN tag, but there is none.")
    if (more := len(notes) - _MOST_NOTES) > 1:
        half = _MOST_NOTES // 2  # those on the rules come first, and those on the result last
        notes[half:-half] = [f"{more:,} more notes are left out."]
    return tuple(notes)


def _under_fitting_rules(draft: Draft, start: Start) -> Record | Misfit:
    """Under the rules in force, unless the record needs the switch that the sites play with.

    The two rules part only where one of them ends the game. So the record is played again only if
    they disagree on the last position that it reached, or if a variation was illegal. Where our
    rule stands but theirs would give another result, a note says so.
    """
    position, ours = start.history.start, _Replay(draft, start)
    switch = customs_of(position.game).switch
    if not switch or switch in position.rules.split(","):
        return ours.outcome
    try:
        switched = with_rules(position, rules := f"{position.rules},{switch}")
    except InvalidInputError:  # it contradicts another switch
        return ours.outcome
    last = ours.history.position
    if not ours.lost_variations and last.result() == with_rules(last, rules).result():
        return ours.outcome
    history = History(switched, *counters_at_start(start.history))
    theirs = _Replay(draft, start._replace(history=history))
    if isinstance(theirs.outcome, Misfit):
        return theirs.outcome if isinstance(ours.outcome, Misfit) else ours.outcome
    if need := _need(draft, ours, theirs):
        note = f"The game is read under {switch}, the rule of lishogi and pychess: {need}."
        return replace(theirs.outcome, notes=(note, *theirs.outcome.notes))
    assert isinstance(ours.outcome, Record)
    differs = theirs.outcome.result not in (ours.outcome.result, NO_RESULT)
    if differs and not ours.outcome.stated_result:
        note = f"Under {switch}, the rule of lishogi and pychess, it is {theirs.outcome.result}."
        return replace(ours.outcome, notes=(*ours.outcome.notes, note))
    return ours.outcome


def _need(draft: Draft, ours: "_Replay", theirs: "_Replay") -> str | None:
    """Why a record needs the sites' switch, if it does."""
    standard, switched = ours.outcome, theirs.outcome
    assert isinstance(switched, Record)
    plies = len(ours.history.moves)
    if isinstance(standard, Misfit) or plies < len(switched.moves):
        return f"without it the game would have ended at ply {plies}, with a lion on the far rank"
    if standard.result == switched.result:
        return "a variation needs it" if theirs.lost_variations < ours.lost_variations else None
    # KIF and lishogi's letters come from lishogi, whose library does not write the result.
    from_lishogi = draft.is_kif or notation_of(standard.start) == "lishogi"
    stated = switched.stated_result
    if switched.result == stated or (from_lishogi and not stated and switched.history.ending()):
        return f"without it the result would be {standard.result}"
    return None


class _Replay:
    """One attempt at a draft, from one start under one set of rules."""

    def __init__(self, draft: Draft, start: Start) -> None:
        self.history, self.lost_variations = start.history.copy(), 0
        self._draft, self._notes = draft, [*start.notes, *draft.notes]
        self.outcome = self._play(start)

    def _play(self, start: Start) -> Record | Misfit:
        draft, history, reader = self._draft, self.history, MoveList()
        main, steps, foul = draft.main, [], None
        for ply, written in enumerate(main.moves, 1):
            position = history.position
            try:
                steps.append((position, *reader.read(position, written.text)))
            except InvalidInputError as error:
                if ply == len(main.moves) and isinstance(error, IllegalMoveError):
                    foul = foul_in(draft, position, error)
                if not foul:
                    error = at_place(error, f"line {written.line}, ply {ply}")
                    return Misfit(error, ply, game_of(position), start.is_usual)
                self._notes.append(f"The last move, {quote(written.text)}, {foul}.")
            else:
                advance(history, *steps[-1][1:])
        line = self._annotated(main, steps, reader, None)
        result, stated, notes = settle_result(draft, history, bool(foul))
        said = (line.comments, line.glyphs, line.variations, line.seconds)
        return Record(history, result, _tags(draft), *said, stated, (*self._notes, *notes))

    def _annotated(
        self,
        line: WrittenLine,
        steps: list[tuple[Position, Move, int]],
        reader: MoveList,
        last_target: int | None,
    ) -> Variation:
        """The moves of a line that were played as `steps`, with all that is said of them.

        What cannot be played is kept as a comment: a variation with an illegal move, and a foul at
        the end.
        """
        comments, variations = {0: list(line.comments)}, dict[int, list[Variation]]()
        played = dict(enumerate(line.moves[: len(steps)], 1))
        for (ply, written), (position, _, code) in zip(played.items(), steps, strict=True):
            comments[ply] = list(written.comments)
            for other in written.variations:
                if variation := self._variation(other, position, reader, last_target):
                    variations.setdefault(ply, []).append(variation)
                else:
                    comments[ply].append(str(other))
            last_target = target_of(code)
        if unplayed := line.moves[len(steps) :]:
            comments[len(steps)].append(str(WrittenLine(unplayed)))
        return Variation(
            [move for _, move, _ in steps],
            {ply: texts for ply, texts in comments.items() if texts},
            {ply: list(move.glyphs) for ply, move in played.items() if move.glyphs},
            variations,
            {ply: move.seconds for ply, move in played.items() if move.seconds is not None},
        )

    def _variation(
        self, line: WrittenLine, position: Position, reader: MoveList, last_target: int | None
    ) -> Variation | None:
        """A slip in a variation must not lose the game, so it is only noted."""
        reader, steps = reader.branch(last_target), []
        for written in line.moves:
            try:
                steps.append((position, *reader.read(position, written.text)))
            except InvalidInputError as error:
                self.lost_variations += 1
                self._notes.append(
                    f"A variation is kept as a comment: on line {written.line}, {error}."
                )
                return None
            position = after_move(position, steps[-1][2])
        return self._annotated(line, steps, reader, last_target) if steps else None


def _tags(draft: Draft) -> dict[str, str]:
    """The start is the history's to keep. The players are White and Black, whatever else too."""
    tags = {name: value for name, value in draft.tags.items() if name not in ("FEN", "SFEN")}
    for tag, *others in PLAYER_TAGS.values():
        other = next((tags[name] for name in others if name in tags), None)
        if other and tags.get(tag, "") in ("", "?"):
            tags[tag] = other
    for closing in draft.closings:
        if closing.termination:
            tags.setdefault("Termination", closing.termination)
    return tags
