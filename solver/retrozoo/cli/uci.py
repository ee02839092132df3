"""What the commands `uci` and `usi` share, which is all but the protocol that they begin in.

The engine's side of a conversation in UCI or USI.

The thread that answers one `go` command.

What a `go` command asks for.

Where UCI and USI differ, and the lines that the engine sends in either.

The options that a client can set, and the game that they describe.
"""

import math
import re
import threading
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise, takewhile
from typing import NamedTuple

from retrozoo.cli.options import add_engine_options, add_options
from retrozoo.core.errors import InvalidInputError, RetrozooError, quote, unknown_name
from retrozoo.core.game import STANDARD
from retrozoo.core.history import History, counters_of, ending_by_history
from retrozoo.core.position import Move, Position, game_of, notation_of
from retrozoo.core.text import open_input
from retrozoo.core.types import Side
from retrozoo.core.values import LOSS, WIN, Value
from retrozoo.core.version import __version__
from retrozoo.engine.engine import Engine
from retrozoo.engine.mate import Mate, find_mate
from retrozoo.engine.types import LEVELS, MAX_DEPTH, Choice, forced_value, score_of
from retrozoo.formats.position import ParseOptions, read_counted, read_history
from retrozoo.games.registry import GAME_NAMES, game_named, variant_type
from retrozoo.notation.catalog import notations_of
from retrozoo.notation.moves import write_moves
from retrozoo.runtime.resources import parse_size
from retrozoo.tablebase.tablebase import open_tablebase

UCI, USI = "uci", "usi"

_sending = threading.Lock()


def send(line: str) -> None:
    with _sending:
        print(line, flush=True)


def tell(message: object) -> None:
    send(f"info string {' '.join(str(message).splitlines())}")


def notation_for(protocol: str, start: Position, words: list[str]) -> str:
    """How the client that sent a `position` command's words wants its moves.

    USI has two sets of letters for Dōbutsu. `startpos` shows neither, unless a drop follows it.
    """
    known = notations_of(game_of(start))
    if protocol == UCI or "sfen" not in known:
        return "fen"
    if "lishogi" not in known:
        return "sfen"
    if words[0] != "startpos":
        return "lishogi" if notation_of(start) == "lishogi" else "sfen"
    has_our_letters = any(word[1:2] == "*" and word[0] in game_of(start).pieces for word in words)
    return "sfen" if has_our_letters else "lishogi"


class Voice(NamedTuple):
    """Speaks of one position."""

    protocol: str
    position: Position
    notation: str

    def moves(self, line: Iterable[Move]) -> str:
        """Coordinates need no replay of the line, which takes as long as a quick search."""
        is_plain = self.notation == "fen"
        return " ".join(line if is_plain else write_moves(self.position, line, self.notation))

    def inform(self, choice: Choice) -> None:
        nodes = choice.nodes or 0
        send(
            f"info depth {choice.depth or 1} score {self._score(choice)} nodes {nodes} "
            f"nps {int(nodes / max(choice.seconds, 1e-3))} time {int(1000 * choice.seconds)} "
            f"pv {self.moves(choice.line)}"
        )

    def answer(self, move: Move) -> None:
        """It names no move to ponder on: lishogi's bot would send the wrong position for that."""
        send(f"bestmove {self.moves([move])}")

    def _score(self, choice: Choice) -> str:
        """UCI counts a mate in moves, and USI in plies."""
        if value := forced_value(score := score_in(choice)):
            plies = value.plies or 0
            length = plies if self.protocol == USI else (plies + 1) // 2
            return f"mate {value.outcome.sign * length}"
        return f"cp {score}"


def score_in(choice: Choice) -> int:
    return score_of(choice.value) if choice.score is None and choice.value else choice.score or 0


_CLOCKS = ("wtime", "btime", "winc", "binc", "byoyomi", "movestogo", "movetime")
_NUMBERS = (*_CLOCKS, "depth", "nodes", "mate")
_KEYWORDS = (*_NUMBERS, "infinite", "ponder", "searchmoves")
_FROM_USI = {"btime": "wtime", "binc": "winc", "wtime": "btime", "winc": "binc"}  # Black is first
_MOVES_LEFT = 30  # to share the clock among, if the time control does not say


class Order(NamedTuple):
    seconds: float | None
    depth: int | None
    nodes: int | None
    moves: list[str]  # to choose among; none for all
    mate_plies: int  # 0 unless it asks for a mate
    is_problem: bool  # USI's `go mate`, which wants a solution and no move
    is_endless: bool  # it wants its answer only after `stop` or `ponderhit`
    is_pondering: bool = False


