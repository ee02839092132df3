"""The engine protocols: UCI in Fairy-Stockfish's dialect, and USI as shogi programs speak it."""
