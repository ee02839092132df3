"""A game in the terminal: whose turn it is, and what a person can type.

The PGN file in which `play` keeps a game, after any games that it already has.
"""

import os
import re
import shlex
import sys
import textwrap
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date
from itertools import count
from pathlib import Path

from retrozoo.cli.options import assessment, warm_up
from retrozoo.cli.output import format_in_name, paint, print_rows, saving, show_board
from retrozoo.core.errors import InvalidInputError, InvalidMoveError, quote, suggestion
from retrozoo.core.history import Ending, History
from retrozoo.core.position import Move
from retrozoo.core.text import format_size
from retrozoo.core.types import SIDES, Side
from retrozoo.engine.engine import Engine
from retrozoo.engine.types import Choice
from retrozoo.formats.pgn_writer import format_pgn
from retrozoo.formats.record import NAME_TAGS, NO_RESULT, RESULTS, Record
from retrozoo.formats.unparsed import MAX_RECORD_BYTES
from retrozoo.games.registry import rules_summary
from retrozoo.runtime.files import file_to_replace, output_file, taking_turns
from retrozoo.storage.folder import in_folder, user_path

# A byte order mark, blanks and comments, and then a tag or nothing.
_PGN = re.compile(rb'(?:\xef\xbb\xbf)?(?:\s|[%;].*|\{[^}]*\})*+(?:\[\s*[A-Z]\w*\s*"|\Z)')


class GameFile:
    """A file that cannot take a game is refused at once, and one that is not PGN is left alone."""

    def __init__(self, name: Path) -> None:
        self.name, self._path = name, user_path(name, "the record")
        self._saved = b""  # this game, as it was last written
        self._attempt: tuple[bytes, bytes] | None = None  # the file and the game, while writing
        format_in_name(name, ["pgn"])
        with saving(name):
            self.is_stream = file_to_replace(self._path) is None
            self._read()

    @property
    def has_game(self) -> bool:
        return bool(self._saved)

    def write(self, pgn: str) -> None:
        """Add the game, or bring it up to date. Other games may have been added meanwhile."""
        if (game := pgn.encode()) == self._saved and self.is_stream:
            return
        with saving(self.name), taking_turns(Path(os.path.realpath(self._path)).parent):
            before, after = self._read(), b""
            if self._attempt and self._attempt[0] == before:  # Ctrl-C came just after the rename
                self._saved = self._attempt[1]
            if self._saved and self._saved in before:
                if game == self._saved:
                    return
                before, _, after = before.rpartition(self._saved)
            elif before.strip():
                before += b"\n" if before.endswith(b"\n") else b"\n\n"
            self._attempt = (games := before + game + after), game
            with output_file(self._path) as file:
                file.write(games)
        self._saved, self._attempt = game, None

    def _read(self) -> bytes:
        if self.is_stream or not self._path.exists():
            return b""
        with self._path.open("rb") as file:
            games = file.read(MAX_RECORD_BYTES + 1)
        if not _PGN.match(games):
            problem = "it does not begin with a PGN tag in UTF-8"
        elif len(games) > MAX_RECORD_BYTES:
            problem = f"it is over {format_size(MAX_RECORD_BYTES)}, the limit for a record"
        else:
            return games
        raise InvalidInputError(
            f"cannot add a game to {quote(str(self.name), 300)}: {problem}; choose another name"
        )


_HELP = {
    "moves": "list the legal moves",
    "hint": "ask the engine for its best move",
    "undo": "take back your last move",
    "board": "show the board again, with its FEN",
    "rules": "explain the pieces, their ranks and how to win",
    "save": "add the game to a PGN file, for retrozoo review: save [FILE]",
    "draw": "offer a draw, or accept the engine's offer",
    "resign": "give up",
    "help": "show this list",
    "quit": "leave",
}
_SYNONYMS = {"?": "help", "exit": "quit", "q": "quit", "pieces": "rules", "ranks": "rules"}


