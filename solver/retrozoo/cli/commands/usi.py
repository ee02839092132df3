"""Speak USI on standard input and output, to a shogi board or to lishogi's bot.

The arguments are the defaults of the options USI_Variant, Level, Seed, Rules, Variant and Tables.

examples:
  retrozoo usi
  retrozoo usi greenwood --level medium
"""

from functools import partial

from retrozoo.cli import uci
from retrozoo.cli.uci import USI

configure, run = uci.configure, partial(uci.converse, USI)
