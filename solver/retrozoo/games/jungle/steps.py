"""Running the steps of a Jungle solve on threads, a span of tiles at a time."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

from retrozoo.core.arrays import Ints
from retrozoo.games.jungle.costs import SPAN_TILES
from retrozoo.games.jungle.links import find_graph
from retrozoo.games.jungle.masks import masks
from retrozoo.games.jungle.sets import Sets, enter_news, set_out
from retrozoo.games.jungle.sweep import WORKSPACE, Search, find_news
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.journal import Journal
from retrozoo.retrograde.news import MOST_NEWS
from retrozoo.retrograde.tiles import zeroed

Span: TypeAlias = tuple[int, int]  # its first tile, and the one after its last
Result = TypeVar("Result")

_MOST_SPANS_A_TASK = 8


class _Buffers(threading.local):
    """Each thread keeps its own, because fresh memory costs a page fault for every few tiles."""

    def __init__(self) -> None:
        self.work = zeroed(WORKSPACE + 2 * SPAN_TILES)
        self.news = zeroed(MOST_NEWS * SPAN_TILES)


_buffers = _Buffers()


class Solver:
    """The sets of one material, and the steps that change them.

    A step that is given a value's code keeps its news in the journal, under that code and the span.
    If the journal has that news already, from a run that was cut short, it is not looked for again.
    """

    def __init__(self, pieces: Sequence[int], switches: int, job: Job) -> None:
        self.job = job
        self.graph = find_graph(masks(pieces, switches))
        self.sets = Sets.empty(total := self.graph.tiles.turns.size)
        self.codes: defaultdict[Span, list[int]] = defaultdict(list)  # in the journal
        self._each(lambda span: set_out(self.graph, self.sets, *span), spans_of(0, total))

    def settle(self, search: Search, spans: list[Span], journal: Journal | None, code: int) -> bool:
        """Find a step's news and enter it at once, and say whether there was any."""

        def task(span: Span) -> bool:
            news = self._find(search, span, journal, code)
            enter_news(self.graph, self.sets, search.step, news)
            return news.size > 0

        self._forget_changes(search.step, spans)
        return any(self._each(task, self._awake(search, spans)))

    def find(
        self, search: Search, spans: list[Span], journal: Journal | None, code: int
    ) -> list[Ints]:
        """Find a step's news, and leave the sets as they are until it is given to `enter`."""
        found = self._each(
            lambda span: self._find(search, span, journal, code).copy(), self._awake(search, spans)
        )
        return [news for news in found if news.size]

    def enter(self, step: int, spans: list[Span], found: list[Ints]) -> None:
        self._forget_changes(step, spans)
        for news in found:
            enter_news(self.graph, self.sets, step, news)

    def _find(self, search: Search, span: Span, journal: Journal | None, code: int) -> Ints:
        def look() -> Ints:
            news = _buffers.news
            return news[: find_news(self.graph, self.sets, search, span, _buffers.work, news)]

        news = journal.remember((code, span[0]), look) if journal else look()
        self.sets.awake[search.step, slice(*span)] = 0
        if journal and (news.size or search.everywhere):
            self.codes[span].append(code)
        return news

    def _awake(self, search: Search, spans: list[Span]) -> list[Span]:
        awake = self.sets.awake[search.step]
        return [span for span in spans if search.everywhere or awake[slice(*span)].max()]

    def _forget_changes(self, step: int, spans: list[Span]) -> None:
        self.sets.changed_words[step, spans[0][0] : spans[-1][1]] = 0

    def _each(self, task: Callable[[Span], Result], spans: list[Span]) -> list[Result]:
        """Handing work to a thread costs as much as a late step on a span, so do it sparingly."""
        if len(spans) <= 1:
            return [task(span) for span in spans]
        size = min(_MOST_SPANS_A_TASK, -(-len(spans) // (2 * self.job.threads)))
        batches = [spans[at : at + size] for at in range(0, len(spans), size)]
        done = self.job.run(lambda batch: [task(span) for span in batch], batches)
        return [result for results in done for result in results]


def spans_of(start: int, stop: int) -> list[Span]:
    return [(at, min(at + SPAN_TILES, stop)) for at in range(start, stop, SPAN_TILES)]
