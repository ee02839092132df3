"""The rules, positions and indices of each game. `registry` lists the games."""
