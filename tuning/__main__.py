"""Tune the evaluation of Jungle, whose files are in solver/retrozoo/engine/eval/.

The weights are compiled into the search, so each step needs a new process:

  python -m tuning play round-1.npy --games 3000 --seed 1    self-play, with the present weights
  python -m tuning games round-*.npy     fit weights.toml to those games and to the tables
  python -m tuning network               fit network.npz to five-piece tables (ten minutes)
"""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from pathlib import Path

import numpy as np

from tuning import evaluation, network
from tuning.games import record_games


def main() -> None:
    parser = ArgumentParser("python -m tuning", None, __doc__)
    parser.formatter_class = RawDescriptionHelpFormatter
    parser.add_argument("step", choices=("play", "games", "network"))
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="recorded games")
    parser.add_argument("--games", type=int, default=3000, help="how many to play")
    parser.add_argument("--seed", type=int, default=0, help="of the games")
    parser.add_argument("--tables", type=Path, help="use these tables, and add what is missing")
    args = parser.parse_args()
    if args.step == "network":
        network.refit(args.tables)
    elif not args.files:
        parser.error(f"{args.step} needs a file of games")
    elif args.step == "play":
        record_games(args.files[0], args.games, args.seed)
    else:
        evaluation.refit(np.concatenate([*map(np.load, args.files)]), args.tables)


if __name__ == "__main__":
    main()
