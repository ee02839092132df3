"""Which module writes which format, and from what.

Rows as the arrays of a .npz file.
"""

import tempfile
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from isal import isal_zlib
from numpy.lib import format as npy
from numpy.typing import NDArray

from retrozoo.analysis import export_text
from retrozoo.analysis.export_text import MoveList, list_moves
from retrozoo.analysis.scan import Rows, Scanner, states_in
from retrozoo.core.types import TURN
from retrozoo.games.arrays import boards_in, hands_in
from retrozoo.games.registry import game_in

Deflated: TypeAlias = tuple[int, list[bytes]]  # how many rows, and each array's bytes


def deflate(rows: Rows) -> Deflated:
    arrays = (np.ascontiguousarray(array) for array in _arrays(rows).values())
    return len(rows), [isal_zlib.compress(array.tobytes(), 1) for array in arrays]


def write_npz(out: IO[bytes], empty: Rows, parts: Iterable[Deflated], scratch: Path | None) -> None:
    """`empty` shows which arrays there are.

    A zip holds one whole array after another, each headed by its length. So the parts wait in a
    file in `scratch` until all have come.
    """
    arrays, total = _arrays(empty), 0
    places: list[list[tuple[int, int]]] = [[] for _ in arrays]
    with tempfile.TemporaryFile(dir=scratch) as waiting:
        for size, pieces in parts:
            total += size
            for own, piece in zip(places, pieces, strict=True):
                own.append((waiting.tell(), waiting.write(piece)))
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for (name, array), own in zip(arrays.items(), places, strict=True):
                header = npy.header_data_from_array_1_0(array)
                header |= {"shape": (total, *array.shape[1:]), "fortran_order": False}
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    npy.write_array_header_1_0(member, header)
                    for offset, size in own:
                        waiting.seek(offset)
                        member.write(isal_zlib.decompress(waiting.read(size)))


def _arrays(rows: Rows) -> dict[str, NDArray[Any]]:
    game, states = game_in(rows.packed), states_in(rows)
    arrays = {name: getattr(rows, name) for name in ("indices", "packed", "outcomes", "plies")}
    optional = ("reachable", "clock_outcome", "move_clock_outcome")
    arrays |= {name: array for name in optional if (array := getattr(rows, name)) is not None}
    arrays |= {
        "boards": boards_in(game, states),
        "hands": hands_in(game, states),
        "turns": states[:, TURN],
    }
    if rows.moves is not None:
        arrays |= zip(("legal", "best", "move_outcomes", "move_plies"), rows.moves, strict=True)
    return arrays


def exporter(
    scanner: Scanner,
    form: str,
    with_moves: bool,
    scratch: Path | None,
    end_wait: Callable[[], None] = lambda: None,
) -> Callable[[IO[bytes]], None]:
    """What writes a scan's rows to a file. Anything missing is reported before that is opened.

    `end_wait` is called before the first text is written, which may take a pass over the table.
    """
    if with_moves:
        scanner.require_endings()
    if form == "parquet":
        from retrozoo.analysis import export_parquet

    def moves_of(rows: Rows) -> MoveList | None:
        return list_moves(scanner.files, scanner.clocks, rows.packed) if with_moves else None

    def write_text(out: IO[bytes]) -> None:
        parts = scanner.stream(
            lambda rows: export_text.format_rows(rows, form, moves_of(rows)), scratch
        )
        first = next(parts, b"")
        end_wait()
        out.write(export_text.header(scanner.no_rows().game, form, with_moves) + first)
        out.writelines(parts)

    def as_npz(out: IO[bytes]) -> None:
        complete = scanner.with_moves if with_moves else lambda rows: rows
        parts = scanner.stream(lambda rows: deflate(complete(rows)), scratch)
        write_npz(out, complete(scanner.no_rows()), parts, scratch)

    def as_parquet(out: IO[bytes]) -> None:
        def convert(rows: Rows) -> object:
            return export_parquet.as_table(rows, moves_of(rows))

        export_parquet.write_parquet(
            out, convert(scanner.no_rows()), scanner.stream(convert, scratch)
        )

    return {"npz": as_npz, "parquet": as_parquet}.get(form, write_text)
