"""A game as the page holds it: a `Record` in JSON, and the way back."""

from typing import Annotated, Literal

from pydantic import Field

from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.history import History, advance, counters_at_start, write_start
from retrozoo.core.move import Move
from retrozoo.core.position import Position, after_move, game_of
from retrozoo.core.rule_sets import STANDARD
from retrozoo.core.words import count
from retrozoo.games.parse import Reading, read_history
from retrozoo.games.records.pgn_tags import with_cause_of_ending
from retrozoo.games.records.record import NO_RESULT, RESULTS, Record, Variation, main_line
from retrozoo.games.registry import variant_type
from retrozoo.notation.move_list import MoveList, split_moves
from retrozoo.web.boards import definition_of
from retrozoo.web.queries import DrawAnswer, Strict, VariantText, insist_on_length


class Entry(Strict):
    """A move, and what is said of it."""

    move: str
    san: str = Field(default="", description="Ignored in a request")
    comments: list[str] = Field(default=[], description="After the move")
    glyphs: list[Annotated[int, Field(ge=0)]] = Field(
        default=[], description="PGN's numbers: 2 is ?"
    )
    seconds: float | None = Field(default=None, ge=0, lt=1e12)
    variations: list["Line"] = Field(default=[], description="Each begins instead of this move")


class Line(Strict):
    comments: list[str] = Field(default=[], description="Before the first move")
    moves: list[Entry]


class Sheet(Line):
    """A whole game. Fields that have their defaults are left out."""

    position: str = Field(description="The start, with its counters", examples=["dobutsu"])
    variant: VariantText | None = Field(
        default=None, description="Its definition, unless it is built in"
    )
    rules: str = STANDARD
    tags: dict[Annotated[str, Field(pattern=r'^[^\s"\[\]]+$')], str] = Field(default={})
    result: Literal["1-0", "0-1", "1/2-1/2"] | None = Field(
        default=None, description="The stated one"
    )
    draw: DrawAnswer | None = Field(
        default=None, description="To the rules' offer after the last move"
    )
    notes: list[str] = Field(default=[], description="On how the record was read")


def sheet_of(record: Record) -> Sheet:
    """A record as a sheet.

    A sheet says only as much of the result as its moves do not. `result` is the stated one, or that
    of a foul, which ends a game with no move to show for it. `draw` says that the rules' offer
    after the last move was taken.
    """
    history = record.history
    insist_on_length(len(record.moves))
    line, ending = _line_of(main_line(record), record.start), history.ending()
    by_foul = None if ending or record.result == NO_RESULT else record.result
    is_agreed = (
        ending and not history.position.result() and game_of(record.start).repetition.by_offer
    )
    return Sheet.model_validate(
        {
            **dict(line),
            "position": write_start(history),
            "variant": definition_of(record.start),
            "rules": record.start.rules,
            "tags": with_cause_of_ending(record.tags),
            "result": record.stated_result or by_foul,
            "draw": "accepted" if is_agreed else None,
            "notes": record.notes,
        }
    )


def _line_of(variation: Variation, position: Position) -> Line:
    entries = []
    for ply, move in enumerate(variation.moves, 1):
        entry = Entry(
            move=move,
            san=position.san(move),
            comments=variation.comments.get(ply, []),
            glyphs=variation.glyphs.get(ply, []),
            seconds=variation.seconds.get(ply),
            variations=[_line_of(each, position) for each in variation.variations.get(ply, [])],
        )
        entries.append(entry)
        position = position.play(move)
    return Line(comments=variation.comments.get(0, []), moves=entries)


def salvage(sheet: Sheet, more_moves: str = "") -> tuple[Record, list[str]]:
    """A sheet's game as far as its moves are legal, and a sentence for each part that is left out.

    Any moves that come with the position's text are played first, and `more_moves` last. The result
    and the answer to a draw offer belong to the last move, so a game that is cut short loses both.
    """
    reading = Reading(sheet.rules, whole=True, variant=variant_type(sheet.variant))
    given, losses = read_history(sheet.position, reading), list[str]()
    entries = [
        *(Entry(move=move) for move in given.moves),
        *sheet.moves,
        *(Entry(move=move) for move in split_moves(more_moves)),
    ]
    insist_on_length(len(entries))
    history = History(given.start, *counters_at_start(given))
    line = _legal_part(Line(comments=sheet.comments, moves=entries), given.start, losses, history)
    is_whole = len(line.moves) == len(entries)
    if sheet.draw and is_whole and not history.draw_offer():
        losses.append(f"No draw is on offer at the end, so none is {sheet.draw}.")
    elif sheet.draw == "accepted" and is_whole:
        history.accept_draw()
    stated, ending = sheet.result if is_whole else None, history.ending()
    result = RESULTS[ending.winner] if ending else stated or NO_RESULT
    said = (line.comments, line.glyphs, line.variations, line.seconds)
    return Record(history, result, sheet.tags, *said, stated, sheet.notes), losses


def record_of(sheet: Sheet) -> Record:
    """A sheet's game, of which nothing may be left out."""
    record, losses = salvage(sheet)
    if losses:
        raise InvalidInputError(losses[0])
    return record


def _legal_part(
    line: Line, position: Position, losses: list[str], history: History | None = None
) -> Variation:
    """A line up to its first bad move. The main line is also played into the `history`."""
    reader, moves = MoveList(), list[Move]()
    comments, glyphs, variations, seconds = {0: line.comments}, {}, {}, {}
    for ply, entry in enumerate(line.moves, 1):
        try:
            move, code = reader.read(position, entry.move)
        except InvalidInputError as error:
            place = "Move" if history else f"In the side line {quote(line.moves[0].move)}, move"
            lost = count(len(line.moves) - len(moves), "move")
            losses.append(f"{place} {ply}: {error}. That leaves out {lost}.")
            break
        moves.append(move)
        others = (_legal_part(each, position, losses) for each in entry.variations)
        comments[ply], glyphs[ply] = entry.comments, entry.glyphs
        variations[ply] = [each for each in others if each.moves]
        if entry.seconds is not None:
            seconds[ply] = entry.seconds
        position = after_move(position, code)
        if history:
            advance(history, move, code)
    return Variation(
        moves,
        {ply: texts for ply, texts in comments.items() if texts},
        {ply: numbers for ply, numbers in glyphs.items() if numbers},
        {ply: lines for ply, lines in variations.items() if lines},
        seconds,
    )
