"""UNO in OpenSpiel. Importing this module registers the game `python_uno`."""

from uno_env.errors import require_extra

require_extra("openspiel", "uno_env.openspiel", "pyspiel")

from uno_env.envs.openspiel.adapters import as_bot, as_policy  # noqa: E402
from uno_env.envs.openspiel.game import UnoGame, UnoState, load_game  # noqa: E402
from uno_env.envs.openspiel.players import BotAgent, PolicyAgent  # noqa: E402

__all__ = ["BotAgent", "PolicyAgent", "UnoGame", "UnoState", "as_bot", "as_policy", "load_game"]
