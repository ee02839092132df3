"""Rows as CSV, TSV or JSON Lines. A compiled FEN writer makes a whole table a matter of minutes."""

import json
from functools import cache
from typing import NamedTuple

import numpy as np

from retrozoo.core.arrays import Bytes, Ints
from retrozoo.core.position import game_of
from retrozoo.core.scalar import EMPTY, PIECE_SLOTS, TURN
from retrozoo.core.value_code import MAX_PLIES
from retrozoo.core.values import Outcome
from retrozoo.games.registry import position_type, table_family
from retrozoo.research.scan import Rows, states_in
from retrozoo.retrograde.jit import inline, kernel

_DELIMITERS = {"csv": ",", "tsv": "\t"}


class _Texts(NamedTuple):
    """Each row of these is its length, and then some text."""

    openings: Bytes  # by the piece that the FEN begins with
    symbols: Bytes  # by piece
    turns: Bytes  # the end of a FEN
    closings: Bytes  # by ((plies + 1) * 3 + outcome + 1) * 2 + reachable
    held: Ints  # the pieces that can be in hand, in FEN's order
    files: int
    ranks: int


def header(game: str, form: str) -> bytes:
    names = ["position", "outcome", "plies"] + ["reachable"] * table_family(game).has_reachable
    return f"{_DELIMITERS[form].join(names)}\n".encode() if form in _DELIMITERS else b""


def format_rows(rows: Rows, form: str) -> bytes:
    """Lines of "csv", "tsv" or "jsonl", or of a "fen" alone."""
    texts = _texts(rows.game, form)
    reachable = 0 if rows.reachable is None else rows.reachable
    closings = ((rows.plies.astype(np.int64) + 1) * 3 + rows.outcomes + 1) * 2 + reachable
    longest_fen = 2 * texts.files * texts.ranks + texts.ranks + 32
    room = longest_fen + texts.openings.shape[1] + texts.closings.shape[1]
    out = np.empty(len(rows) * room, np.uint8)
    return out[: _write(texts, states_in(rows), closings, out)].tobytes()


@cache
def _texts(name: str, form: str) -> _Texts:
    game, has_reachable = game_of(position_type(name)), table_family(name).has_reachable

    def closing(plies: int, outcome: Outcome, reachable: bool) -> str:
        fields = {"outcome": outcome, "plies": None if plies < 0 else plies}
        fields |= {"reachable": reachable} if has_reachable else {}
        if form == "fen":
            return "\n"
        if form == "jsonl":
            return f'", {json.dumps(fields)[1:]}\n'
        cells = ("" if field is None else str(field).lower() for field in fields.values())
        return _DELIMITERS[form].join(["", *cells]) + "\n"

    def opening(symbol: str) -> str:
        """A spreadsheet would take a FEN that begins with a hen, +C, for a formula."""
        if form in _DELIMITERS:
            return "'" * symbol.startswith("+")
        return '{"position": "' if form == "jsonl" else ""

    symbols = [game.symbols.get(piece, "") for piece in range(PIECE_SLOTS)]
    closings = [
        closing(plies, outcome, reachable)
        for plies in range(-1, MAX_PLIES + 1)
        for outcome in sorted(Outcome, key=lambda outcome: outcome.sign)
        for reachable in (False, True)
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


def _as_rows(texts: list[str]) -> Bytes:
    width = max(map(len, texts))
    return np.array([[len(text), *text.encode().ljust(width)] for text in texts], np.uint8)


@kernel
def _write(texts: _Texts, states: Bytes, closings: Ints, out: Bytes) -> int:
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
        at = _append(out, at, texts.closings[closings[row]])
    return at


@inline
def _append(out: Bytes, at: int, text: Bytes) -> int:
    for number in range(text[0]):
        out[at + number] = text[1 + number]
    return at + int(text[0])
