"""Pictures of a position, for terminals and for browsers. They serve every game."""
