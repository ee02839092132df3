"""The engine's side of a conversation in UCI or USI."""

import re
from collections.abc import Callable, Iterable
from functools import partial

from retrozoo.cli.uci.go import Go, no_move
from retrozoo.cli.uci.order import read_order
from retrozoo.cli.uci.protocol import UCI, USI, Voice, notation_for, send, tell
from retrozoo.cli.uci.settings import MEGABYTE, Settings
from retrozoo.core.errors import InvalidInputError, RetrozooError
from retrozoo.core.history import History, counters_of, ending_by_history
from retrozoo.core.version import __version__
from retrozoo.engine.engine import Engine
from retrozoo.tablebase.tablebase import open_tablebase


def _split(text: str, keyword: str) -> tuple[str, str]:
    """The text before a word's first appearance, and the text after it, with its blanks."""
    before, *after = re.split(rf"(?<!\S){keyword}(?!\S)", text, maxsplit=1)
    return before, "".join(after)


class Dialogue:
    """Reads commands on one thread, while searches run one after another on others.

    It speaks `protocol` until the client greets it in the other.
    """

    def __init__(self, protocol: str, settings: Settings) -> None:
        self._protocol, self._defaults = protocol, settings
        self._searches: list[Go] = []  # those that may not have answered yet
        self._configure(settings)
        self._position("startpos")

    def run(self, lines: Iterable[str]) -> None:
        """Until `quit`, or until the input ends and the last search with it."""
        commands: dict[str, Callable[[str], object]] = {
            UCI: partial(self._introduce, UCI),
            USI: partial(self._introduce, USI),
            "isready": self._get_ready,
            "setoption": self._set_option,
            "ucinewgame": self._new_game,
            "usinewgame": self._new_game,
            "position": self._position,
            "go": self._go,
            "stop": lambda _: self._tell_searches(Go.stop),
            "gameover": lambda _: self._tell_searches(Go.stop),
            "ponderhit": lambda _: self._searches[-1].ponderhit() if self._searches else None,
            "d": self._display,
            "debug": lambda _: None,
            "register": lambda _: None,
            "quit": lambda _: self._tell_searches(Go.stop),
        }
        for line in lines:
            line = line.lstrip("\ufeff")
            # The specification asks an engine to skip unknown words, and to read on in the line.
            if not (command := next((word for word in line.split() if word in commands), None)):
                continue
            try:
                commands[command](_split(line, command)[1])
            except InvalidInputError as error:
                tell(f"error: {error}")
            if command == "quit":
                break
        self._tell_searches(Go.stop_if_endless)
        self._tell_searches(Go.join)

    def _tell_searches(self, order: Callable[[Go], None]) -> None:
        self._searches = [search for search in self._searches if search.is_alive()]
        for search in self._searches:
            order(search)

    def _configure(self, settings: Settings) -> None:
        settings.check()
        tables = open_tablebase(settings.tables, cache=settings.cache * MEGABYTE)
        self._engine = Engine(tables, level=settings.level, seed=settings.seed)
        self._settings, self._tables = settings, tables

    def _introduce(self, protocol: str, _: str) -> None:
        self._protocol = protocol
        send(f"id name retrozoo {__version__}\nid author the retrozoo developers")
        for declaration in self._defaults.declarations(protocol):
            send(f"option name {declaration}")
        send(f"{protocol}ok")

    def _get_ready(self, _: str) -> None:
        """Compiles all that a `go` could need, even where the tables would give the move."""
        if not any(search.is_thinking for search in self._searches):
            self._tell_searches(Go.join)
            try:
                start = self._settings.history().start
                for position in {start, self._history.position if self._history else start}:
                    self._engine.warm_up(position, always=True)
            except RetrozooError as error:
                tell(f"error: {error}")
        send("readyok")

    def _set_option(self, text: str) -> None:
        name, value = _split(_split(text, "name")[1], "value")
        name, value = " ".join(name.split()), value.strip(" \t")
        old, new = self._settings, self._settings.with_option(name, value)
        if new != old:
            self._configure(new)
        if (new.game, new.rules, new.variant) != (old.game, old.rules, old.variant):
            self._position("startpos")

    def _new_game(self, _: str) -> None:
        self._engine = Engine(self._tables, level=self._settings.level, seed=self._settings.seed)

    def _position(self, text: str) -> None:
        self._history: History | None = None  # so that `go` never answers for an older position
        setup, moves = (part.split() for part in _split(text, "moves"))
        if setup[:1] not in (["startpos"], ["fen"], ["sfen"]):
            raise InvalidInputError('position needs "startpos", "fen" or "sfen"')
        start = None if setup[0] == "startpos" else " ".join(setup)
        history = self._settings.history(start, " ".join(moves))
        self._notations = {p: notation_for(p, history.start, setup + moves) for p in (UCI, USI)}
        if ending_by_history(history):  # the board is the referee, and may play on
            history = History(history.position, *counters_of(history))
        self._history = history

    def _go(self, text: str) -> None:
        self._tell_searches(Go.stop_if_endless)
        protocol, before = self._protocol, next(reversed(self._searches), None)
        if self._history is None:
            self._tell_searches(Go.stop)  # their answers must come before this one
            self._tell_searches(Go.join)
            tell("error: there is no position, since the last one was refused")
            send(f"bestmove {no_move(protocol)}")
            return
        position = self._history.position
        order = read_order(text.split(), protocol, position.to_move, self._settings.overhead)
        voice = Voice(protocol, position, self._notations[protocol])
        self._searches.append(Go(self._engine, self._history, order, voice, before))
        self._searches[-1].start()

    def _display(self, _: str) -> None:
        if self._history:
            send(f"{self._history.position}\n\nFen: {self._history.fen()}")
