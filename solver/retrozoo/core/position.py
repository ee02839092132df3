"""An immutable position of any game, on top of that game's scalar rules."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from itertools import compress
from typing import ClassVar, Self

from retrozoo.core.board import SIDES, Setup, Side
from retrozoo.core.drawing.text import draw_text
from retrozoo.core.errors import InvalidInputError, InvalidPositionError
from retrozoo.core.game import Game
from retrozoo.core.move import Move, name_move
from retrozoo.core.notation.catalog import find_notation, position_notation
from retrozoo.core.notation.fen import FEN
from retrozoo.core.notation.move_reader import read_move
from retrozoo.core.rule_sets import STANDARD
from retrozoo.core.scalar import EMPTY, MAX_MOVES, SWITCHES, TURN, WON, state_size
from retrozoo.core.values import LOSS, WIN, Value


class Position(ABC):
    """A board, the hands, the player to move and the rules in force. It has no history.

    It remembers the notation that it was read from, but only to settle a move that two notations
    would read differently. Equality takes no notice of that.
    """

    __slots__ = ("_notation", "_state")
    _game: ClassVar[Game]
    _state: tuple[int, ...]
    _notation: str

    def __init__(self, fen: str, rules: str = STANDARD) -> None:
        setup = position_notation(self._game, FEN.name).read_position(self._game, fen)
        self._state, self._notation = self._build_state(setup, rules), FEN.name

    @classmethod
    def start(cls, rules: str = STANDARD, without: Iterable[str] = ()) -> Self:
        """The starting position. In a handicap game, the first player is `without` some pieces."""
        if without:
            raise InvalidInputError(f"{cls._game.title} has no handicap games")
        return cls(cls._game.start, rules)

    @property
    def game(self) -> str:
        """The game's name."""
        return self._game.name

    @property
    def rules(self) -> str:
        """The name of the rule set."""
        return self._game.rule_book.name(self._state[SWITCHES])

    @property
    def to_move(self) -> Side:
        return SIDES[self._state[TURN]]

    def fen(self) -> str:
        return FEN.write_position(self._game, self._setup())

    def write(self, notation: str) -> str:
        """The position in a notation such as "sfen". One that is for moves alone gives the FEN."""
        return position_notation(self._game, notation).write_position(self._game, self._setup())

    def svg(self) -> str:
        """A picture of the position, which is also what a notebook shows."""
        from retrozoo.core.drawing.svg import draw_svg

        return draw_svg(self._game, self._setup(), f"{self._game.title}: {self.fen()}")

    def pieces(self) -> dict[str, str]:
        """The FEN symbol on each occupied square, such as {"b1": "L", ...}."""
        return {self._game.board.name(at): piece for at, piece in self._setup().pieces.items()}

    def hand(self, side: str) -> str:
        """The upper-case letters of the pieces that the "first" or "second" player holds."""
        return "".join(self._setup().hand(Side(side))).upper()

    def legal_moves(self) -> list[Move]:
        """Every legal move; none once the game is over."""
        return list(self._legal())

    def result(self) -> Value | None:
        """A win or loss in 0 plies for the player to move if the game is over, or else None."""
        if self._game.scalar.verdict(self._state) == WON:
            return Value(WIN, 0)
        return None if self._move_codes() else Value(LOSS, 0)

    def parse_move(self, text: str) -> Move:
        """The legal move that some text names, in any notation."""
        return self._find(text)[0]

    def play(self, move: str) -> Self:
        """The position after a move, given as a Move or as text."""
        return self._after(self._find(move)[1])

    def san(self, move: str) -> str:
        """A legal move in short algebraic form."""
        return self.write_move(move, "san")

    def write_move(self, move: str, notation: str) -> str:
        """A legal move in a notation such as "kif"."""
        writer = find_notation(self._game, notation)
        return writer.write_move(self._game, self._find(move)[1], self._move_codes())

    def mirrored(self) -> Self:
        """The position with left and right exchanged, which has the same value."""
        files = self._game.board.files
        pieces, hands, side = self._setup()
        flipped = {at + files - 1 - 2 * (at % files): piece for at, piece in pieces.items()}
        return self._from_setup(Setup(flipped, hands, side), self.rules)

    def swapped(self) -> Self:
        """The position with the board turned and the players exchanged: the same value again."""
        last = self._game.board.squares - 1
        pieces, hands, side = self._setup()
        turned = {last - at: piece.swapcase() for at, piece in pieces.items()}
        hands = tuple(piece.swapcase() for piece in hands)
        return self._from_setup(Setup(turned, hands, side.opponent), self.rules)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._state == other._state

    def __hash__(self) -> int:
        return hash(self._state)

    def __repr__(self) -> str:
        rules = f", rules={self.rules!r}" if self._state[SWITCHES] else ""
        return f"{self.game}.Position({self.fen()!r}{rules})"

    def __str__(self) -> str:
        return draw_text(self._game, self._setup())

    def _repr_svg_(self) -> str:
        return self.svg()

    # The rest serves the package itself.

    @classmethod
    @abstractmethod
    def _complete(cls, state: list[int]) -> None:
        """Refuse a state that the rules do not allow, and fill in the game's own slots."""

    @classmethod
    def _from_state(cls, state: Iterable[int], notation: str = FEN.name) -> Self:
        position = object.__new__(cls)
        position._state, position._notation = tuple(state), notation
        return position

    def _read_in(self, notation: str | None) -> Self:
        """The same position, as if it had been read from a notation."""
        return self._from_state(self._state, find_notation(self._game, notation or FEN.name).name)

    @classmethod
    def _from_setup(cls, setup: Setup, rules: str = STANDARD) -> Self:
        return cls._from_state(cls._build_state(setup, rules))

    @classmethod
    def _build_state(cls, setup: Setup, rules: str) -> tuple[int, ...]:
        game = cls._game
        pieces, squares = game.pieces, game.board.squares
        state = [EMPTY] * state_size(squares)
        for square, symbol in setup.pieces.items():
            state[square] = pieces[symbol]
        for symbol in setup.hands:
            if not game.has_hands:
                raise InvalidPositionError(f"{game.title} has no pieces in hand")
            if symbol.startswith("+"):
                raise InvalidPositionError(
                    f"a {game.kind(symbol).name} cannot be in hand; "
                    f"it is captured as a {game.kind(symbol[1:]).name}"
                )
            state[squares + pieces[symbol]] += 1
        state[SWITCHES] = 0 if rules == STANDARD else game.rule_book.parse(rules)
        state[TURN] = SIDES.index(setup.to_move)
        cls._complete(state)
        return tuple(state)

    def _setup(self) -> Setup:
        symbols, squares, state = self._game.symbols, self._game.board.squares, self._state
        pieces = {square: symbols[state[square]] for square in compress(range(squares), state)}
        hands: tuple[str, ...] = ()
        for piece in symbols if self._game.has_hands else ():
            if held := state[squares + piece]:
                hands += (symbols[piece],) * held
        return Setup(pieces, hands, SIDES[state[TURN]])

    def _move_codes(self) -> list[int]:
        if self._game.scalar.verdict(self._state):
            return []
        codes = [0] * MAX_MOVES
        return codes[: self._game.scalar.generate_moves(list(self._state), codes)]

    def _legal(self) -> dict[Move, int]:
        return {name_move(self._game, code): code for code in self._move_codes()}

    def _find(self, text: str) -> tuple[Move, int]:
        code = self._read_move(text)[0]
        return name_move(self._game, code), code

    def _read_move(
        self, text: str, familiar: Collection[str] = (), last_target: int | None = None
    ) -> tuple[int, list[str]]:
        """The move that a text names, and the notations in which it does."""
        legal = self._legal()
        if text in legal:
            return legal[Move(text)], [FEN.name]
        return read_move(
            self._game,
            self._state,
            list(legal.values()),
            text,
            fen=self.fen(),
            notation=self._notation,
            familiar=familiar,
            last_target=last_target,
        )

    def _after(self, code: int) -> Self:
        state = list(self._state)
        self._game.scalar.make_move(state, code)
        return self._from_state(state, self._notation)

    def _successors(self) -> list[tuple[Move, Self]]:
        return [(move, self._after(code)) for move, code in self._legal().items()]
