"""Rows as CSV, TSV or JSON Lines, fast enough that a whole table is a matter of minutes.

A line is made of few different parts: pieces, values and moves. Python spells every possible part
once, and a kernel then only has to look them up and copy them.

The legal moves of some positions as one list, which is how text and Parquet hold them.
"""

import json
from functools import cache
from itertools import product, starmap
from typing import Any, NamedTuple

import numpy as np

from retrozoo.analysis.scan import Rows
from retrozoo.core.game import Game
from retrozoo.core.metrics import CODES, DRAWN, MAX_PLIES, decode_value, preference_of, sign_of
from retrozoo.core.position import name_move
from retrozoo.core.types import (
    EMPTY,
    HAND,
    PIECE_SLOTS,
    TURN,
    Bytes,
    Flags,
    Ints,
    Packed,
    is_promotion,
    kind_of,
    move_of,
    moved_piece,
    origin_of,
    target_of,
)
from retrozoo.core.values import DRAW, DRAWS, EFFECTS, STANDS, Effect, Outcome, Value
from retrozoo.games.arrays import action_table, count_actions
from retrozoo.games.registry import arrays_of, game_in
from retrozoo.jit.compile import inline, kernel
from retrozoo.tablebase.arrays import codes_of
from retrozoo.tablebase.clocks import ClockProber, effects_of
from retrozoo.tablebase.files import TableFiles
from retrozoo.tablebase.registry import table_family
from retrozoo.tablebase.report import Report, value_fields


class MoveList(NamedTuple):
    """Position by position, the best move first. Equal moves are in order of action."""

    starts: Ints  # [position]: where its moves begin; and at the end, how many there are in all
    names: Ints  # into `move_names`
    actions: Ints
    codes: Bytes  # of the position after it
    best: Flags
    effects: Bytes  # of the 30-move rule, as indices of EFFECTS


def list_moves(files: TableFiles, clocks: ClockProber | None, packed: Packed) -> MoveList:
    """The positions must be legal.

    One sort puts the moves in order: by position, then by what they leave the opponent, the least
    first, and then by action.
    """
    game = game_in(packed)
    moves: Any
    rows, moves, after = arrays_of(game.name).successors(packed)
    codes, squares = codes_of(files, after), game.board.squares
    pieces, origins, targets = moved_piece(moves), origin_of(moves), target_of(moves)
    actions = action_table(game)[pieces, origins, targets]
    sources = np.where(origins == HAND, squares + kind_of(pieces), origins)
    names = (sources * squares + targets) * 2 + is_promotion(moves)
    signs = -sign_of(codes)
    effects = effects_of(signs, clocks.signs_of_moves(moves, after, codes) if clocks else signs)

    order = np.argsort(
        (rows * 4 * CODES + preference_of(codes)) * count_actions(game) + actions, kind="stable"
    )
    codes, starts = codes[order], np.searchsorted(rows, np.arange(len(packed) + 1))
    best = codes == codes[starts[rows]]
    return MoveList(starts, names[order], actions[order], codes, best, effects[order])


@cache
def move_names(game: Game) -> list[str]:
    """By the square that a move leaves or else the kind that it drops, its target and promotion."""
    squares = game.board.squares
    kinds = range(max(game.kinds) + 1 if game.has_hands else 0)
    sources = [(origin, 0) for origin in range(squares)] + [(HAND, kind) for kind in kinds]
    return [
        name_move(game, move_of(origin, target, kind, 0, promotes))
        if origin != HAND or kind in game.kinds
        else ""
        for origin, kind in sources
        for target in range(squares)
        for promotes in (0, 1)
    ]


_DELIMITERS = {"csv": ",", "tsv": "\t"}


class _Texts(NamedTuple):
    """Each row of these is its length, and then some text."""

    openings: Bytes  # by the piece that the FEN begins with
    symbols: Bytes  # by piece
    turns: Bytes  # the end of a FEN
    closings: Bytes  # by ((plies + 1) * 3 + outcome + 1) * 3 + reachable, or else + the effect
    held: Ints  # the pieces that can be in hand, in FEN's order
    files: int
    ranks: int


