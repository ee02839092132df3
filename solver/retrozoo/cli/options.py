"""Declaring and interpreting the arguments that name a position or select tables."""

import os
import re
from argparse import Namespace
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from retrozoo.cli.parser import Parser
from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.game import STANDARD
from retrozoo.core.history import History
from retrozoo.core.text import read_text
from retrozoo.formats.detect import is_link
from retrozoo.formats.position import (
    ParseOptions,
    read_history,
    require_notation,
    rule_flags_by_game,
)
from retrozoo.games.registry import GAME_NAMES, SOLVED_GAMES, parse_game_name

if TYPE_CHECKING:  # `convert` and `perft` need no tables, and should not wait for h5py
    from retrozoo.tablebase.table import Selection

# The arguments that select among one game's tables.
_SELECTION_ARGUMENTS = ("materials", "pieces", "rules", "variant", "without", "each")
_POSITION_LINE = re.compile(  # at most one line of a position matches, and no date does
    r"^(?!\s*\[(?!S?FEN\b))(?:(?:[^/]*/){3}|(?:[^/]*/){2}\S*\[|.*\bstartpos\b|\s*\|.*\|一)", re.I
)
_MAX_POSITION_BYTES = 64_000


def add_position(parser: Parser, optional: bool = False) -> None:
    text = f"a FEN or other position, a file with one, or a game's name: {', '.join(GAME_NAMES)}"
    parser.add_option("position POSITION", text, nargs="?" if optional else None)
    parser.add_shared("moves", "from", "encoding", "rules", "variant", "without")


def history_from(args: Namespace) -> History:
    """Return the game that `add_position`'s arguments describe."""
    text = position_text(args.position, args.encoding)
    return read_history(text, parse_options(args), args.moves)


def parse_options(args: Namespace) -> ParseOptions:
    return ParseOptions.of(args.rules, args.without, args.notation, args.variant)


def check_parse_options(args: Namespace, output: str | None) -> None:
    """Reject bad rules or notations once, rather than for each position or game of a file."""
    rule_flags_by_game(args.rules)
    require_notation(args.notation)
    require_notation(output)


def position_text(argument: str, encoding: str | None = None) -> str:
    """Return the argument, or the position in the file that it names. Game names come first."""
    is_file_name = argument == "-" or re.fullmatch(r"[^?=\n]*\w\.[A-Za-z]{2,4}", argument)
    if parse_game_name(argument) or not (is_file_name or os.path.isfile(argument)):  # noqa: PTH113 - Path's can raise
        return argument
    lines = read_text(argument, _MAX_POSITION_BYTES, "a position's file", encoding).split("\n")
    lines = [line for line in lines if is_link(line) or line.strip()[:1] not in ("", "#")]
    if not lines:
        raise InvalidInputError(f"{quote(argument)} holds no position")
    if sum(bool(_POSITION_LINE.search(line)) for line in lines) > 1:
        raise InvalidInputError(
            f"{quote(argument)} holds more than one position; to look up all, use probe --batch"
        )
    return "\n".join(lines).rstrip("\x1a")


def add_selection(parser: Parser, pieces: str, optional: bool = False) -> None:
    parser.add_option("game GAME", " or ".join(SOLVED_GAMES), nargs="?" if optional else None)
    text = "for Jungle: ERvLT is elephant and rat against lion and tiger; P is the leopard"
    parser.add_option("materials MATERIAL", text, nargs="*", default=[])
    parser.add_option("--pieces N", f"for Jungle: {pieces}", type=int)
    parser.add_shared("rules", "variant", "without")


def selection_from(args: Namespace) -> "Selection":
    """Return the tables that the arguments select in the game that they name."""
    from retrozoo.tablebase.registry import make_selection

    names = (*_SELECTION_ARGUMENTS, "metric", "dtz")
    options: dict[str, Any] = {name: getattr(args, name, None) for name in names}
    return make_selection(args.game, **options)


def selections_from(args: Namespace) -> dict[str, "Selection"]:
    """Return each game's selected tables. With no game named, these are the default sets."""
    from retrozoo.tablebase.registry import make_selection
    from retrozoo.tablebase.table import parse_metrics

    if args.game:
        return {args.game: selection_from(args)}
    for name in _SELECTION_ARGUMENTS:
        given = getattr(args, name, None)
        if given is not False and given not in (None, [], STANDARD):
            raise InvalidInputError(f"--{name} needs a game: {' or '.join(SOLVED_GAMES)}")
    wanted = parse_metrics(args.metric, args.dtz)
    defaults = {game: make_selection(game) for game in SOLVED_GAMES}
    return {
        game: replace(selection, metric=metric)
        for game, selection in defaults.items()
        if (metric := tuple(name for name in wanted if name in selection.metrics)) or not wanted
    }