def read_order(words: list[str], protocol: str, mover: Side, overhead: int) -> Order:
    """USI's draft counts `mate` in plies, but its programs send milliseconds or `infinite`.

    No search goes deeper than MAX_DEPTH, and no program gives so few milliseconds.
    """
    numbers = {}
    for name, number in pairwise(words):
        with suppress(ValueError, OverflowError):  # lishogi's bot sends 1000.0
            if name in _NUMBERS:
                usual = _FROM_USI.get(name, name) if protocol == USI else name
                numbers[usual] = int(min(float(number), 1e15))
    listed = words[words.index("searchmoves") + 1 :] if "searchmoves" in words else []
    moves = list(takewhile(lambda word: word not in _KEYWORDS, listed))
    mate, depth, nodes = (numbers.get(name) for name in ("mate", "depth", "nodes"))
    if protocol == USI and "mate" in words and (mate is None or mate >= MAX_DEPTH):
        return Order(mate / 1000 if mate else math.inf, None, None, moves, MAX_DEPTH, True, False)
    plies = (mate or 0) if protocol == USI else 2 * (mate or 0) - 1
    return Order(
        thinking_time(numbers, mover, overhead),
        None if depth is None else min(max(depth, 1), MAX_DEPTH),
        None if nodes is None else max(nodes, 1),
        moves,
        min(max(plies, 0), MAX_DEPTH),
        is_problem=False,
        is_endless="infinite" in words or "ponder" in words,
        is_pondering="ponder" in words,
    )


def thinking_time(numbers: dict[str, int], mover: Side, overhead: int) -> float | None:
    """The seconds for this move, from the milliseconds of a `go` command."""
    colour, allowed = "w" if mover is Side.FIRST else "b", []
    if "movetime" in numbers:
        allowed.append(float(numbers["movetime"]))
    if f"{colour}time" in numbers or "byoyomi" in numbers:
        clock, grace = max(numbers.get(f"{colour}time", 0), 0), numbers.get("byoyomi", 0)
        share = clock / max(numbers.get("movestogo") or _MOVES_LEFT, 1)
        wanted = min(share + 0.75 * numbers.get(f"{colour}inc", 0), 0.8 * clock)
        allowed.append(min(wanted + grace, clock + grace - overhead))
    return max(min(allowed), 1) / 1000 if allowed else None