class _MoveTexts(NamedTuple):
    """Likewise, for what follows on the line if it has moves."""

    marks: Bytes  # before the best moves, between two moves, before all the moves, at the end
    bare_names: Bytes
    names: Bytes
    actions: Bytes
    values: Bytes  # by (2 * the code after the move + whether it is best) * 3 + the effect


def header(game: str, form: str, with_moves: bool = False) -> bytes:
    family, names = table_family(game), ["position", "outcome", "plies"]
    names += ["reachable"] * family.has_reachable + ["clock_outcome"] * family.has_dtz
    names += ["best", "moves"] * with_moves
    return f"{_DELIMITERS[form].join(names)}\n".encode() if form in _DELIMITERS else b""


def format_rows(rows: Rows, form: str, moves: MoveList | None = None) -> bytes:
    """Lines of "csv", "tsv" or "jsonl", or of a "fen" alone."""
    closings = ((rows.plies.astype(np.int64) + 1) * 3 + rows.outcomes + 1) * 3
    if rows.reachable is not None:
        closings += rows.reachable
    if rows.clock_outcome is not None:
        closings += effects_of(rows.outcomes, rows.clock_outcome)
    text, starts = _format(rows.packed, closings, form, is_whole=moves is None)
    if moves is None:
        return text.tobytes()
    texts = _move_texts(game_in(rows.packed), form)
    widest = sum(each.shape[1] for each in texts) + texts.marks.shape[1]
    out = np.empty(text.size + (moves.names.size + 2 * len(rows)) * widest, np.uint8)
    return out[: _add_moves(texts, text, starts, moves, out)].tobytes()


def write_fens(packed: Packed) -> tuple[Bytes, Ints]:
    """All the FENs run together, and where each starts. The last start is the end."""
    return _format(packed, np.zeros(len(packed), np.int64), "fen", is_whole=False)


def _format(packed: Packed, closings: Ints, form: str, is_whole: bool) -> tuple[Bytes, Ints]:
    texts = _texts(game_in(packed), form, is_whole)
    longest_fen = 2 * texts.files * texts.ranks + texts.ranks + 32
    room = longest_fen + texts.openings.shape[1] + texts.closings.shape[1]
    out, starts = np.empty(len(packed) * room, np.uint8), np.zeros(len(packed) + 1, np.int64)
    _write(texts, arrays_of(game_in(packed).name).states(packed), closings, out, starts)
    return out[: starts[-1]], starts


@cache
def _texts(game: Game, form: str, is_whole: bool) -> _Texts:
    """A line that is not whole lacks its end."""
    has_reachable = table_family(game.name).has_reachable
    end = ("}\n" if form == "jsonl" else "\n") * is_whole

    def closing(plies: int, outcome: Outcome, last: int) -> str:
        fields: Report = {"outcome": outcome, "plies": None if plies < 0 else plies}
        fields |= {"reachable": bool(last)} if has_reachable else {}
        fields |= _under_rule(game, outcome, EFFECTS[last], None if form == "jsonl" else "unknown")
        if form == "fen":
            return end
        if form == "jsonl":
            return f'", {json.dumps(fields)[1:-1]}{end}'
        cells = ("" if field is None else str(field).lower() for field in fields.values())
        return _DELIMITERS[form].join(["", *cells]) + end

    def opening(symbol: str) -> str:
        """A spreadsheet would take a FEN that begins with a hen, +C, for a formula."""
        if form in _DELIMITERS:
            return "'" * symbol.startswith("+")
        return '{"position": "' if form == "jsonl" else ""

    symbols = [game.symbols.get(piece, "") for piece in range(PIECE_SLOTS)]
    closings = [
        closing(plies, outcome, last)
        for plies in range(-1, MAX_PLIES + 1)
        for outcome in sorted(Outcome, key=lambda outcome: outcome.sign)
        for last in range(3)
    ]
    return _Texts(
        _as_rows(list(map(opening, symbols))),
        _as_rows(symbols),
        _as_rows([f"{']' * game.has_hands} {side} - - 0 1" for side in "wb"]),
        _as_rows(closings),
        np.array(list(game.symbols) if game.has_hands else [], np.int64),
        game.board.files,
        game.board.ranks,
    )


