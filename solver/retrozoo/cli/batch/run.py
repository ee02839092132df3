"""One answer for each position of a file, in the file's order."""

import csv
import gc
import json
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence

from retrozoo.cli.batch.entries import Entry, read_entries
from retrozoo.cli.batch.lines import Lines
from retrozoo.cli.options import check_for_many, reading_from
from retrozoo.cli.output import as_spreadsheet_text, note
from retrozoo.core.clock import effect_of, why_unknown
from retrozoo.core.errors import InvalidInputError, RetrozooError, quote
from retrozoo.core.position import Position
from retrozoo.games.parse import read_counted
from retrozoo.retrograde.machine import resident_memory
from retrozoo.tablebase.bulk import BulkProber, Counted
from retrozoo.tablebase.report import Report
from retrozoo.tablebase.tablebase import Tablebase, files_of

# An entry takes 2 kB while it is answered. Fewer at a time would be slow if the tables do not fit
# in the cache, since each block unpacks their pages again.
_BLOCK = 28_000
_FIRST_BLOCK = 2000  # just enough to load the array kernels, or to compile them
_USUAL_MEMORY, _COMPILER_MEMORY = 160_000_000, 80_000_000  # beside the cache and a block


class Batch:
    """Collects entries, and answers all that it has whenever the input pauses."""

    def __init__(
        self, tables: Tablebase, args: Namespace, build: Callable[[Position], object] | None
    ) -> None:
        check_for_many(args, args.to)
        self._args, self._prober = args, BulkProber(tables, args.to or "fen", build)
        self._reading = reading_from(args)._replace(mixed=True)
        self._waiting: list[Entry] = []
        self._cache, self._block, self._exit_code = files_of(tables).cache, _FIRST_BLOCK, 0

    def run(self) -> int:
        """Returns the exit code of the first line that fails."""
        lines, entry = Lines(self._args.batch, self._answer, self._args.encoding), None
        for entry in read_entries(lines, self._args.column, self._reading):
            self._waiting.append(entry)
            if len(self._waiting) == self._block:
                self._answer()
                if self._block == _FIRST_BLOCK:
                    self._block = _BLOCK
                    self._make_way_for_compiler()
        self._answer()
        if entry is None:
            note(f"{quote(self._args.batch, 300)} holds no position")
        if self._prober.clocks.missing:
            note(why_unknown(self._prober.clocks.missing))
        return self._exit_code

    def _make_way_for_compiler(self) -> None:
        """A batch stays within the cache's bound plus 250 MB, also on a run that has to compile."""
        excess = resident_memory() - self._cache.bytes_held - _USUAL_MEMORY
        self._cache.shrink(min(max(excess, 0), _COMPILER_MEMORY))

    def _answer(self) -> None:
        entries, self._waiting = self._waiting, []
        gc.disable()  # it would walk over the whole block again and again, and find nothing
        try:
            reports = self._prober.reports([self._parse(text) for _, text in entries])
            self._write(entries, reports)
        finally:
            gc.enable()
        sys.stdout.flush()

    def _parse(self, text: str | InvalidInputError) -> Counted | RetrozooError:
        if not isinstance(text, str):
            return text
        try:
            return read_counted(text, self._reading)
        except InvalidInputError as error:
            return error.with_traceback(None)

    def _write(self, entries: Sequence[Entry], reports: Sequence[Report | RetrozooError]) -> None:
        """A line that fails has an answer too, so that the answers stay level with the input."""
        out, as_json = sys.stdout, self._args.json
        write_row = csv.writer(out, "excel-tab", lineterminator="\n").writerow
        for (number, text), report in zip(entries, reports, strict=True):
            if isinstance(report, RetrozooError):
                self._exit_code = self._exit_code or report.exit_code
                if as_json:
                    out.write(json.dumps({"line_number": number, "error": str(report)}) + "\n")
                else:
                    note(f"error: line {number}: {report}")
                    echo = quote(text)[1:-1] if isinstance(text, str) else ""
                    write_row((as_spreadsheet_text(echo), "error", None))
            elif as_json:
                out.write(json.dumps(report) + "\n")
            else:
                position = as_spreadsheet_text(report["position"])
                cells = [position, report["outcome"], report["plies"]]
                write_row([*cells, flag] if (flag := effect_of(report).flag) else cells)
