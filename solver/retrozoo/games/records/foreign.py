"""Saying what a text seems to be, when it is no record of a game that we play."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from retrozoo.core.errors import IllegalMoveError, InvalidInputError
from retrozoo.core.game import Game
from retrozoo.core.position import game_of
from retrozoo.core.words import count
from retrozoo.games.names import game_named
from retrozoo.games.records.customs import customs_of
from retrozoo.games.records.draft import Draft
from retrozoo.games.records.record import Record
from retrozoo.games.registry import SOLVED_GAMES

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


def insist_on_reviewable(record: Record, seconds: float) -> None:
    """Refuse a game that neither tables nor a search would judge, unless its record names it."""
    if seconds > 0 or record.start.game in SOLVED_GAMES or "Variant" in record.tags:
        return
    title = game_of(record.start).title
    if other_name := customs_of(record.start.game).pgn_name:
        title = f"{other_name.lower()} ({title})"
    said = "".join(f" {note}" for note in record.notes)
    raise InvalidInputError(
        f"this seems to be a game of {title}, with {count(len(record.moves), 'move')} and the "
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
