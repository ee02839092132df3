"""From a move's text, in any notation, to the legal move that it means.

Moves one after another, as people type them: `1. b2b3 c4b3, 2. Lc2`, `▲B2ひよこ△同ぞう`.

Why a move cannot be played, in words for the person who tried it.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from retrozoo.core.errors import (
    AmbiguousMoveError,
    IllegalMoveError,
    InvalidInputError,
    InvalidMoveError,
    MatingDropError,
    at_place,
    quote,
)
from retrozoo.core.game import MATING_DROP, Game, Turn
from retrozoo.core.position import (
    AnyPosition,
    Counters,
    Move,
    Position,
    after_move,
    game_of,
    match_move,
    name_move,
)
from retrozoo.core.text import normalized
from retrozoo.core.types import (
    EMPTY,
    HAND,
    SIDES,
    TURN,
    Side,
    State,
    captured_piece,
    is_promotion,
    kind_of,
    move_of,
    moved_piece,
    origin_of,
    piece_of,
    side_of,
    target_of,
)
from retrozoo.notation.base import MoveNotation, Pattern
from retrozoo.notation.japanese import SIDE_MARKS, with_bearing


def why_illegal(game: Game, state: State, legal: Sequence[int], pattern: Pattern) -> str:
    """The reason why none of the `legal` moves fits a pattern."""
    mover = SIDES[state[TURN]]
    if not legal:
        return "the game is over"
    if pattern.side not in (None, mover):
        return f"it is the {mover} player's turn"
    if pattern.target is None:
        return "that piece can capture nothing"
    if pattern.drops:
        return _why_no_drop(game, state, legal, pattern.kinds[0], pattern.target)
    origins = _origins(game, state, pattern)
    if isinstance(origins, str):
        return origins
    target = pattern.target
    reasons = (_why_no_step(game, state, legal, pattern, origin, target) for origin in origins)
    if len(origins) > 2:
        return f"no {_kind(game, state[origins[0]])} can go to {game.board.name(target)} that way"
    return "; ".join(dict.fromkeys(reasons))


def gives_check(game: Game, state: State, code: int) -> bool:
    after = list(state)
    game.scalar.make_move(after, code)
    return game.scalar.in_check(after)


def _must_answer_check(game: Game, state: State, legal: Sequence[int]) -> bool:
    """Whether the mover is in check, and no move that ignores it is legal."""
    ignoring = (code for code in legal if _exposes_lion(game, state, code))
    return game.scalar.in_check(state) and not any(ignoring)


def _exposes_lion(game: Game, state: State, code: int) -> bool:
    after = list(state)
    game.scalar.make_move(after, code)
    after[TURN] ^= 1
    return game.scalar.in_check(after)


def _kind(game: Game, piece: int) -> str:
    return game.kinds[kind_of(piece)].name


def _why_no_drop(game: Game, state: State, legal: Sequence[int], kind: int, target: int) -> str:
    piece, square = piece_of(kind, state[TURN]), game.board.name(target)
    if not game.has_hands:
        return f"{game.title} has no drops"
    if not state[game.board.squares + piece]:
        return f"the {SIDES[state[TURN]]} player has no {_kind(game, piece)} in hand"
    if state[target] != EMPTY:
        return f"{square} is not empty"
    drop = move_of(HAND, target, piece, EMPTY, 0)
    if _must_answer_check(game, state, legal) and _exposes_lion(game, state, drop):
        return "it would leave the lion in check"
    if game.why_illegal and (obstacle := game.why_illegal(state, drop)):
        return obstacle
    return f"the rules do not let a {_kind(game, piece)} be dropped on {square}"


def _origins(game: Game, state: State, pattern: Pattern) -> list[int] | str:
    """The squares of the mover's pieces that the pattern could mean, or why there are none."""
    board, turn = game.board, state[TURN]
    wanted = game.kinds[pattern.kinds[0]].name if pattern.kinds else ""
    if pattern.file is not None and pattern.rank is not None:
        origin = pattern.rank * board.files + pattern.file
        piece, square = state[origin], board.name(origin)
        if piece == EMPTY:
            return f"there is no piece on {square}"
        if side_of(piece) != turn:
            return f"the {_kind(game, piece)} on {square} is the {SIDES[1 - turn]} player's"
        if pattern.kinds and kind_of(piece) not in pattern.kinds:
            return f"the piece on {square} is the {_kind(game, piece)}, not the {wanted}"
        return [origin]
    where = "on the board" if pattern.file is None and pattern.rank is None else "there"
    return [
        square
        for square in range(board.squares)
        if state[square] in [piece_of(kind, turn) for kind in pattern.kinds]
        and pattern.file in (None, square % board.files)
        and pattern.rank in (None, square // board.files)
    ] or f"the {SIDES[turn]} player has no {wanted} {where}"


def _why_no_step(
    game: Game, state: State, legal: Sequence[int], pattern: Pattern, origin: int, target: int
) -> str:
    """Why one piece cannot make the move, by the reason that is nearest to what was meant.

    The step itself may be legal, and only described wrongly. If not, the game's own rules have
    their say before check does, and the last resort is to list where the piece can go.
    """
    name, piece, victim = game.board.name, state[origin], state[target]
    subject = f"the {_kind(game, piece)} on {name(origin)}"
    moves = [code for code in legal if origin_of(code) == origin]
    if arriving := [code for code in moves if target_of(code) == target]:
        if pattern.captures and victim == EMPTY:
            return f"there is nothing to capture on {name(target)}"
        if pattern.bearing:
            return f"{subject} does not come from that side"
        must = "must" if is_promotion(arriving[0]) else "cannot"
        return f"{subject} {must} promote on {name(target)}"
    if victim != EMPTY and side_of(victim) == side_of(piece) and target != origin:
        return f"{subject} cannot capture its own {_kind(game, victim)} on {name(target)}"
    step = move_of(origin, target, piece, victim, 0)
    if game.why_illegal and (obstacle := game.why_illegal(state, step)):
        return obstacle
    if _is_step(game, piece, origin, target) and _exposes_lion(game, state, step):
        return "it would leave the lion in check"
    choice = ", ".join(sorted({name(target_of(code)) for code in moves}))
    if game.kinds[kind_of(piece)].steps and _must_answer_check(game, state, legal):
        return f"the lion is in check, and {subject} cannot go to {name(target)}"
    if not choice:
        return f"{subject} has no move"
    return f"{subject} cannot go to {name(target)}, only to {choice}"


def _is_step(game: Game, piece: int, origin: int, target: int) -> bool:
    (rank, file), (to_rank, to_file) = (divmod(s, game.board.files) for s in (origin, target))
    forward = (to_rank - rank) * (1 - 2 * side_of(piece))
    return (to_file - file, forward) in game.kinds[kind_of(piece)].steps


_LONGEST_MOVE = 40
_ALGEBRAIC = {"fen", "san", "lan"}  # they name the squares alike, and people mix them
_LOOKALIKES = str.maketrans("×→’", "x-'")


def read_move(
    game: Game, notations: Mapping[str, MoveNotation], turn: Turn, text: str
) -> tuple[int, list[str]]:
    """The legal move that a text means, and the notations in which it does.

    Text that has the form of the position's notation is read there alone. Failing that, it is read
    in the familiar notations whose form it has, so that a slip is not taken for another's move.
    """
    state, legal, fen, notation, familiar, last_target = turn
    patterns = _patterns(game, notations, text)
    known = {*familiar} | (_ALGEBRAIC if _ALGEBRAIC & {*familiar} else set())
    chosen = {notation} & patterns.keys() or known & patterns.keys() or patterns.keys()
    patterns = {name: pattern for name, pattern in patterns.items() if name in chosen}
    readings: dict[int, list[str]] = {}
    for name, pattern in patterns.items():
        if pattern.target is None:
            patterns[name] = pattern = pattern._replace(target=last_target)
        for code in _meant(game, state, legal, pattern):
            readings.setdefault(code, []).append(name)
    if len(readings) > 1:
        differ = len({names[0] for names in readings.values()}) > 1
        both = (name_move(game, c) + f" (as {n[0]})" * differ for c, n in readings.items())
        raise AmbiguousMoveError(
            f"{quote(text)} could be {' or '.join(both)} in {fen}; write the one that you mean"
        )
    if not readings:
        reasons = dict[str, str]()
        for name, pattern in patterns.items():
            reasons.setdefault(why_illegal(game, state, legal, pattern), name)
        why = "; ".join(f"as {name}, " * (len(reasons) > 1) + r for r, name in reasons.items())
        error = MatingDropError if MATING_DROP in reasons else IllegalMoveError
        raise error(f"{quote(text)} is not legal in {fen}: {why}")
    return readings.popitem()


def _patterns(game: Game, notations: Mapping[str, MoveNotation], text: str) -> dict[str, Pattern]:
    """What the text says in each notation whose form it has."""
    bare = normalized(text).translate(_LOOKALIKES).strip().rstrip("!?#")
    spellings = [bare, bare.lower()] if bare.isupper() else [bare]  # B2B3 has no case to go by
    patterns, problem = {}, ""
    for name, notation in notations.items() if len(bare) <= _LONGEST_MOVE else ():
        for spelling in spellings:
            try:
                if name not in patterns and (pattern := notation.read_move(game, spelling)):
                    patterns[name] = pattern
            except InvalidMoveError as error:
                problem = problem or str(error)
    if not patterns:
        letter = game.kinds[min(game.kinds)].letter
        advice = "write two squares, such as b2b3" + f", or a drop: {letter}@b2" * game.has_hands
        raise InvalidMoveError(f"{quote(text)} {problem or f'is no move; {advice}'}")
    return patterns


def _meant(game: Game, state: State, legal: Sequence[int], pattern: Pattern) -> list[int]:
    """The moves that fit, less those that a writer would have had to spell out.

    A text that fits both a step and a drop means the step. One that fits a step with and without
    promotion means it without. What is left may still be several moves, from different squares.
    """
    if pattern.side not in (None, SIDES[state[TURN]]):
        return []
    fitting = [code for code in legal if _fits(game, pattern, code)]
    if not fitting and pattern.or_kinds:
        return _meant(game, state, legal, pattern._replace(kinds=pattern.or_kinds, or_kinds=()))
    steps = [code for code in fitting if origin_of(code) != HAND]
    if not steps and not pattern.bearing:
        return fitting
    steps = with_bearing(game, steps, pattern.bearing)
    unpromoted = {origin_of(code): code for code in steps if not is_promotion(code)}
    chosen = {origin_of(code): code for code in steps if is_promotion(code)}
    for origin, code in unpromoted.items():
        # "Sa5+" is a check in SAN. If it gives none, its writer meant a promotion.
        if origin not in chosen or not pattern.checks or gives_check(game, state, code):
            chosen[origin] = code
    return list(chosen.values())


def _fits(game: Game, pattern: Pattern, code: int) -> bool:
    kind, (rank, file) = kind_of(moved_piece(code)), divmod(origin_of(code), game.board.files)
    return (
        pattern.target in (None, target_of(code))
        and (not pattern.kinds or kind in pattern.kinds)
        and pattern.drops in (None, origin_of(code) == HAND)
        and pattern.file in (None, file)
        and pattern.rank in (None, rank)
        and (bool(captured_piece(code)) or not pattern.captures)
        and pattern.promotes in (None, bool(is_promotion(code)))
        and pattern.becomes in (None, game.promotions[kind] if is_promotion(code) else kind)
    )


MARKS = "".join(SIDE_MARKS)
_PUNCTUATION = ',、;。・→⇒➡⇨➔〜~「」『』【】|"“”\ufe0f'
# The words that blogs put before, between and after moves, and that say nothing of them.
_FILLER = (
    "(?:初手|図)?(?:から|より)|初手|以下|以降|そして|次に|続いて|に対して?|と進[むみん]で?|"
    "(?:まで|迄)(?!、? ?[0-9])"
)
_PARTICLES = "にでとがはをのも"
_BREAK = rf"[{_PUNCTUATION}]|[-=]{{1,3}}>|[-/](?=[{MARKS}])|{_FILLER}"

SEPARATOR = rf"{_BREAK}|(?<!\S)[-/](?= )|[{_PARTICLES}]{{1,2}}(?![^\s{MARKS}{_PUNCTUATION}])"
NUMBER = rf"[0-9]+ ?(?:\.+|:(?![0-9])|手目:?)|[0-9]+(?![^\s,(){{}}{MARKS}])|\.+"

# A move ends at a blank, but for one after its mark or 同. Only an origin may be in parentheses.
_ARROW = r"(?<=[a-z][0-9])→(?=[a-z][0-9](?!\w))"  # within b2→b3
_DROP = r"(?:(?<=(?<!\w)[CEG]) +)?\*(?=\w)"  # clausecker prints C  *b3; any other star is a result
_LETTER = rf"(?:(?!{_BREAK}|まで)[^\s(){{}}\[\]$.*迄{MARKS}]|{_ARROW}|{_DROP})"
_WORD = rf"(?:[{MARKS}] ?)?(?:[同仝] *)?{_LETTER}++(?:\(←?[0-9]{{2}}\)(?:(?![ぁ-ん]){_LETTER})*+)?"
# In Japanese prose it ends at a particle. Two animals have those letters in their names.
_IN_PROSE = (
    rf"[{MARKS}] ?(?>[同仝] *|\w\w同?)(?>にわとり|いのしし|[^\x00-\x7f])"
    rf"(?:(?![\x00-\x7f{_PARTICLES}]){_LETTER})*+(?=[{_PARTICLES}])"
)
MOVE = f"{_IN_PROSE}|{_WORD}"


def split_moves(text: str) -> list[str]:
    found = re.findall(rf"{SEPARATOR}|{NUMBER}|({MOVE}|\S)", normalized(text))
    return [move for move in found if move]


class MoveList:
    """Reads a game's moves in turn. Each tells something of the next: its notation, and 同."""

    def __init__(self) -> None:
        self._notations: set[str] = set()
        self._last_target: int | None = None

    def branch(self, last_target: int | None) -> "MoveList":
        """A reader for a variation, which follows a move to `last_target`."""
        other = MoveList()
        other._notations, other._last_target = set(self._notations), last_target
        return other

    def read(self, position: Position, text: str) -> tuple[Move, int]:
        code, notations = match_move(position, text, self._notations, self._last_target)
        self._notations.update(notations)
        self._last_target = target_of(code)
        return name_move(game_of(position), code), code


def read_moves(
    position: AnyPosition, text: str, on_move: Callable[[Move, int], object] | None = None
) -> tuple[list[Move], AnyPosition]:
    """The moves in a text, and the position after them.

    `on_move` gets each move with its code, and may refuse it.
    """
    reader, moves = MoveList(), []
    for number, word in enumerate(split_moves(text), 1):
        try:
            move, code = reader.read(position, word)
            if on_move:
                on_move(move, code)
        except InvalidInputError as error:
            raise at_place(error, f"move {number}") from None
        moves.append(move)
        position = after_move(position, code)
    return moves, position


def write_moves(position: Position, moves: Iterable[Move], notation: str) -> list[str]:
    """Moves that are played one after another from a position."""
    written = []
    for move in moves:
        written.append(position.write_move(move, notation))
        position = position.play(move)
    return written


def number_moves(moves: Iterable[str], to_move: Side, counters: Counters) -> str:
    """Written moves with the numbers that PGN gives them: "7... Gb3 8. Lc2 Cxb2"."""
    words: list[str] = []
    for ply, move in enumerate(moves, 2 * counters.move_number(to_move) + (to_move is Side.SECOND)):
        number = f"{ply // 2}. " if ply % 2 == 0 else "" if words else f"{ply // 2}... "
        words.append(number + move)
    return " ".join(words)
