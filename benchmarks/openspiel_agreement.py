"""Check `python_uno` with OpenSpiel's own test, and our exact figures against OpenSpiel's.

Run `python benchmarks/openspiel_agreement.py`, with the openspiel extra. It takes some minutes.
"""

import click
import pyspiel
from open_spiel.python import policy
from open_spiel.python.algorithms import cfr, expected_game_score, exploitability

from uno_env import action_id, agents
from uno_env.game.explicit_game import FIRST_DEALER
from uno_env.openspiel import PolicyAgent, UnoGame, load_game
from uno_env.rules import PRESETS, SMALL_GAMES


class AgentPolicy(policy.Policy):
    def __init__(self, game: UnoGame, agent: agents.Agent) -> None:
        super().__init__(game, [0, 1])
        self.agent = agent

    def action_probabilities(
        self, state: pyspiel.State, player_id: None = None
    ) -> dict[int, float]:
        return {action_id(name): p for name, p in self.agent.probabilities(state.view()).items()}


@click.command(help=__doc__)
@click.option("--games", default=3, help="Of random play, for each rule set and table size.")
@click.option("--iterations", default=40, help="Of OpenSpiel's CFR+.")
def main(games: int, iterations: int) -> None:
    game, equilibrium = load_game("tiny"), agents.solve("tiny", target=1e-9)
    for agent in [*map(agents.load, ["uniform", "heuristic", "champion:sample=true"]), equilibrium]:
        ours = agents.exploitability(agent, "tiny")
        theirs = exploitability.exploitability(game, AgentPolicy(game, agent))
        print(f"{agent.name}: {ours:.12f}, and OpenSpiel differs by {abs(ours - theirs):.0e}")
        assert abs(ours - theirs) < 1e-9

    tables = [(name, 2) for name in SMALL_GAMES] + [(name, n) for name in PRESETS for n in (2, 5)]
    for rules, players in tables:
        pyspiel.random_sim_test(load_game(rules, players=players), games, True, False)
        print(f"random_sim_test passes on {rules} with {players} players", flush=True)

    solver = cfr.CFRPlusSolver(game)
    for _ in range(iterations):
        solver.evaluate_and_update_policy()
    average, seat_0_deals = solver.average_policy(), game.new_initial_state().child(FIRST_DEALER)
    value = expected_game_score.policy_value(seat_0_deals, [average, average])[0]
    error = agents.exploitability(PolicyAgent(average), "tiny")
    print(f"The dealer's value: {equilibrium.metadata['dealer_value']:.6f} here")
    print(f"By OpenSpiel's CFR+: {value:.6f}, at an exploitability of {error:.1e}")
    assert abs(value - equilibrium.metadata["dealer_value"]) <= 2 * error


if __name__ == "__main__":
    main()
