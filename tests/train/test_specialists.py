import numpy as np
import pytest

from uno_env import Game, Rules, agents
from uno_env.cards import NUM_ACTIONS

STAND_INS = {
    "multi_play": "champion_v1",
    "tables": "champion_v2",
    "seven_zero": "champion_v3",
    "duels": "champion_v4",
}
TABLES = [
    (Rules.preset("spanish_house"), "multi_play"),
    (Rules.preset("spanish_house", players=10), "multi_play"),
    (Rules(players=3), "tables"),
    (Rules.preset("party", players=4), "tables"),
    (Rules.preset("party"), "seven_zero"),
    (Rules(jump_in=True, stacking="mixed", uno_call="strict"), "duels"),
    (Rules.preset("simple"), "duels"),
]


def test_the_teacher_has_the_policy_of_each_tables_specialist():
    options = ":".join(f"{kind}={name}" for kind, name in STAND_INS.items())
    teacher = agents.load(f"uno_env.train.specialists:teacher:{options}")
    observations = np.array([Game(rules, seed=1).view(0).observation() for rules, _ in TABLES])
    masks = np.ones((len(TABLES), NUM_ACTIONS), bool)

    policies = teacher._policy(teacher._answer(observations, masks, None), observations, masks)

    for observation, policy, (_, kind) in zip(observations, policies, TABLES, strict=True):
        expected, _ = agents.load(STAND_INS[kind]).predict(observation, masks[0])
        assert policy == pytest.approx(expected, abs=1e-4)
