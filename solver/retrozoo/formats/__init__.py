"""Reading whatever a user pastes or saves, and writing game records."""
