"""A review as annotated PGN."""

import re
from dataclasses import replace
from typing import Any

from retrozoo.engine.review import BLUNDER, INACCURACY, Review, best_value, played_value
from retrozoo.games.records.pgn_writer import Annotation, format_pgn
from retrozoo.games.records.replay import Record

_GLYPHS = {BLUNDER: "$4", INACCURACY: "$6"}  # ?? and ?!
_VALUE = re.compile(r"draw|(?:win|loss) in [0-9]+ pl(?:y|ies)")


def annotated_pgn(record: Record, review: Review) -> str:
    """The record's tags and comments, each move's value, and a better move where there was one."""
    annotations = {move["ply"]: _annotation(move) for move in review["moves"] if move["mark"]}
    comments = {  # less the values that an earlier review wrote
        ply: [text for text in texts if not (ply in annotations and _VALUE.fullmatch(text))]
        for ply, texts in record.comments.items()
    }
    tags = {**record.tags, "Annotator": "retrozoo"}
    return format_pgn(replace(record, tags=tags, comments=comments), annotations)


def _annotation(move: dict[str, Any]) -> Annotation:
    glyph = _GLYPHS.get(move["mark"], "")
    better = (move["best_san"][0], str(best_value(move))) if glyph else None
    return Annotation(str(played_value(move)), glyph, better)
