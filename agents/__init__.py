"""Players of the game, and the arena that measures them."""
