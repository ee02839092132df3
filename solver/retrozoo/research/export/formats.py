"""Which module writes which format, and from what."""

from collections.abc import Callable
from pathlib import Path
from typing import IO

from retrozoo.research.export import npz, text
from retrozoo.research.export.moves import MoveList, list_moves
from retrozoo.research.scan import Rows, Scanner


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
        scanner.insist_on_endings()
    if form == "parquet":
        from retrozoo.research.export import parquet

    def moves_of(rows: Rows) -> MoveList | None:
        return list_moves(scanner.files, scanner.clocks, rows.packed) if with_moves else None

    def write_text(out: IO[bytes]) -> None:
        parts = scanner.stream(lambda rows: text.format_rows(rows, form, moves_of(rows)), scratch)
        first = next(parts, b"")
        end_wait()
        out.write(text.header(scanner.no_rows().game, form, with_moves) + first)
        out.writelines(parts)

    def write_npz(out: IO[bytes]) -> None:
        complete = scanner.with_moves if with_moves else lambda rows: rows
        parts = scanner.stream(lambda rows: npz.deflate(complete(rows)), scratch)
        npz.write_npz(out, complete(scanner.no_rows()), parts, scratch)

    def write_parquet(out: IO[bytes]) -> None:
        def convert(rows: Rows) -> object:
            return parquet.as_table(rows, moves_of(rows))

        parquet.write_parquet(out, convert(scanner.no_rows()), scanner.stream(convert, scratch))

    return {"npz": write_npz, "parquet": write_parquet}.get(form, write_text)
