"""Which tables a user asks for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from typing import ClassVar, Self

from retrozoo.core.errors import InvalidInputError, unknown_name, whole_number
from retrozoo.core.game import Game
from retrozoo.core.rule_sets import STANDARD
from retrozoo.storage.format import DTM, DTZ


@dataclass(frozen=True)
class Selection:
    """Some tables of one game. With nothing filled in, it is the game's usual set.

    Each game's subclass adds its own options as fields, named as on the command line. A field is
    a flag if it defaults to False, a number if to None, and may be repeated if to ().
    """

    game: ClassVar[Game]
    advice: ClassVar[str]  # for someone who asks for fewer pieces in another game's way
    metrics: ClassVar[tuple[str, ...]] = (DTM,)  # all that the game's tables come in

    rules: str = STANDARD
    materials: tuple[str, ...] = ()
    metric: tuple[str, ...] = ()  # if none is named, commands read DTM, and `solve` builds all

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
            option = "--dtz" if dtz else f"--metric {lacking[0]}"
            raise InvalidInputError(f"{cls.game.title} takes no {option}")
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


def metrics_named(metric: object, dtz: object = False) -> tuple[str, ...]:
    """The metrics that --metric names, once each. --dtz is short for both DTM and DTZ."""
    known = (DTM, DTZ)
    if isinstance(metric, str | bytes) or not isinstance(metric, Iterable):
        metric = [] if metric is None else [metric]
    names = [str(name).lower() for name in metric]
    if unknown := [name for name in names if name not in known]:
        raise unknown_name("metric", unknown[0], known)
    return tuple(name for name in known if dtz or name in names)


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
