"""The Universal Chess Interface, in Fairy-Stockfish's dialect."""
