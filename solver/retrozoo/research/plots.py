"""Pictures of statistics."""

from collections import Counter
from pathlib import Path
from typing import Any

from retrozoo.core.board import SIDES
from retrozoo.core.errors import InvalidInputError, missing_extra
from retrozoo.core.value_code import wins_in
from retrozoo.storage.format import DTZ, Statistics

try:
    from matplotlib.figure import Figure
except ImportError:
    raise missing_extra("notebooks", "plotting") from None

_COLOURS = {"wins": "#2166ac", "losses": "#e08214"}


def plot_depths(statistics: Statistics) -> Any:
    """A matplotlib figure of how many positions are won or lost in each number of plies."""
    panels = {f"{side} player to move": statistics[side] for side in SIDES if side in statistics}
    panels = panels or {"": statistics}
    figure = Figure(figsize=(8, 0.8 + 2.6 * len(panels)), dpi=110, layout="constrained")
    grid = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    for axes, (side, counts) in zip(grid, panels.items(), strict=True):
        _draw_bars(axes, counts)
        axes.set_title(", ".join(filter(None, [statistics["title"], side])), loc="left")
        axes.set(yscale="log", ylabel="positions", ylim=(0.5, None), xmargin=0.005)
        axes.spines[["top", "right"]].set_visible(False)
    grid[0].legend(frameon=False, title="the player to move", ncols=2)
    goal = "a capture or the end" if statistics.get("metric") == DTZ else "the end of the game"
    grid[-1].set_xlabel(f"plies to {goal}")
    return figure


def _draw_bars(axes: Any, counts: Statistics) -> None:
    """Under the 30-move rule one distance can have wins and losses, so each gets half its width."""
    decided = Counter({int(plies): number for plies, number in counts["by_plies"].items()})
    if "wins_by_plies" in counts:
        wins, width = Counter({int(plies): n for plies, n in counts["wins_by_plies"].items()}), 0.5
    else:
        wins, width = Counter({plies: n for plies, n in decided.items() if wins_in(plies)}), 1
    for name, bars, side in (("wins", wins, -1), ("losses", decided - wins, 1)):
        places = [plies + side * (1 - width) / 2 for plies in bars]
        axes.bar(places, list(bars.values()), width, color=_COLOURS[name], label=name)


def save_plot(statistics: Statistics, path: Path) -> None:
    figure = plot_depths(statistics)
    if path.suffix[1:].lower() not in figure.canvas.get_supported_filetypes():
        raise InvalidInputError(f"cannot tell a picture format from {path}; end it in .png or .svg")
    figure.savefig(path)
