"""Playing a draft out under the rules, from whichever start it fits.

Where a game may have begun, and under which rules.

Saying what a text seems to be, when it is no record of a game that we play.

A game's result: what its moves decide, what its record states, and why the two differ.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from retrozoo.core.errors import (
    IllegalMoveError,
    InvalidInputError,
    MatingDropError,
    at_place,
    quote,
    unknown_name,
)
from retrozoo.core.game import STANDARD, Game
from retrozoo.core.history import (
    Ending,
    History,
    advance,
    counters_at_start,
    counters_of,
    draws_played_past,
    perpetual_checker,
)
from retrozoo.core.position import Move, Position, after_move, game_of, notation_of
from retrozoo.core.text import format_count, normalized
from retrozoo.core.types import Side, target_of
from retrozoo.formats.position import ParseOptions, read_history, rule_flags_by_game, with_rules
from retrozoo.formats.record import DRAWN, NO_RESULT, RESULTS, Record, Variation, dialect_of
from retrozoo.formats.unparsed import (
    DECLARED,
    FOUL,
    FOULED,
    LOST,
    PLAYER_TAGS,
    STRANGER,
    WON,
    Closing,
    Draft,
    Located,
    WrittenLine,
    check_numbers,
    closing_in_comment,
    read_closing,
)
from retrozoo.games.registry import (
    GAME_NAMES,
    GAME_WITH_VARIANTS,
    SOLVED_GAMES,
    defined_type,
    definition_named,
    game_named,
)
from retrozoo.notation.moves import MoveList

_FILES = {
    r"<(?:\?xml[^>]*>\s*<)?(?:!DOCTYPE )?svg": "a picture",
    r"<(?:!DOCTYPE|html|head|body)": "a web page",
    r"<\?xml": "XML",
    r"%PDF-": "a PDF document",
    r"\{\\rtf": "a word processor's document",
    r'\[?\s*\{\s*"[^"\n]*"\s*:': "JSON",
    r"\(\s*;\s*[A-Z]{1,2}\[": "SGF, a record of Go",
}
# Moves that none of our games has.
_MOVES = {
    "chess": r"(?:[a-h]x)?[a-h][1-8][+#]?|O-O.*|0-0.*|Q.*[1-8][+#]?|[a-h](?:2-?[a-h]4|7-?[a-h]5)",
    "xiangqi": r"[炮砲馬马車车兵卒相象仕士將将帥帅].[平進进退].|[CHREAPK][1-9][-+=.][1-9]",
}
_CHESS_BOARD = re.compile(r"(?:[1-8KQRBNPkqrbnp]{1,8}/){7}[1-8KQRBNPkqrbnp]{1,8}\s")
_JUNGLE_MOVE = re.compile(r"[ELTPJWDCR]?[a-g][1-9][-x]?[a-g][1-9]|[ELTPJWDCR]x?[a-g][1-9]")
_OPENING = 4  # plies that show which game is being played
_OURS = "retrozoo reads Dōbutsu, Jungle, Goro goro and shogi"


class Misfit(NamedTuple):
    """Why a draft is no game from one start."""

    error: InvalidInputError
    ply: int = 0  # of the move that failed; 0 if the start itself did
    game: Game | None = None
    from_usual_start: bool = False


def check_kind_of_text(text: str) -> None:
    head = text[:500].lstrip()
    for sign, kind in _FILES.items():
        if re.match(sign, head, re.IGNORECASE):
            raise InvalidInputError(
                f"the record seems to be {kind}; give PGN, KIF, CSA or moves, as plain text"
            )


def require_reviewable(record: Record, seconds: float) -> None:
    """Refuse a game that neither tables nor a search would judge, unless its record names it."""
    if seconds > 0 or record.start.game in SOLVED_GAMES or "Variant" in record.tags:
        return
    title = game_of(record.start).title
    if other_name := dialect_of(record.start.game).pgn_name:
        title = f"{other_name.lower()} ({title})"
    said = "".join(f" {note}" for note in record.notes)
    raise InvalidInputError(
        f"this seems to be a game of {title}, with {format_count(len(record.moves), 'move')} and the "
        f"result {record.result}; it has no tables, so only a search can review it, and that "
        f"needs a time above 0.{said}"
    )


def explain_misfit(draft: Draft, misfits: Sequence[Misfit]) -> InvalidInputError:
    """The error from the start that got furthest, with a word on what the record seems to be.

    Moves that fail at once may be of a game that we do not play, or from another start. They may
    also be Jungle's, though another game happened to take more of them.
    """
    error, ply, game, from_usual_start = max(
        misfits, key=lambda misfit: (misfit.ply, isinstance(misfit.error, IllegalMoveError))
    )
    opening = [move.text for move in draft.moves[:_OPENING]]
    is_named = game_named(draft.tags.get("Variant", ""))
    if ply <= _OPENING and not is_named and (other := _other_game(draft, opening)):
        return type(error)(f"line {draft.line}: this seems to be a game of {other}; {_OURS}")
    if ply == 1 and draft.is_kif and not (from_usual_start or draft.diagram) and draft.starts:
        return type(error)(f"{error}; the 手合割 is shogi's, and no Dōbutsu handicap")
    if not (game and from_usual_start):
        return error
    advice = "if the game began elsewhere, give that position with --start or a FEN tag"
    jungle = next((each for each in misfits if each.game and each.game.name == "jungle"), None)
    if jungle and ply <= _OPENING and _is_jungle(opening) and game.name != "jungle":
        error, game = jungle.error, jungle.game
    if game and game.name == "jungle":
        return type(error)(
            f"{error}. The moves seem to be Jungle's, but fit neither its start nor the mirror "
            f"image; {advice}, and if it had house rules, name them with --rules"
        )
    if ply == 1 and isinstance(error, IllegalMoveError):
        return type(error)(f"{error}; {advice}")
    return error


def _other_game(draft: Draft, opening: list[str]) -> str | None:
    if any(_CHESS_BOARD.search(start.text) for start in draft.starts):
        return "chess"
    for game, form in _MOVES.items():
        if 2 * sum(bool(re.fullmatch(form, move)) for move in opening) >= len(opening) > 0:
            return game
    return None


def _is_jungle(opening: list[str]) -> bool:
    """Whether all the moves could be Jungle's, and one of them could not be Dōbutsu's."""
    fit = all(_JUNGLE_MOVE.fullmatch(move) for move in opening)
    return fit and any(re.search("[d-g5-9]", move) for move in opening)


def foul_in(draft: Draft, position: Position, error: IllegalMoveError) -> str | None:
    """Why an illegal last move is no fault of the record's, if the game was lost by it."""
    if position.result():
        return None
    if isinstance(error, MatingDropError):
        return "drops a chick to give mate, which loses the game; it is kept as a comment"
    if any(closing.is_foul for closing in draft.closings):
        return "is the foul that lost the game; it is kept as a comment"
    return None


