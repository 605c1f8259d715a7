"""Playing against the agents, and looking back at a game."""
