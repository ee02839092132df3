"""A scan's rows as files. Each format makes its parts on threads, and writes them in order."""
