"""A table, and how to find the one that is wanted.

Which tables a user asks for.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import ClassVar, Generic, NamedTuple, Protocol, Self, TypeAlias, TypeVar

from retrozoo.core.errors import InvalidInputError, unknown_name, whole_number
from retrozoo.core.game import STANDARD, Game
from retrozoo.core.metrics import DTM, DTZ, METRICS, NO_POSITION, Metric
from retrozoo.core.position import Position
from retrozoo.core.types import Bytes, Flags, Ints, Packed
from retrozoo.games.index import Indexer
from retrozoo.storage.format import Statistics, TableKey


@dataclass(frozen=True)
class Selection:
    """Some tables of one game. With nothing filled in, it is the game's usual set.

    Each game's subclass adds its own options as fields, named as on the command line. A field is
    a flag if it defaults to False, a number if to None, and may be repeated if to ().
    """

    game: ClassVar[Game]
    advice: ClassVar[str]  # for someone who asks for fewer pieces in another game's way
    metrics: ClassVar[tuple[Metric, ...]] = (DTM,)  # all that the game's tables come in

    rules: str = STANDARD
    materials: tuple[str, ...] = ()
    metric: tuple[Metric, ...] = ()  # if none is named, commands read DTM, and `solve` builds all

    @classmethod
    def of(cls, *, metric: object = None, dtz: object = False, **options: object) -> Self:
        """From a caller's arguments, among which other games' options must be left unset."""
        defaults = {field.name: field.default for field in fields(cls)}
        own = {}
        for name, given in options.items():
            if isinstance(given, Iterable) and not isinstance(given, str | bytes):
                given = tuple(given)
            if given is None or given is False or given == ():
                continue
            if name not in defaults:
                advice = f"; {cls.advice}" if name in ("pieces", "without") else ""
                raise InvalidInputError(f"{cls.game.title} takes no --{name}{advice}")
            own[name] = _checked(name, given, defaults[name])
        own["metric"] = named = metrics_named(metric, dtz)
        if lacking := [name for name in named if name not in cls.metrics]:
            raise InvalidInputError(
                f"--metric {lacking[0]} needs the 30-move rule; {cls.game.title} takes no --dtz"
            )
        return cls(**own)  # type: ignore[arg-type]

    def complete(self) -> Self:
        """What to build for this selection: every metric of the game, unless some are named."""
        return replace(self, metric=self.metric or self.metrics)

    def command(self, verb: str) -> str:
        """The command line that makes this selection."""
        return " ".join(["retrozoo", verb, self.game.name, *self.materials, *self._options()])

    def _options(self) -> Iterator[str]:
        rules, _, *own = fields(self)
        for field in (*own, rules):
            if (value := getattr(self, field.name)) != field.default:
                for each in value if isinstance(value, tuple) else [value]:
                    yield f"--{field.name}" if each is True else f"--{field.name} {each}"


def metrics_named(metric: object, dtz: object = False) -> tuple[Metric, ...]:
    """The metrics that --metric names, once each. --dtz is short for both DTM and DTZ."""
    if isinstance(metric, str | bytes) or not isinstance(metric, Iterable):
        metric = [] if metric is None else [metric]
    names = [str(name).lower() for name in metric]
    if unknown := [name for name in names if name not in METRICS]:
        raise unknown_name("metric", unknown[0], METRICS)
    return tuple(metric for name, metric in METRICS.items() if dtz or name in names)


def _checked(name: str, given: object, default: object) -> object:
    """A caller's option, which must be of the type that its field's default shows."""
    if default is None:
        return whole_number(name, given)
    if not isinstance(default, str | tuple):
        return given
    parts = given if default == () and isinstance(given, tuple) else (given,)
    for part in parts:
        if not isinstance(part, str):
            raise InvalidInputError(f"{name} takes text, not {part!r:.100}")
    return parts if default == () else given


AnySelection = TypeVar("AnySelection", bound=Selection, contravariant=True)


HISTOGRAM = object()  # in a statistics_shape: counts by plies


class Table(ABC):
    """One table that could be built, whether or not it has been."""

    key: TableKey
    metric: Metric = DTM
    path: Path  # its usual place in the tables folder
    label: str  # for messages: "ERvLT"
    selection: Selection  # what selects it
    statistics_shape: Statistics  # the type of each stored statistic
    unstored_codes: ClassVar[tuple[int, ...]] = ()  # of the indices beyond the stored values

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    @abstractmethod
    def indexer(self) -> Indexer[Position]: ...

    def with_metric(self, metric: Metric) -> "Table":
        """The table of the same positions, at the same indices, in one of the game's metrics."""
        return self

    @abstractmethod
    def sizes(self) -> Mapping[str, int]:
        """The length of each dataset."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


StatisticsReader: TypeAlias = Callable[
    [Table], Statistics
]  # reads the statistics in a table's file


class Location(NamedTuple):
    """Where a position is: the table of its material, and its index there or NO_INDEX.

    With neither an index nor a code, it is worth its best move: every successor has one of the two.
    """

    table: Table
    at: int
    code: int = NO_POSITION  # its value's code if the rules give it, so that the table need not


class Locations(NamedTuple):
    """Where some rows of an array of positions are. Its arrays correspond to Place's fields."""

    rows: Ints | slice
    table: Table | None  # None if all these games are over
    at: Ints
    codes: Bytes


class TableFamily(ABC, Generic[AnySelection]):
    """Finds the tables of one game: by a selection, by a file's key, or by a position in them."""

    selection: type[Selection]
    has_reachable: bool = False

    @property
    def has_dtz(self) -> bool:
        """Whether the game has the 30-move rule, and so DTZ tables."""
        return DTZ in self.selection.metrics

    @abstractmethod
    def select(self, selection: AnySelection) -> list[Table]:
        """The tables that answer for a selection and for every position that follows from it."""

    @abstractmethod
    def table(self, key: TableKey) -> Table:
        """The table that a file's attributes describe."""

    @abstractmethod
    def locate(self, position: Position) -> Location | None:
        """Where a position is, or None for a finished game that no index covers."""

    @abstractmethod
    def locate_many(self, packed: Packed) -> Iterator[Locations]:
        """Where packed positions are, table by table."""

    @abstractmethod
    def narrow(self, selection: AnySelection) -> tuple[Table, Callable[[Packed], Flags] | None]:
        """The one table with a selection's positions, and the test for them if it has others."""


def file_stem(*parts: str) -> str:
    """A file name's stem. It leaves out the standard rules, and has no commas."""
    words = (word for part in parts for word in part.split(","))
    return "-".join(word for word in words if word not in (STANDARD, ""))


class Summary(Protocol[AnySelection]):
    """What tables hold, in figures and in words."""

    def statistics(self, selection: AnySelection, stored: StatisticsReader) -> Statistics:
        """What `stats` reports for a selection, from what its tables store."""

    def headline(self, selection: AnySelection, stored: StatisticsReader) -> str:
        """What was found by solving a selection, in a line for each of its parts."""

    def figures(self, statistics: Statistics) -> list[Statistics]:
        """The result of `statistics` as rows for other programs, all with the same flat fields."""

    def describe(self, statistics: Statistics) -> list[tuple[str, ...]]:
        """The result of `statistics` as rows of a table for people, the heading first."""
