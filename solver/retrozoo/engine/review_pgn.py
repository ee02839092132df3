"""A review as annotated PGN."""

from dataclasses import replace
from typing import Any

from retrozoo.core.position import Position
from retrozoo.engine.review import Review
from retrozoo.engine.verdicts import BLUNDER, INACCURACY, VERDICT, better, mark_of, verdict
from retrozoo.games.records.pgn_writer import Annotation, format_pgn
from retrozoo.games.records.record import Record, Variation, insist_on_record

_GLYPHS: dict[str | None, int] = {BLUNDER: 4, INACCURACY: 6}  # ?? and ?!
_US = "retrozoo"


def annotated_pgn(record: Record, review: Review) -> str:
    """All that the record has, each move's value, and a better move where there was one."""
    insist_on_record(record)
    annotations, position = {}, record.start
    for move, judged in zip(record.moves, review["moves"], strict=True):
        if mark_of(judged):
            annotations[judged["ply"]] = _annotation(position, judged)
        position = position.play(move)
    annotators = [name for name in record.tags.get("Annotator", "").split(", ") if name not in "?"]
    if _US in annotators:
        record = _without_earlier_review(record, set(annotations))
    tags = {**record.tags, "Annotator": ", ".join(dict.fromkeys([*annotators, _US]))}
    return format_pgn(replace(record, tags=tags, notes=review["notes"]), annotations)


def _annotation(position: Position, move: dict[str, Any]) -> Annotation:
    if (mark := mark_of(move)) not in _GLYPHS:
        return Annotation(verdict(move))
    san = move["engine"]["best_san"] if move["engine"] else move["best_san"][0]
    best = next(each for each in position.legal_moves() if position.san(each) == san)
    return Annotation(verdict(move), _GLYPHS[mark], Variation([best], {1: [better(move)]}))


def _without_earlier_review(record: Record, plies: set[int]) -> Record:
    """What we wrote of a move comes first after it, and gives way to what we say now."""
    comments, variations = dict(record.comments), dict(record.variations)
    for ply in plies:
        if ply in comments and VERDICT.fullmatch(comments[ply][0]):
            comments[ply] = comments[ply][1:]
            if ply in variations and _is_ours(variations[ply][0]):
                variations[ply] = variations[ply][1:]
    return replace(record, comments=comments, variations=variations)


def _is_ours(variation: Variation) -> bool:
    said = variation.comments.get(1, [""])[0]
    return variation == Variation(variation.moves[:1], {1: [said]}) and bool(
        VERDICT.fullmatch(said)
    )
