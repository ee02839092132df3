"""Reading positions and game records as users paste or save them, and writing PGN.

`position` reads one position, with `detect`. A record passes three stages, which `reader` joins:

  text --(pgn, kif, csa)--> raw games (raw) --(replay)--> Records (record) --(pgn_writer)--> PGN
"""