def settle_result(draft: Draft, history: History, foul: bool) -> tuple[str, str | None, list[str]]:
    """The result, the stated one, and notes. After a `foul`, the player to move has lost.

    A draw offer that stands at the end is taken, unless the record states a winner.
    """
    notes = _played_past(history)
    stated = _stated(draft, history, foul, notes)
    if offer := history.draw_offer():
        if stated in (None, DRAWN):
            history.accept_draw()
        else:
            notes.append(f"The record states {stated}, though a draw was on offer: {offer}.")
    mover = history.position.to_move
    ending = Ending(mover.opponent, "the other made a foul") if foul else history.ending()
    if not ending:
        if stated and draft.moves and not draft.closings:
            notes.append("The moves stop with no result after them, so the last may be missing.")
        return stated or NO_RESULT, stated, notes
    if stated not in (None, RESULTS[ending.winner]):
        notes.append(f"The record states {stated}, but {ending}.{_why(history, stated)}")
    return RESULTS[ending.winner], stated, notes


def _stated(draft: Draft, history: History, foul: bool, notes: list[str]) -> str | None:
    """A result after the moves prevails over the tag, and both over words such as "resigns"."""
    closings = sorted(draft.closings, key=lambda closing: not closing.is_result)
    if (tag := draft.tags.get("Result", "").strip()) not in ("", "?"):
        if closing := read_closing(normalized(tag), draft.line, draft.tags):
            closings.insert(
                sum(c.is_result for c in closings), closing._replace(words=f"Result {tag}")
            )
        else:
            notes.append(f"The Result tag says {quote(tag, 40)}, which is no result.")
    meant = [(_meant(closing, history, foul), closing) for closing in closings]
    if not (said := [each for each in meant if each[0] not in (NO_RESULT, STRANGER)]):
        notes += (
            f"{quote(closing.words, 40)} does not tell which player won, so it states no result."
            for result, closing in meant
            if result == STRANGER
        )
        return None
    stated, first = said[0]
    if other := next((closing for result, closing in said if result != stated), None):
        both = " and ".join(quote(c.words, 40) for c in (first, other))
        notes.append(f"The record says both {both}, which disagree; it is taken to state {stated}.")
    return stated


def _meant(closing: Closing, history: History, foul: bool) -> str:
    mover = history.position.to_move
    if closing.meaning == DECLARED and (ending := history.ending()) and ending.winner:
        return RESULTS[ending.winner]
    if closing.meaning in (LOST, FOUL) or (foul and closing.meaning == FOULED):
        return RESULTS[mover.opponent]
    return RESULTS[mover] if closing.meaning in (WON, FOULED, DECLARED) else closing.meaning


def _why(history: History, stated: str | None) -> str:
    """How another program may have come to a win where repetition draws."""
    ending = history.ending()
    if history.position.result() or not ending or ending.winner:
        return ""
    checker: Side | None = perpetual_checker(history)
    if checker and stated == RESULTS[checker.opponent]:
        return (
            f" The {checker} player gave perpetual check, which loses in shogi and in "
            "Fairy-Stockfish's Goro goro, but draws here."
        )
    return f" {dialect_of(history.start.game).on_repetition}".rstrip()


