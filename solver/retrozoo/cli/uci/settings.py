"""The options that a client can set, and the game that they describe."""

from contextlib import suppress
from typing import NamedTuple

from retrozoo.cli.uci.protocol import USI
from retrozoo.core.errors import InvalidInputError, quote, unknown_name
from retrozoo.core.history import History
from retrozoo.core.rule_sets import STANDARD
from retrozoo.engine.levels import LEVELS
from retrozoo.games.names import game_named
from retrozoo.games.parse import Reading, read_counted, read_history
from retrozoo.games.registry import GAME_NAMES, variant_type

_GAMES = (*GAME_NAMES, "shogi")  # Fairy-Stockfish's name for Greenwood
_EMPTY = "<empty>"
_LARGEST_CACHE = 1 << 20  # megabytes
MEGABYTE = 10**6


class Settings(NamedTuple):
    game: str
    level: str
    seed: int | None
    rules: str
    variant: str | None  # of Dōbutsu; the protocols' own "variant" is our `game`
    tables: str | None
    overhead: int = 30  # milliseconds that a move may take to reach the clock
    cache: int = 512  # megabytes of unpacked table pages

    def declarations(self, protocol: str) -> list[str]:
        """USI has no blanks in a name."""
        seed = _EMPTY if self.seed is None else self.seed
        games = f"type combo default {self.game} var {' var '.join(_GAMES)}"
        return [
            f"{protocol.upper()}_Variant {games}",
            f"Level type combo default {self.level} var {' var '.join(LEVELS)}",
            f"Seed type string default {seed}",
            f"Rules type string default {self.rules}",
            f"Variant type string default {self.variant or _EMPTY}",
            f"Tables type string default {self.tables or _EMPTY}",
            f"TableCache type spin default {self.cache} min 1 max {_LARGEST_CACHE}",
            f"Move{'_' if protocol == USI else ' '}Overhead type spin default {self.overhead} "
            "min 0 max 5000",
        ]

    def with_option(self, name: str, value: str) -> "Settings":
        """Boards set options such as Hash unasked, so an unknown one changes nothing."""
        value = "" if value.lower() == _EMPTY else value
        match name.lower().replace("_", " "):
            case "uci variant" | "usi variant":
                return self._replace(game=value)
            case "level":
                return self._replace(level=value.lower())
            case "seed":
                return self._replace(seed=_number(name, value) if value else None)
            case "rules":
                return self._replace(rules=value or STANDARD)
            case "variant":
                return self._replace(variant=value or None)
            case "tables":
                return self._replace(tables=value or None)
            case "tablecache":
                return self._replace(cache=_number(name, value))
            case "move overhead":
                return self._replace(overhead=_number(name, value))
        return self

    def check(self) -> None:
        if not game_named(self.game):
            raise unknown_name("variant", self.game, _GAMES)
        if not 1 <= self.cache <= _LARGEST_CACHE:
            raise InvalidInputError(f"TableCache must be from 1 to {_LARGEST_CACHE:,} megabytes")
        variant_type(self.variant)

    def history(self, position: str | None = None, moves: str = "") -> History:
        """A game from a position or from the start, by the safe try if it can have that rule."""
        text = position or self.game
        reading = Reading(self.rules, variant=variant_type(self.variant))
        with suppress(InvalidInputError):
            as_clients_play = reading._replace(rules=f"{self.rules},safe-try")
            read_counted(text, as_clients_play)
            reading = as_clients_play
        return read_history(text, reading, moves)


def _number(name: str, value: str) -> int:
    if not (value.isascii() and value.isdigit() and len(value) < 30):
        raise InvalidInputError(f"{name} must be a whole number, not {quote(value)}")
    return int(value)
