"""One game in Python: the whole of it, and one seat's view."""

from uno_env.game.game import Game, View

__all__ = ["Game", "View"]