class Go(threading.Thread):
    """Waits for the search `before` it, thinks, and answers. So the dialogue never has to wait."""

    def __init__(
        self, engine: Engine, history: History, order: Order, voice: Voice, before: "Go | None"
    ) -> None:
        super().__init__(daemon=True)
        self._engine, self._history, self._order, self._voice = engine, history, order, voice
        self._before = before
        self._halt, self._may_answer = threading.Event(), threading.Event()
        if not order.is_endless:
            self._may_answer.set()

    @property
    def is_thinking(self) -> bool:
        """Whether its answer may be long in coming."""
        return self.is_alive() and not self._halt.is_set()

    def stop(self) -> None:
        self._may_answer.set()
        self._halt.set()

    def ponderhit(self) -> None:
        """The opponent has played the expected move, so the clock runs from now."""
        if not self._order.is_pondering or self._may_answer.is_set():
            return
        self._may_answer.set()
        timer = threading.Timer(
            min(self._order.seconds or 0, threading.TIMEOUT_MAX), self._halt.set
        )
        timer.daemon = True
        timer.start()

    def stop_if_endless(self) -> None:
        if not self._may_answer.is_set() or self._order.seconds == math.inf:
            self.stop()

    def run(self) -> None:
        if self._before:
            self._before.join()
            self._before = None
        with suppress(BrokenPipeError):
            if self._order.is_problem:
                self._solve_problem()
            elif result := self._history.position.result():
                self._decline_to_move(result)
            else:
                self._move()

    def _move(self) -> None:
        began, moves = time.monotonic(), self._search_moves()
        try:
            choice = self._proved_mate(moves) or self._choose(self._engine, moves, began)
        except RetrozooError as error:  # a damaged table; the board still needs its move
            tell(f"error: {error}")
            choice = self._choose(Engine(level=self._engine.level), moves, began)
        for sentence in choice.notes:
            tell(sentence)
        self._voice.inform(self._with_reply(choice))
        self._may_answer.wait()
        self._voice.answer(choice.move)

    def _choose(self, engine: Engine, moves: list[Move] | None, began: float) -> Choice:
        seconds = self._order.seconds if self._may_answer.is_set() else math.inf
        return engine.choose(
            self._history,
            time=seconds and max(seconds - (time.monotonic() - began), 1e-3),
            depth=self._order.depth,
            nodes=self._order.nodes,
            moves=moves,
            stop=self._halt,
            listener=self._voice.inform,
        )

    def _with_reply(self, choice: Choice) -> Choice:
        """A score of 0 with a line of one move tells a match runner that this move draws the game.

        So the line is that short just when it does.
        """
        after = self._history.copy()
        after.push(choice.move)
        if after.ending() or after.draw_offer():
            return replace(choice, line=(choice.move,))
        if len(choice.line) > 1 or score_in(choice):
            return choice
        try:
            reply = self._engine.choose(after, depth=1).move
        except RetrozooError:
            reply = after.position.legal_moves()[0]
        return replace(choice, line=(choice.move, reply))

    def _search_moves(self) -> list[Move] | None:
        """Those asked for. Taking the lion goes before a try, since every referee accepts it."""
        position, moves = self._history.position, []
        for word in self._order.moves:
            try:
                moves.append(position.parse_move(word))
            except InvalidInputError as error:
                tell(f"error: {error}")
        occupied = position.pieces()
        captures = (move for move in moves or position.legal_moves() if move.target in occupied)
        return [m for m in captures if position.play(m).result() == Value(LOSS, 0)] or moves or None

    def _find_mate(self, moves: list[Move] | None) -> Mate:
        return find_mate(
            self._history.position,
            self._order.mate_plies,
            time=None if self._order.is_endless else self._order.seconds,
            stop=self._halt,
            moves=moves,
            quiet_plies=self._history.quiet_plies,
        )

    def _proved_mate(self, moves: list[Move] | None) -> Choice | None:
        if not self._order.mate_plies:
            return None
        if not (mate := self._find_mate(moves)).line:
            tell(f"no forced win within {mate.proved_plies} plies")
            return None
        value, line = Value(WIN, mate.plies), tuple(mate.line)
        return Choice(line[0], "search", value, depth=mate.plies, nodes=mate.nodes, line=line)

    def _solve_problem(self) -> None:
        mate = self._find_mate(self._search_moves())
        failure = "nomate" if mate.complete else "timeout"
        send(f"checkmate {self._voice.moves(mate.line) or failure}")

    def _decline_to_move(self, result: Value) -> None:
        send(f"info depth 0 score {'cp' if result.plies is None else 'mate'} 0")
        tell(f"the game is over, with a {result.outcome} for the player to move")
        self._may_answer.wait()
        send(f"bestmove {no_move(self._voice.protocol, has_won=result.outcome is WIN)}")


def no_move(protocol: str, has_won: bool = False) -> str:
    return ("win" if has_won else "resign") if protocol == USI else "(none)"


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
        reading = ParseOptions(self.rules, variant=variant_type(self.variant))
        with suppress(InvalidInputError):
            as_clients_play = reading._replace(rules=f"{self.rules},safe-try")
            read_counted(text, as_clients_play)
            reading = as_clients_play
        return read_history(text, reading, moves)


def _number(name: str, value: str) -> int:
    if not (value.isascii() and value.isdigit() and len(value) < 30):
        raise InvalidInputError(f"{name} must be a whole number, not {quote(value)}")
    return int(value)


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


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "game", metavar="GAME", nargs="?", default=GAME_NAMES[0], help=", ".join(GAME_NAMES)
    )
    add_options(parser, "rules", "variant")
    add_engine_options(parser)


def converse(protocol: str, args: Namespace) -> None:
    settings = Settings(args.game, args.level, args.seed, args.rules, args.variant, args.tables)
    if args.cache:
        settings = settings._replace(cache=max(parse_size(args.cache, "cache") // MEGABYTE, 1))
    Dialogue(protocol, settings).run(_lines())


def _lines() -> Iterator[str]:
    """The client's lines, which may end in CR alone. A path keeps any bytes that are not UTF-8."""
    unfinished = b""
    with open_input("-") as client:
        while data := client.read1():
            *lines, unfinished = re.split(b"[\r\n]", unfinished + data)
            yield from (line.decode(errors="surrogateescape") for line in lines)
    yield unfinished.decode(errors="surrogateescape")
