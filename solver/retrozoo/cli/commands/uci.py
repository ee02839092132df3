"""Speak UCI on standard input and output, as Fairy-Stockfish does, to a board or a match runner.

The arguments are the defaults of the options UCI_Variant, Level, Seed, Rules, Variant and Tables.

examples:
  retrozoo uci
  retrozoo uci jungle --level medium
"""

from functools import partial

from retrozoo.cli import uci
from retrozoo.cli.uci import UCI

configure, run = uci.configure, partial(uci.converse, UCI)
