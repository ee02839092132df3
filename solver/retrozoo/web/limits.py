"""What one request may ask for."""

BODY_BYTES = 256_000
QUERY_BYTES = 64_000
GAME_PLIES = 2_000
REVIEW_PLIES = 4_000  # over all the games of a record
REVIEW_SECONDS = 60  # of search, likewise
THINKING_SECONDS = 10
SEARCHES_AT_ONCE = 4
BUILD_SECONDS = 120  # by the estimate
