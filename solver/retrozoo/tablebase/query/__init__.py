"""Questions about whole tables: the filters that choose positions, and statistics."""
