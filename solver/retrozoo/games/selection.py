"""Which tables a user asks for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import ClassVar, Self

from retrozoo.core.errors import InvalidInputError, whole_number
from retrozoo.core.game import Game
from retrozoo.core.rule_sets import STANDARD


@dataclass(frozen=True)
class Selection:
    """Some tables of one game. With nothing filled in, it is the game's usual set.

    Each game's subclass adds its own options as fields, named as on the command line. A field is
    a flag if it defaults to False, a number if to None, and may be repeated if to ().
    """

    game: ClassVar[Game]
    advice: ClassVar[str]  # for someone who asks for fewer pieces in another game's way

    rules: str = STANDARD
    materials: tuple[str, ...] = ()

    @classmethod
    def of(cls, **options: object) -> Self:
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
        return cls(**own)  # type: ignore[arg-type]

    @classmethod
    def complete(cls) -> Self:
        """The usual set with every kind of table that the game has, as a bare `solve` builds it."""
        return cls()

    def command(self, verb: str) -> str:
        """The command line that makes this selection."""
        return " ".join(["retrozoo", verb, self.game.name, *self.materials, *self._options()])

    def _options(self) -> Iterator[str]:
        rules, _, *own = fields(self)
        for field in (*own, rules):
            if (value := getattr(self, field.name)) != field.default:
                for each in value if isinstance(value, tuple) else [value]:
                    yield f"--{field.name}" if each is True else f"--{field.name} {each}"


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
