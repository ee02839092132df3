"""Everything about one table that its phases share: the cells, the spans and the edges."""

import numpy as np

from retrozoo.core.arrays import Bytes
from retrozoo.games.dobutsu.layout import Placements
from retrozoo.games.dobutsu.solver.cells import Span, find_cells, find_spans
from retrozoo.games.dobutsu.solver.cost import EDGE_BYTES
from retrozoo.games.dobutsu.solver.edges import Edges, find_edges
from retrozoo.games.dobutsu.solver.geometry import Geometry
from retrozoo.games.dobutsu.variant import Variant
from retrozoo.retrograde.scratch import Scratch


class Positions:
    """All the positions of a table, as cells and spans, and where the lion can be taken."""

    def __init__(self, table: Placements, variant: Variant, switches: int) -> None:
        self.layout, self.cells = table.layout, find_cells(table)
        self.geometry = Geometry(table.layout, variant, switches)
        self.attacks = self.geometry.attacks()
        self.spans = find_spans(table, self.cells)  # by pair
        self.live_pairs = range(table.layout.live_pairs)
        self.live_cells = len(self.live_pairs) * self.cells.places.size
        self.live_spans = [span for pair in self.live_pairs for span in self.spans[pair]]


class Graph(Positions):
    """With their moves. A span's edges are listed when first asked for, and kept in a store."""

    def __init__(
        self, table: Placements, variant: Variant, switches: int, scratch: Scratch
    ) -> None:
        super().__init__(table, variant, switches)
        self.moves = [self.geometry.moves(pair) for pair in self.live_pairs]
        self.sources = [  # by pair: the live pairs with a move into it
            [source for source in self.live_pairs if pair in self.moves[source].pairs]
            for pair in range(len(self.spans))
        ]
        scratch.lend_to_store(EDGE_BYTES * self.live_cells)
        self.store = scratch.store
        self._outlines: dict[int, Edges] = {}  # all but the `ends`, which are nearly all the bytes

    def edges(self, span: Span) -> Edges:
        return self._outline(span)._replace(ends=self.store.get(span.number).view(np.uint32))

    def twins(self, span: Span) -> Bytes:
        """That part of its edges, without fetching the rest from the store."""
        return self._outline(span).twins

    def count_edges(self) -> int:
        outlines = (self._outline(span) for span in self.live_spans)
        return sum(int(outline.runs["stop"].max(initial=0)) for outline in outlines)

    def replace(self, span: Span, edges: Edges) -> None:
        self.store.put(span.number, edges.ends.view(np.int64))
        self._outlines[span.number] = edges._replace(ends=np.empty(0, np.uint32))

    def forget_edges(self) -> None:
        """Free their memory. Only `twins` may be asked for afterwards."""
        self.store.clear()

    def _outline(self, span: Span) -> Edges:
        if span.number not in self._outlines:
            self.replace(span, find_edges(self.cells, self.moves[span.pair], span))
        return self._outlines[span.number]
