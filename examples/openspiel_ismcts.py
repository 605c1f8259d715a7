"""OpenSpiel's information-set tree search plays the full game, in our arena.

Usage: python examples/openspiel_ismcts.py [GAMES [SIMULATIONS]]
"""

import sys

import numpy as np
from open_spiel.python.algorithms import ismcts, mcts

from uno_env import agents
from uno_env.openspiel import BotAgent

GAMES = int(sys.argv[1]) if len(sys.argv) > 1 else 100
SIMULATIONS = int(sys.argv[2]) if len(sys.argv) > 2 else 50


class EagerRollouts(mcts.Evaluator):
    """Plays a state out between `random` agents, who play a card whenever they can.

    OpenSpiel's own rollouts draw as often as they play, which makes a game take a thousand moves.
    """

    def __init__(self, random):
        self.random = random
        self.player = agents.load("random", seed=random.randint(2**31))

    def prior(self, state):
        legal = state.legal_actions()
        return [(action, 1 / len(legal)) for action in legal]

    def evaluate(self, state):
        state = state.clone()
        while not state.is_terminal():
            if state.is_chance_node():
                outcomes, probabilities = zip(*state.chance_outcomes(), strict=True)
                state.apply_action(self.random.choice(outcomes, p=probabilities))
            else:
                state.apply_action(self.player.act(state.view()))
        return state.returns()


def make_bot(game, seat, seed):
    random = np.random.RandomState(seed)
    bot = ismcts.ISMCTSBot(game, EagerRollouts(random), 1.0, SIMULATIONS, random_state=random)
    # The bot's own resampler has no seed.
    bot.set_resampler(lambda state, player: state.resample_from_infostate(player, random.uniform))
    return bot


if __name__ == "__main__":
    agent = BotAgent(make_bot, name="ismcts")
    print(agents.evaluate(agent, "random", rules="official", games=GAMES, progress=True))