def _played_past(history: History) -> list[str]:
    custom = dialect_of(history.start.game).on_repetition
    return [
        f"At ply {ply} the game could have been drawn, since {reason}, but it went on."
        + (custom and f" {custom}")
        for ply, reason in draws_played_past(history)[:1]
    ]


_NO_VARIANT = ("", "?", "standard", "from position", "normal")
_GOROGORO_PLUS = re.compile(r"goro ?goro ?(?:plus|\+)", re.IGNORECASE)  # pychess's name for both


class Start(NamedTuple):
    history: History  # with no moves yet
    is_usual: bool  # whether it is where a game begins, and not a set position
    notes: tuple[str, ...] = ()


def possible_starts(draft: Draft, reading: ParseOptions) -> Iterator[Start | InvalidInputError]:
    """The likeliest first. A record that does not name its game may be of any.

    A record's own position prevails over the user's `start`, and that over a mere name of a game.
    """
    game = _variant(draft)
    given = reading.start or game
    named = len(draft.starts) == 1 and game_named(draft.starts[0].text)
    if draft.starts and not (named and reading.start and not draft.top_gives_handicap):
        texts = draft.starts
    else:
        texts = [Located(text, draft.line) for text in ([given] if given else GAME_NAMES)]
    for text, line in texts:
        try:
            yield from _set_up(text, game, draft, reading)
        except InvalidInputError as error:
            yield at_place(error, f"line {line}")


def _variant(draft: Draft) -> str | None:
    variant = draft.tags.get("Variant", "")
    if _GOROGORO_PLUS.fullmatch(variant):
        if not draft.starts or re.search(r"\[\w*[LNln]", draft.starts[0].text):
            raise InvalidInputError(
                f"line {draft.line}: this is Goro goro plus, with a lance and a knight in each "
                "hand; retrozoo plays only the plain start"
            )
        return "gorogoro"
    if definition_named(variant):
        return GAME_WITH_VARIANTS
    if not (game := game_named(variant)) and variant.lower() not in _NO_VARIANT:
        raise at_place(unknown_name("variant", variant, GAME_NAMES), f"line {draft.line}")
    return game


def _set_up(text: str, game: str | None, draft: Draft, reading: ParseOptions) -> Iterator[Start]:
    """What a position or a game's name stands for in a draft.

    The user's handicap, variant and rules prevail over the record's tags. A name can give several
    starts, the likeliest first: KIF has the giver of a handicap at the top, and some sites mirror
    Jungle's start.
    """
    is_usual = bool(game_named(text))
    tagged = draft.tags.get("Handicap", "").lower().replace(",", " ").split()
    without = (reading.without or tagged) if is_usual else ()
    tagged_variant = defined_type(
        draft.tags.get("Definition") or definition_named(draft.tags.get("Variant", ""))
    )
    notation, variant = reading.notation or draft.notation, reading.variant or tagged_variant
    given = read_history(text, ParseOptions(STANDARD, tuple(without), notation, variant))
    if game not in (None, given.position.game):
        title = game_of(given.position).title
        raise InvalidInputError(f"the variant is {game}, but the position is one of {title}")
    start, notes = _under_rules(given.position, draft.tags.get("Rules") or STANDARD, reading.rules)
    if tagged_variant not in (None, type(start)):
        notes += (f"The record has another variant, but is read as {game_of(start).title}.",)
    if note := draft.start_notes.get(text):
        notes += (note,)
    counters = counters_of(given)
    if draft.is_kif and not is_usual and draft.moves and draft.moves[0].number:
        counters = counters._replace(ply=draft.moves[0].number)
    if without and draft.top_gives_handicap:
        yield Start(History(start.swapped()), is_usual, notes)
    yield Start(History(start, *counters), is_usual, notes)
    if is_usual and dialect_of(start.game).mirrored_start:
        note = (
            "The moves do not fit the usual start, so they are played from its mirror image, "
            "where several sites begin."
        )
        yield Start(History(start.mirrored()), is_usual, (*notes, note))


def _under_rules(start: Position, tagged: str, chosen: str) -> tuple[Position, tuple[str, ...]]:
    """The rules that the user has chosen, if they are this game's, or else the record's own."""
    as_chosen = with_rules(start, chosen)
    if as_chosen.rules == start.rules:
        if tagged != STANDARD and start.game not in rule_flags_by_game(tagged):
            return start, (f"The rules {quote(tagged)} are another game's, and are left aside.",)
        return with_rules(start, tagged), ()
    if tagged in (STANDARD, as_chosen.rules, chosen):
        return as_chosen, ()
    note = (
        f"The record's rules are {quote(tagged)}, but it is read under {as_chosen.rules}, as asked."
    )
    return as_chosen, (note,)


_MOST_NOTES = 20
_COMMAND = re.compile(r"\[%[^][]*\]")  # within a comment of PGN, such as [%clk 0:01:00]


def replay(draft: Draft, reading: ParseOptions) -> Record | InvalidInputError:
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
    switch = dialect_of(position.game).switch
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
