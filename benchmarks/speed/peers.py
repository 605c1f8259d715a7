"""The peers' workloads, each through the cheapest calls that its interface offers."""

import random

import pyspiel
import rlcard
from open_spiel.python.observation import make_observation

from benchmarks.speed.timing import Workload

_GAMES_TO_COUNT = 2000
_PLAYOUTS_A_DEAL = 200
_ENDED = int(pyspiel.PlayerId.TERMINAL)


def rlcard_steps() -> Workload:
    """RLCard allows a draw only where no card can be played."""
    env = rlcard.make("uno", {"seed": 0})
    while True:
        (state, _), steps = env.reset(), 0
        while not env.is_over():
            state, _ = env.step(next(iter(state["legal_actions"])))
            steps += 1
        yield steps


def _crazy_eights() -> pyspiel.Game:
    return pyspiel.load_game("crazy_eights", {"players": 2})


def open_spiel_steps() -> Workload:
    """Players' steps, with observation and mask. Cards have the lowest ids, as ours do."""
    game, chance = _crazy_eights(), random.Random(0)
    observation = make_observation(game)  # writes into one array, which beats a fresh list
    while True:
        state, steps = game.new_initial_state(), 0
        while (player := state.current_player()) != _ENDED:
            if player < 0:  # each card left is as likely as any other
                state.apply_action(chance.choice(state.legal_actions()))
            else:
                observation.set_from(state, player)
                state.apply_action(state.legal_actions_mask().index(1))
                steps += 1
        yield steps


def open_spiel_playout_steps() -> Workload:
    """Players' steps in the random playouts of its tree search, which outrun `evaluate_bots`."""
    game, chance = _crazy_eights(), random.Random(0)
    # A search of one simulation does nothing but play out the position that it is given.
    evaluator = pyspiel.RandomRolloutEvaluator(n_rollouts=_PLAYOUTS_A_DEAL, seed=0)
    settings = {"uct_c": 2, "max_memory_mb": 100, "solve": False, "seed": 0, "verbose": False}
    search = pyspiel.MCTSBot(game, evaluator, max_simulations=1, **settings)
    steps = _PLAYOUTS_A_DEAL * _mean_length(game)
    while True:
        state = game.new_initial_state()
        while state.is_chance_node():
            state.apply_action(chance.choice(state.legal_actions()))
        search.mcts_search(state)
        yield steps


def _mean_length(game: pyspiel.Game) -> float:
    """The players' steps in a game of uniformly random moves, which a playout doesn't tell."""
    bots = [pyspiel.make_uniform_random_bot(player, player) for player in range(2)]
    states = [game.new_initial_state() for _ in range(_GAMES_TO_COUNT)]
    for seed, state in enumerate(states):
        pyspiel.evaluate_bots(state, bots, seed)
    return sum(move.player >= 0 for state in states for move in state.full_history()) / len(states)
