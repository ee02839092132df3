"""Dōbutsu's statistics, and putting them into words."""

from retrozoo.core.board import Side
from retrozoo.core.values import DRAW, WIN
from retrozoo.core.words import count
from retrozoo.games.dobutsu.game import GAME
from retrozoo.games.dobutsu.position import Position
from retrozoo.games.dobutsu.selection import DobutsuSelection
from retrozoo.games.dobutsu.tables import FAMILY, insist_on_own_table
from retrozoo.games.dobutsu.variant import USUAL
from retrozoo.games.tables import Stored
from retrozoo.storage.format import Statistics


def statistics(selection: DobutsuSelection, stored: Stored) -> Statistics:
    insist_on_own_table(selection)
    return _of_table(selection, stored)


def _of_table(selection: DobutsuSelection, stored: Stored) -> Statistics:
    (table,) = FAMILY.select(selection)
    found = {"game": GAME.name, "rules": table.key.rules, "title": table.label}
    if (variant := selection.variant) != USUAL:
        start = Position.start(variant=variant)
        found |= {"variant": variant.name, "to_move": str(start.to_move)}
    return found | stored(table)


def headline(selection: DobutsuSelection, stored: Stored) -> str:
    found = _of_table(selection, stored)
    return f"{found['title']}: {count(found['reachable'], 'reachable position')}; {_opening(found)}"


def figures(statistics: Statistics) -> list[Statistics]:
    def row(kind: str, counts: Statistics) -> Statistics:
        outcomes = {name: counts.get(name, 0) for name in ("wins", "losses", "draws")}
        return {"kind": kind, "positions": sum(outcomes.values()), **outcomes}

    return [
        row("reachable", statistics),
        row("terminal", statistics["terminal"]),
        row("non-terminal", statistics["non_terminal"]),
        *([row("space", statistics["space"])] if "space" in statistics else []),
    ]


def describe(statistics: Statistics) -> list[tuple[str, ...]]:
    rows = zip(("", "  ", "  ", ""), (row.values() for row in figures(statistics)), strict=False)
    return [
        (f"{statistics['title']} ({statistics['rules']} rules): {_opening(statistics)}",),
        ("", "positions", "wins", "losses", "draws"),
        *((indent + kind, *(f"{n:,}" for n in numbers)) for indent, (kind, *numbers) in rows),
        (f"The longest win or loss takes {count(statistics['longest'], 'ply')}.",),
    ]


def _opening(statistics: Statistics) -> str:
    outcome, plies = statistics["start"]["outcome"], statistics["start"]["plies"]
    if outcome == DRAW:
        return "the game is a draw"
    winner = Side(statistics.get("to_move", Side.FIRST))
    winner = winner if outcome == WIN else winner.opponent
    return f"the {winner} player wins in {count(plies, 'ply')}"
