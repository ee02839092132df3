"""The engine's side of a conversation in UCI."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from retrozoo.cli.uci.go import Go, send, tell
from retrozoo.core.errors import InvalidInputError, RetrozooError, at_place, quote, unknown_name
from retrozoo.core.history import History, ending_by_history
from retrozoo.core.rule_sets import STANDARD
from retrozoo.core.version import __version__
from retrozoo.engine.engine import Engine
from retrozoo.engine.levels import LEVELS
from retrozoo.games.parse import game_named, parse_history, parse_position
from retrozoo.games.registry import GAME_NAMES
from retrozoo.tablebase.tablebase import open_tablebase

_VARIANTS = (*GAME_NAMES, "shogi")  # Fairy-Stockfish's name for Greenwood
_EMPTY = "<empty>"


class Settings(NamedTuple):
    variant: str
    level: str
    seed: int | None
    rules: str
    tables: str | None
    overhead: int = 30  # milliseconds that a move may take to reach the clock

    def declarations(self) -> list[str]:
        seed = _EMPTY if self.seed is None else self.seed
        return [
            f"UCI_Variant type combo default {self.variant} var {' var '.join(_VARIANTS)}",
            f"Level type combo default {self.level} var {' var '.join(LEVELS)}",
            f"Seed type string default {seed}",
            f"Rules type string default {self.rules}",
            f"Tables type string default {self.tables or _EMPTY}",
            f"Move Overhead type spin default {self.overhead} min 0 max 5000",
        ]

    def with_option(self, name: str, value: str) -> "Settings":
        """Boards set options such as Hash unasked, so an unknown one changes nothing."""
        value = "" if value == _EMPTY else value
        match name.lower():
            case "uci_variant":
                return self._replace(variant=value)
            case "level":
                return self._replace(level=value.lower())
            case "seed":
                return self._replace(seed=_number(name, value) if value else None)
            case "rules":
                return self._replace(rules=value or STANDARD)
            case "tables":
                return self._replace(tables=value or None)
            case "move overhead":
                return self._replace(overhead=_number(name, value))
        return self


def _number(name: str, value: str) -> int:
    if not (value.isascii() and value.isdigit() and len(value) < 30):
        raise InvalidInputError(f"{name} must be a whole number, not {quote(value)}")
    return int(value)


def _split(words: list[str], keyword: str) -> tuple[list[str], list[str]]:
    at = [*words, keyword].index(keyword)
    return words[:at], words[at + 1 :]


class Dialogue:
    """Reads commands on one thread, while a search may run on another."""

    def __init__(self, settings: Settings) -> None:
        self._defaults = settings
        self._search: Go | None = None
        self._configure(settings)
        self._position(["startpos"])

    def run(self, lines: Iterable[str]) -> None:
        """Until `quit`, or until the input ends and the last search with it."""
        commands: dict[str, Callable[[list[str]], object]] = {
            "uci": self._introduce,
            "isready": self._get_ready,
            "setoption": self._set_option,
            "ucinewgame": self._new_game,
            "position": self._position,
            "go": self._go,
            "stop": lambda _: self._search.stop() if self._search else None,
            "ponderhit": lambda _: self._search.ponderhit() if self._search else None,
            "d": self._display,
        }
        for line in lines:
            command, *words = line.lstrip("\ufeff").split() or [""]
            if command == "quit":
                commands["stop"](words)
                break
            try:
                commands.get(command, lambda _: None)(words)
            except InvalidInputError as error:
                tell(f"error: {error}")
        if self._search:
            self._search.finish()

    def _configure(self, settings: Settings) -> None:
        if not game_named(settings.variant):
            raise unknown_name("variant", settings.variant, _VARIANTS)
        tables = open_tablebase(settings.tables)
        self._engine = Engine(tables, level=settings.level, seed=settings.seed)
        self._settings, self._tables = settings, tables

    def _introduce(self, _: list[str]) -> None:
        send(f"id name retrozoo {__version__}\nid author the retrozoo developers")
        for declaration in self._defaults.declarations():
            send(f"option name {declaration}")
        send("uciok")

    def _get_ready(self, _: list[str]) -> None:
        if not (self._search and self._search.is_alive()):
            try:
                start = parse_position(self._settings.variant, rules=self._settings.rules)
                for position in {start, self._history.position if self._history else start}:
                    self._engine.warm_up(position)
            except RetrozooError as error:
                tell(f"error: {error}")
        send("readyok")

    def _set_option(self, words: list[str]) -> None:
        name, value = (" ".join(part) for part in _split(_split(words, "name")[1], "value"))
        old, new = self._settings, self._settings.with_option(name, value)
        if new != old:
            self._configure(new)
        if (new.variant, new.rules) != (old.variant, old.rules):
            self._position(["startpos"])

    def _new_game(self, _: list[str]) -> None:
        self._engine = Engine(self._tables, level=self._settings.level, seed=self._settings.seed)

    def _position(self, words: list[str]) -> None:
        self._history: History | None = None  # so that `go` never answers for an older position
        setup, moves = _split(words, "moves")
        if setup[:1] not in (["startpos"], ["fen"], ["sfen"]):
            raise InvalidInputError('position needs "startpos", "fen" or "sfen"')
        text = self._settings.variant if setup[0] == "startpos" else " ".join(setup)
        history = parse_history(text, rules=self._settings.rules)
        for number, move in enumerate(moves, 1):
            try:
                history.push(move)
            except InvalidInputError as error:
                raise at_place(error, f"move {number}") from None
            if ending_by_history(history):  # the board is the referee, and may play on
                history = History(history.position)
        self._history = history

    def _go(self, words: list[str]) -> None:
        if self._search:
            self._search.finish()
        if self._history is None:
            tell("error: there is no position, since the last one was refused")
        elif result := self._history.position.result():
            send(f"info depth 0 score {'cp' if result.plies is None else 'mate'} 0")
            tell(f"the game is over, with a {result.outcome} for the player to move")
        else:
            self._search = Go(self._engine, self._history, words, self._settings.overhead)
            self._search.start()
            return
        send("bestmove (none)")

    def _display(self, _: list[str]) -> None:
        if self._history:
            send(f"{self._history.position}\n\nFen: {self._history.fen()}")
