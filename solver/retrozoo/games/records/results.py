"""A game's result: what its moves decide, what its record states, and why the two differ."""

from retrozoo.core.board import Side
from retrozoo.core.errors import IllegalMoveError, MatingDropError, quote
from retrozoo.core.history import Ending, History, draws_played_past, perpetual_checker
from retrozoo.core.position import Position
from retrozoo.core.text_files import normalized
from retrozoo.games.records.closings import (
    DECLARED,
    FOUL,
    FOULED,
    LOST,
    STRANGER,
    WON,
    Closing,
    read_closing,
)
from retrozoo.games.records.customs import customs_of
from retrozoo.games.records.draft import Draft
from retrozoo.games.records.record import DRAWN, NO_RESULT, RESULTS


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
    return f" {customs_of(history.start.game).on_repetition}".rstrip()


def _played_past(history: History) -> list[str]:
    custom = customs_of(history.start.game).on_repetition
    return [
        f"At ply {ply} the game could have been drawn, since {reason}, but it went on."
        + (custom and f" {custom}")
        for ply, reason in draws_played_past(history)[:1]
    ]
