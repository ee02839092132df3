"""Tools that read whole tables or games: claims, scans, exports, review, puzzles and books."""
