"""Rows as a Parquet file, with the fields of JSON Lines and each position's index."""

from collections.abc import Iterable
from typing import IO, Any

import numpy as np

from retrozoo.analysis.export_text import MoveList, move_names, write_fens
from retrozoo.analysis.scan import Rows
from retrozoo.core.errors import missing_extra
from retrozoo.core.metrics import NO_PLIES, plies_of, sign_of
from retrozoo.core.types import Bytes, Flags, Ints
from retrozoo.core.values import EFFECTS, STANDS, UNKNOWN, Outcome
from retrozoo.games.registry import game_in
from retrozoo.tablebase.clocks import effects_of

try:
    import pyarrow as pa
    from pyarrow import parquet
except ImportError:
    raise missing_extra("parquet", "writing Parquet") from None

_OUTCOMES = [str(outcome) for outcome in sorted(Outcome, key=lambda outcome: outcome.sign)]


def as_table(rows: Rows, moves: MoveList | None) -> Any:
    text, starts = write_fens(rows.packed)
    buffers = map(pa.py_buffer, (starts.astype(np.int32), text))
    columns = {"position": pa.StringArray.from_buffers(len(rows), *buffers)}
    columns |= _values(rows.outcomes, rows.plies)
    columns |= {} if rows.reachable is None else {"reachable": rows.reachable}
    if rows.clock_outcome is not None:
        columns |= _under_rule(rows.outcomes, effects_of(rows.outcomes, rows.clock_outcome))
    columns["index"] = rows.indices
    if moves is not None:
        names, after = move_names(game_in(rows.packed)), plies_of(moves.codes)
        fields = {"move": _words(moves.names, names), "action": moves.actions}
        fields |= _values(-sign_of(moves.codes), after + (after != NO_PLIES)) | {"best": moves.best}
        if rows.clock_outcome is not None:
            fields |= _under_rule(-sign_of(moves.codes), moves.effects)
        best_before = np.concatenate([[0], np.cumsum(moves.best)])
        columns["best"] = _lists(best_before[moves.starts], _words(moves.names[moves.best], names))
        columns["moves"] = _lists(
            moves.starts, pa.StructArray.from_arrays([*fields.values()], [*fields])
        )
    return pa.table(columns)


def write_parquet(out: IO[bytes], empty: Any, tables: Iterable[Any]) -> None:
    """`empty` shows the columns. Without Arrow's own schema, every reader sees words as strings."""
    with parquet.ParquetWriter(out, empty.schema, compression="zstd", store_schema=False) as writer:
        for table in tables:
            writer.write_table(table)


def _values(signs: Ints, plies: Ints) -> dict[str, Any]:
    return {
        "outcome": _words(signs + 1, _OUTCOMES),
        "plies": pa.array(plies, mask=plies == NO_PLIES),
    }


def _under_rule(signs: Ints, effects: Bytes) -> dict[str, Any]:
    stands, unknown = (effects == EFFECTS.index(effect) for effect in (STANDS, UNKNOWN))
    return {"clock_outcome": _words(signs * stands + 1, _OUTCOMES, unknown)}


def _words(numbers: Ints, words: list[str], nulls: Flags | None = None) -> Any:
    indices = pa.array(numbers.astype(np.int16), mask=nulls)
    return pa.DictionaryArray.from_arrays(indices, pa.array(words, pa.string()))


def _lists(starts: Ints, items: Any) -> Any:
    return pa.ListArray.from_arrays(starts.astype(np.int32), items)
