"""Running the steps of a Jungle solve on threads, a span of tiles at a time."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

import numpy as np

from retrozoo.core.arrays import Ints
from retrozoo.games.jungle.costs import MOST_PIECES, SPAN_TILES
from retrozoo.games.jungle.links import LINK, find_graph, most_links
from retrozoo.games.jungle.masks import masks
from retrozoo.games.jungle.sets import Sets, enter_news, set_out
from retrozoo.games.jungle.sweep import SOURCE, VISIT, Goal, Work, find_news
from retrozoo.retrograde.job import Job
from retrozoo.retrograde.journal import Journal
from retrozoo.retrograde.news import MOST_NEWS
from retrozoo.retrograde.tiles import WORDS, zeroed

Span: TypeAlias = tuple[int, int]  # its first tile, and the one after its last
Result = TypeVar("Result")

_MOST_SPANS_A_TASK = 8


class _Buffers(threading.local):
    """Each thread keeps its own, because fresh memory costs a page fault for every few tiles."""

    def __init__(self) -> None:
        links = most_links(MOST_PIECES - 2)
        self.work = Work(
            np.empty(SPAN_TILES, VISIT),
            np.empty(SPAN_TILES * links, LINK),
            np.empty(links, SOURCE),
            zeroed(WORDS),
            zeroed(WORDS),
            zeroed(SPAN_TILES * MOST_NEWS),
        )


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

    def settle(self, goal: Goal, spans: list[Span], journal: Journal | None, code: int) -> bool:
        """Find a step's news and enter it at once, and say whether there was any."""
        self._forget_changes(goal.step, spans)
        awake = self._awake(goal, spans)
        return any(self._each(lambda span: self._news(goal, span, journal, code, True).size, awake))

    def find(self, goal: Goal, spans: list[Span], journal: Journal | None, code: int) -> list[Ints]:
        """Find a step's news, and leave the sets as they are until it is given to `enter`."""
        awake = self._awake(goal, spans)
        found = self._each(lambda span: self._news(goal, span, journal, code, False).copy(), awake)
        return [news for news in found if news.size]

    def enter(self, step: int, spans: list[Span], found: list[Ints]) -> None:
        self._forget_changes(step, spans)
        for news in found:
            enter_news(self.graph, self.sets, step, news)

    def _news(
        self, goal: Goal, span: Span, journal: Journal | None, code: int, enter: bool
    ) -> Ints:
        key, work = (code, span[0]), _buffers.work
        if journal and key in journal:
            news = journal.recall(key)
            if enter:
                enter_news(self.graph, self.sets, goal.step, news)
        else:
            news = work.news[: find_news(self.graph, self.sets, goal, span, work, enter)]
            if journal:
                journal.keep(key, news)
        if journal and (news.size or goal.everywhere):
            self.codes[span].append(code)
        self.sets.awake[goal.step, slice(*span)] = 0
        return news

    def _awake(self, goal: Goal, spans: list[Span]) -> list[Span]:
        awake = self.sets.awake[goal.step]
        return [span for span in spans if goal.everywhere or awake[slice(*span)].max()]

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