@cache
def _move_texts(game: Game, form: str) -> _MoveTexts:
    names, actions = move_names(game), range(count_actions(game))
    after = (decode_value(code or DRAWN) for code in range(CODES))
    values = list(product(map(Value.one_ply_earlier, after), (False, True), EFFECTS))

    def as_json(value: Value, best: bool, effect: Effect) -> str:
        fields = value_fields(value) | {"best": best} | _under_rule(game, value.outcome, effect)
        return json.dumps(fields)[1:]

    def as_word(value: Value, _: bool, effect: Effect) -> str:
        return f":{value.outcome}:{value.plies or ''}" + (effect.flag and f":{effect.flag}")

    if form == "jsonl":
        marks = [', "best": [', ", ", '], "moves": [', "]}\n"]
        texts = [
            [f'"{name}"' for name in names],
            [f'{{"move": "{name}", ' for name in names],
            [f'"action": {action}, ' for action in actions],
            list(starmap(as_json, values)),
        ]
    else:
        marks = [_DELIMITERS[form], " ", _DELIMITERS[form], "\n"]
        texts = [names, names, [""] * len(actions), list(starmap(as_word, values))]
    return _MoveTexts(*map(_as_rows, [marks, *texts]))


def _under_rule(game: Game, outcome: Outcome, effect: Effect, unknown: str | None = None) -> Report:
    """The field that a game with the 30-move rule adds to a value."""
    under_rule = {STANDS: outcome, DRAWS: DRAW}.get(effect, unknown)
    return {"clock_outcome": under_rule} if table_family(game.name).has_dtz else {}


def _as_rows(texts: list[str]) -> Bytes:
    width = max(map(len, texts))
    return np.array([[len(text), *text.encode().ljust(width)] for text in texts], np.uint8)


@kernel
def _write(texts: _Texts, states: Bytes, closings: Ints, out: Bytes, starts: Ints) -> None:
    at = 0
    for row in range(len(states)):
        state = states[row]
        at = _append(out, at, texts.openings[state[(texts.ranks - 1) * texts.files]])
        for rank in range(texts.ranks - 1, -1, -1):
            gap = 0
            for square in range(rank * texts.files, (rank + 1) * texts.files):
                if state[square] == EMPTY:
                    at -= gap > 0  # the longer gap's digit replaces the shorter's
                    gap += 1
                    out[at] = ord("0") + gap
                    at += 1
                else:
                    gap, at = 0, _append(out, at, texts.symbols[state[square]])
            out[at] = ord("/") if rank else ord("[")
            at += rank > 0 or texts.held.size > 0
        for piece in texts.held:
            for _ in range(state[texts.files * texts.ranks + piece]):
                at = _append(out, at, texts.symbols[piece])
        at = _append(out, at, texts.turns[state[TURN]])
        starts[row + 1] = at = _append(out, at, texts.closings[closings[row]])


@kernel
def _add_moves(texts: _MoveTexts, lines: Bytes, starts: Ints, moves: MoveList, out: Bytes) -> int:
    at = 0
    for row in range(starts.size - 1):
        for letter in lines[starts[row] : starts[row + 1]]:
            out[at] = letter
            at += 1
        first, stop = moves.starts[row], moves.starts[row + 1]
        at = _append(out, at, texts.marks[0])
        for move in range(first, stop):
            if moves.best[move]:
                at = _append(out, at, texts.marks[1]) if move > first else at
                at = _append(out, at, texts.bare_names[moves.names[move]])
        at = _append(out, at, texts.marks[2])
        for move in range(first, stop):
            at = _append(out, at, texts.marks[1]) if move > first else at
            at = _append(out, at, texts.names[moves.names[move]])
            at = _append(out, at, texts.actions[moves.actions[move]])
            value = (2 * moves.codes[move] + moves.best[move]) * 3 + moves.effects[move]
            at = _append(out, at, texts.values[value])
        at = _append(out, at, texts.marks[3])
    return at


@inline
def _append(out: Bytes, at: int, text: Bytes) -> int:
    for number in range(text[0]):
        out[at + number] = text[1 + number]
    return at + int(text[0])