class TerminalGame:
    """People play the sides that have no engine. The adviser gives their hints."""

    def __init__(
        self,
        history: History,
        engines: Mapping[Side, Engine],
        adviser: Engine,
        seconds: float | None,
        record: Path | None,
        folder: Path,
    ) -> None:
        self._history, self._engines, self._adviser = history, engines, adviser
        self._seconds, self._folder = seconds, folder
        self._files: dict[str, GameFile] = {}  # by real path, so that each gets the game once
        self._record = record and self._file(record)
        self._people = [side for side in SIDES if side not in engines]
        self._settled: Ending | None = None  # by resignation or agreement
        self._offered_after: list[Move] | None = None  # the moves, when an engine last offered
        self._said: set[str] = set()

    def play(self) -> None:
        """Until the game is over and nobody wants to undo or save it, or until the input ends."""
        _prepare_input()
        if self._people:
            print('Type a move, or "help".')
        self._show()
        try:
            with suppress(EOFError):
                while self._people or not self._ending():
                    before = self._history.moves, self._ending()
                    self._turn()
                    if before != (self._history.moves, self._ending()):
                        self._keep_record()
                        self._show()
        finally:
            self._finish_record()

    def _ending(self) -> Ending | None:
        return self._settled or self._history.ending()

    def _show(self) -> None:
        position, ending = self._history.position, self._ending()
        engine_replies = self._people and position.to_move in self._engines and self._history.moves
        if ending or not engine_replies:
            print(f"\n{show_board(position)}\n")
        if ending:
            print(paint(f"Game over; {ending}.", "bold"))
        elif position.to_move in self._people and self._history.in_check():
            print(f"Watch out: the {position.to_move.opponent} player threatens to win.")

    def _turn(self) -> None:
        mover = self._history.position.to_move
        if self._ending():
            self._obey(_ask("undo, save or quit> "))
        elif reason := self._history.draw_offer():
            self._offer_draw(reason)
        elif mover in self._engines:
            self._engine_move(self._engines[mover])
        else:
            self._obey(_ask(f"{mover} player> "))

    def _think(self, engine: Engine) -> Choice:
        sys.stdout.flush()
        warm_up(engine, self._history.position)
        choice = engine.choose(self._history, time=self._seconds)
        for sentence in choice.notes:
            self._say_once(paint(sentence, "dim"))
        return choice

    def _say_once(self, sentence: str) -> None:
        if sentence not in self._said:
            self._said.add(sentence)
            print(sentence)

    def _engine_move(self, engine: Engine) -> None:
        mover, choice = self._history.position.to_move, self._think(engine)
        offers = self._people and engine.offers_draw(self._history, choice)
        self._move(choice.move)
        if offers and not self._ending():
            self._offered_after = self._history.moves
            print(f'The {mover} player offers a draw. Type "draw" to accept, or play on.')

    def _move(self, text: str) -> None:
        before = self._history.position
        move = self._history.push(text)
        engine = self._engines.get(before.to_move)
        self._keep_record()  # before the move is shown, so that no move that was seen is lost
        who = f"The {before.to_move} player" + (f" ({engine.level})" if engine else "")
        print(f"{who} plays {move} ({before.san(move)}).")

    def _offer_draw(self, reason: str) -> None:
        print(f"A draw is offered: {reason}.")
        if all(_agrees(f"Does the {side} player accept? (yes/no) ") for side in self._people):
            self._history.accept_draw()
        else:
            self._history.decline_draw()
            print("The game goes on, and both counts start again.")

    def _obey(self, line: str) -> None:
        word, _, rest = line.partition(" ")
        commands: dict[str, Callable[[], object]] = {
            "": lambda: None,
            "moves": self._list_moves,
            "hint": self._hint,
            "undo": self._undo,
            "board": self._show_with_fen,
            "rules": self._explain,
            "save": lambda: self._save(rest.strip(" \"'")),
            "draw": self._propose_draw,
            "resign": self._resign,
            "help": self._help,
            "quit": _leave,
        }
        try:
            commands.get(_SYNONYMS.get(word.lower(), word.lower()), lambda: self._try(line))()
        except InvalidMoveError as error:
            self._refuse(f"""{error}; {suggestion(word, _HELP) or 'type "help" for commands'}""")
        except InvalidInputError as error:
            self._refuse(str(error))

    def _refuse(self, message: str) -> None:
        """The person has the board in front of them, and does not need its FEN."""
        print(message.replace(f" in {self._history.position.fen()}", ""))

    def _insist_unfinished(self) -> None:
        if ending := self._ending():
            raise InvalidInputError(f"The game is over; {ending}.")

    def _try(self, text: str) -> None:
        self._insist_unfinished()
        self._move(text)

    def _list_moves(self) -> None:
        self._insist_unfinished()
        print(textwrap.fill(" ".join(sorted(self._history.position.legal_moves())), 80))

    def _hint(self) -> None:
        self._insist_unfinished()
        choice = self._think(self._adviser)
        san = self._history.position.san(choice.move)
        print(f"Hint: {choice.move} ({san}): {assessment(choice)}.")

    def _undo(self) -> None:
        if self._settled:
            self._settled = None
            return
        earlier = self._history.copy()
        while earlier.moves:
            earlier.pop()
            if earlier.position.to_move in self._people:
                print(f"Took back {' '.join(self._history.moves[len(earlier.moves) :])}.")
                self._history = earlier
                return
        print("There is no move of yours to take back.")

    def _show_with_fen(self) -> None:
        self._show()
        print(self._history.fen())

    def _explain(self) -> None:
        position = self._history.position
        for sentence in rules_summary(position):
            print(textwrap.fill(sentence, 80, initial_indent="- ", subsequent_indent="  "))

    def _propose_draw(self) -> None:
        self._insist_unfinished()
        other = self._history.position.to_move.opponent
        if self._offered_after == self._history.moves:
            accepts = True
        elif engine := self._engines.get(other):
            warm_up(engine, self._history.position)
            accepts = engine.accepts_draw(self._history, other, time=self._seconds)
        else:
            accepts = _agrees(f"Does the {other} player accept? (yes/no) ")
        if accepts:
            self._settled = Ending(None, "the players have agreed")
        else:
            print(f"The {other} player declines the draw.")

    def _resign(self) -> None:
        self._insist_unfinished()
        mover = self._history.position.to_move
        self._settled = Ending(mover.opponent, f"the {mover} player has resigned")

    def _help(self) -> None:
        example = min(self._history.position.legal_moves(), default="b2b3")
        print_rows([(example, "play a move; other notations work too"), *_HELP.items()], "<<")

    def _save(self, name: str) -> None:
        unused = (Path(f"{self._history.position.game}-{number}.pgn") for number in count(1))
        if name or not self._record:
            file = self._file(Path(name) if name else next(p for p in unused if not p.exists()))
        else:
            file = self._record
        file.write(self._pgn())
        name = str(user_path(file.name, "the record"))
        command = f"retrozoo review {shlex.quote('./' * name.startswith('-') + name)}"
        print(f"Saved; to find the mistakes, run: {in_folder(command, self._folder)}")

    def _file(self, name: Path) -> GameFile:
        real = os.path.realpath(user_path(name, "the record"))
        return self._files.setdefault(real, GameFile(name))

    def _is_worth_saving(self, file: GameFile) -> bool:
        return bool(self._history.moves or self._ending() or file.has_game)

    def _keep_record(self) -> None:
        """A failure does not end the game: the next move tries again. A pipe gets only the end."""
        if self._record and not self._record.is_stream and self._is_worth_saving(self._record):
            try:
                self._record.write(self._pgn())
            except InvalidInputError as error:
                self._say_once(f'The game is not saved: {error}. Try "save FILE".')

    def _finish_record(self) -> None:
        if self._record and self._is_worth_saving(self._record):
            try:
                self._record.write(self._pgn())
            except InvalidInputError:
                print(f"The record could not be saved, so here it is:\n\n{self._pgn()}")
                raise
            print(f"The record is in {self._record.name}.")

    def _pgn(self) -> str:
        tags, ending = {"Date": f"{date.today():%Y.%m.%d}"}, self._ending()
        for side, tag in NAME_TAGS.items():
            engine = self._engines.get(side)
            tags[tag] = f"retrozoo {engine.level}" if engine else "person"
        result = RESULTS[ending.winner] if ending else NO_RESULT
        return format_pgn(Record(self._history, result, tags))


def _prepare_input() -> None:
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401 - it gives `input` line editing


def _ask(prompt: str) -> str:
    try:
        line = input(prompt)
    except EOFError:
        print()
        raise
    if not sys.stdin.isatty():
        print()  # in place of the newline that a terminal would have echoed
    return " ".join(line.lstrip("\ufeff").split())


def _agrees(question: str) -> bool:
    while (answer := _ask(question).lower()) not in ("y", "yes", "n", "no"):
        if _SYNONYMS.get(answer, answer) == "quit":
            _leave()
    return answer.startswith("y")


def _leave() -> None:
    raise EOFError
