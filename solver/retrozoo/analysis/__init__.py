"""What reads whole tables or games: published claims, scans, exports, review, puzzles, books."""
