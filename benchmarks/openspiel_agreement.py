"""Check `python_uno` with OpenSpiel's own test, and our exact figures against OpenSpiel's.

Run `python benchmarks/openspiel_agreement.py`, with the openspiel extra. It takes some minutes.
"""

import click
import pyspiel
from open_spiel.python.algorithms import cfr, expected_game_score, exploitability

from uno_env import agents
from uno_env.game.explicit_game import first_dealer
from uno_env.openspiel import PolicyAgent, as_policy, load_game
from uno_env.rules import EDITIONS, PRESETS, SMALL_GAMES


@click.command(help=__doc__)
@click.option("--games", default=3, help="Of random play, for each rule set and table size.")
@click.option("--iterations", default=40, help="Of OpenSpiel's CFR+.")
def main(games: int, iterations: int) -> None:
    game, equilibrium = load_game("tiny"), agents.solve("tiny", target=1e-9)
    for agent in [*map(agents.load, ["uniform", "heuristic", "champion:sample=true"]), equilibrium]:
        ours = agents.exploitability(agent, "tiny")
        theirs = exploitability.exploitability(game, as_policy(agent, game))
        print(f"{agent.name}: {ours:.12f}, and OpenSpiel differs by {abs(ours - theirs):.0e}")
        assert abs(ours - theirs) < 1e-9

    tables = [(name, 2) for name in SMALL_GAMES] + [
        (name, n) for name in (*PRESETS, *EDITIONS) for n in (2, 5)
    ]
    for rules, players in tables:
        pyspiel.random_sim_test(load_game(rules, players=players), games, True, False)
        print(f"random_sim_test passes on {rules} with {players} players", flush=True)

    solver = cfr.CFRPlusSolver(game)
    for _ in range(iterations):
        solver.evaluate_and_update_policy()
    average = solver.average_policy()
    seat_0_deals = game.new_initial_state().child(first_dealer(game.rules))
    value = expected_game_score.policy_value(seat_0_deals, [average, average])[0]
    error = agents.exploitability(PolicyAgent(average), "tiny")
    print(f"The dealer's value: {equilibrium.metadata['dealer_value']:.6f} here")
    print(f"By OpenSpiel's CFR+: {value:.6f}, at an exploitability of {error:.1e}")
    assert abs(value - equilibrium.metadata["dealer_value"]) <= 2 * error


if __name__ == "__main__":
    main()
