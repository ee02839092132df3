"""A review as annotated PGN."""

import re
from dataclasses import replace
from typing import Any

from retrozoo.core.position import Position
from retrozoo.engine.review import BLUNDER, INACCURACY, Review, best_value, verdict
from retrozoo.games.records.pgn_writer import Annotation, format_pgn
from retrozoo.games.records.record import Record, Variation

_GLYPHS = {BLUNDER: 4, INACCURACY: 6}  # ?? and ?!
_VERDICT = re.compile(
    r"draw(?: by repetition| by the [0-9]+-move rule)?|(?:win|loss) in [0-9]+ pl(?:y|ies)"
)
_US = "retrozoo"


def annotated_pgn(record: Record, review: Review) -> str:
    """All that the record has, each move's value, and a better move where there was one."""
    annotations, position = {}, record.start
    for move, judged in zip(record.moves, review["moves"], strict=True):
        if judged["mark"]:
            annotations[judged["ply"]] = _annotation(position, judged)
        position = position.play(move)
    annotators = [name for name in record.tags.get("Annotator", "").split(", ") if name not in "?"]
    if _US in annotators:
        record = _without_earlier_review(record, set(annotations))
    tags = {**record.tags, "Annotator": ", ".join(dict.fromkeys([*annotators, _US]))}
    return format_pgn(replace(record, tags=tags, notes=review["notes"]), annotations)


def _annotation(position: Position, move: dict[str, Any]) -> Annotation:
    if move["mark"] not in _GLYPHS:
        return Annotation(verdict(move))
    best = next(
        each for each in position.legal_moves() if position.san(each) == move["best_san"][0]
    )
    better = Variation([best], {1: [str(best_value(move))]})
    return Annotation(verdict(move), _GLYPHS[move["mark"]], better)


def _without_earlier_review(record: Record, plies: set[int]) -> Record:
    """What we wrote of a move comes first after it, and gives way to what we say now."""
    comments, variations = dict(record.comments), dict(record.variations)
    for ply in plies:
        if ply in comments and _VERDICT.fullmatch(comments[ply][0]):
            comments[ply] = comments[ply][1:]
            if ply in variations and _is_ours(variations[ply][0]):
                variations[ply] = variations[ply][1:]
    return replace(record, comments=comments, variations=variations)


def _is_ours(variation: Variation) -> bool:
    said = variation.comments.get(1, [""])[0]
    return variation == Variation(variation.moves[:1], {1: [said]}) and bool(
        _VERDICT.fullmatch(said)
    )
