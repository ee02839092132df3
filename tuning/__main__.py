"""Tune the evaluation of Jungle. `games` and `spares` rewrite games/jungle/weights.toml.

The weights are compiled into the search, so each step is a run of its own:

  python -m tuning play round-1.npy --games 3000 --seed 1    self-play, with the present weights
  python -m tuning games round-*.npy                         fit to those games and to the tables
  python -m tuning spares                                    last: fit to five-piece tables
"""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from pathlib import Path

import numpy as np

import retrozoo
from retrozoo.games.jungle import weights
from tuning import evaluation, spares
from tuning.games import record_games


def main() -> None:
    parser = ArgumentParser("python -m tuning", None, __doc__)
    parser.formatter_class = RawDescriptionHelpFormatter
    parser.add_argument("step", choices=("play", "games", "spares"))
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="recorded games")
    parser.add_argument("--games", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tables", type=Path, help="use these tables, and add what is missing")
    args = parser.parse_args()
    if args.step != "spares" and not args.files:
        parser.error(f"{args.step} needs a file of games")
    if args.step == "play":
        record_games(args.files[0], args.games, args.seed)
        return
    module = spares if args.step == "spares" else evaluation
    retrozoo.solve("jungle", *module.MATERIALS, folder=args.tables)
    with retrozoo.open_tablebase(args.tables) as tables:
        games = [np.concatenate([*map(np.load, args.files)])] if module is evaluation else []
        _write(module.refit(*games, tables))


def _write(fitted: np.ndarray) -> None:
    lines = ["# Written by `python -m tuning`. weights.py explains the rows and columns."]
    for term, (name, (rows, columns)) in enumerate(weights.SHAPES.items()):
        lines += [
            f"{name} = [",
            *(f"  {row}," for row in fitted[term, :rows, :columns].tolist()),
            "]",
        ]
    weights.FILE.write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main()
