"""Solve `tiny` with OpenSpiel's own CFR+, and measure the result both there and here.

Usage: python examples/openspiel_cfr.py [ITERATIONS]
"""

import sys

import pyspiel
from open_spiel.python.algorithms import cfr, exploitability

import uno_env.openspiel
from uno_env import agents

iterations = int(sys.argv[1]) if len(sys.argv) > 1 else 32

game = pyspiel.load_game("python_uno", {"rules": "tiny"})
solver = cfr.CFRPlusSolver(game)
for iteration in range(1, iterations + 1):
    solver.evaluate_and_update_policy()
    if iteration.bit_count() == 1 or iteration == iterations:
        policy = solver.average_policy()
        found = exploitability.exploitability(game, policy)
        print(f"Iteration {iteration}: exploitability {found:.9f}")

agent = uno_env.openspiel.PolicyAgent(policy, name="cfr")
print(f"By uno-env: exploitability {agents.exploitability(agent, 'tiny'):.9f}")
print(agents.evaluate(agent, "uniform", rules="tiny", games=2000, workers=1))
