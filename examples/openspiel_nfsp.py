"""OpenSpiel's neural fictitious self-play learns the full game, and then enters our arena.

Usage: python examples/openspiel_nfsp.py [GAMES]. It needs torch and dm-tree.
"""

import sys

import pyspiel
from open_spiel.python import rl_environment
from open_spiel.python.pytorch import nfsp

from uno_env import agents
from uno_env.openspiel import PolicyAgent

GAMES = int(sys.argv[1]) if len(sys.argv) > 1 else 3000

# An untrained player draws as often as it plays. Without that choice, games are short.
game = pyspiel.load_game("python_uno", {"rules": "official", "voluntary_draw": "no"})
env = rl_environment.Environment(game, chance_event_sampler=rl_environment.ChanceEventSampler(0))
learners = [
    nfsp.NFSP(
        seat,
        game.observation_tensor_size(),
        game.num_distinct_actions(),
        hidden_layers_sizes=[64],
        reservoir_buffer_capacity=50_000,
        anticipatory_param=0.3,
        replay_buffer_capacity=50_000,
        rl_learning_rate=1e-3,
        sl_learning_rate=1e-3,
        optimizer_str="adam",
        epsilon_start=0.2,
        epsilon_end=0.05,
        seed=seat,
    )
    for seat in range(game.num_players())
]


class AveragePolicy:
    """The learners' average policies, which are what NFSP trains."""

    def action_probabilities(self, state):
        seat, legal = state.current_player(), state.legal_actions()
        observations = {
            "info_state": {seat: state.observation_tensor(seat)},
            "legal_actions": {seat: legal},
            "current_player": seat,
        }
        step = rl_environment.TimeStep(observations, None, None, rl_environment.StepType.MID)
        with learners[seat].temp_mode_as(nfsp.MODE.AVERAGE_POLICY):
            probabilities = learners[seat].step(step, is_evaluation=True).probs
        return {action: probabilities[action] for action in legal}


def evaluate():
    player = PolicyAgent(AveragePolicy(), name="nfsp")
    return agents.evaluate(player, "uniform", rules=game.rules, games=1000, seed=1, workers=1)


print("Before:", evaluate())
for _ in range(GAMES):
    step = env.reset()
    while not step.last():
        step = env.step([learners[step.observations["current_player"]].step(step).action])
    for learner in learners:
        learner.step(step)
print("After:", evaluate())
