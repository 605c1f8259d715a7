import pytest
from tiny_run import tiny_config

from uno_env import Rules, UnoError, agents
from uno_env.rules import PRESETS
from uno_env.train.learner import Learner


@pytest.mark.parametrize(("given", "used"), [(None, [0.8, 0.97] * 8), (0.5, 0.5)])
def test_gae_lambda_follows_each_games_rules_unless_it_is_set(given, used, monkeypatch):
    config = tiny_config(rules=["official", "spanish_house"], gae_lambda=given)
    learner, asked = Learner(config), []
    rollout = learner.collector.rollout
    monkeypatch.setattr(rollout, "estimate_advantages", lambda _, each: asked.append(each))
    learner.improve()
    assert asked == [used]


def wins(learner, rules):
    return agents.evaluate(learner.player(), "random", rules, games=3000, workers=1)


def test_a_short_run_improves_on_the_untrained_network_in_a_duel_a_match_and_pairs():
    tables = [
        Rules.preset("spanish"),
        Rules.preset("spanish_house", target_score=50),
        Rules(players=4, teams=True),
    ]
    sizes = {"games": 256, "rollout_size": 4096, "batch_size": 512, "width": 16}
    learner = Learner(tiny_config(rules=tables, opponents="greedy", steps=300_000, **sizes))
    before = [wins(learner, rules) for rules in tables]
    while learner.progress < 1:
        learner.improve()
    for rules, untrained in zip(tables, before, strict=True):
        assert wins(learner, rules).interval[0] > max(untrained.interval[1], untrained.fair_share)


def test_every_preset_and_table_size_mixes_in_one_run():
    config = tiny_config(rules=list(PRESETS), players=[2, 4, 10], games=18, rollout_size=2000)
    metrics = Learner(config).improve()
    assert metrics["steps"] >= 2000
    assert metrics["games"] > 0


@pytest.mark.parametrize(
    "changes", [{"width": 136, "depth": 0}, {"precision": "bfloat16"}], ids=str
)
def test_a_network_that_runs_in_torch_and_not_in_the_kernels_trains_too(changes):
    assert 0 < Learner(tiny_config(**changes)).improve()["value_loss"] < 1


class FirstLegal:
    def act(self, view):
        return view.legal_actions[0]


@pytest.mark.parametrize(
    "opponent", [FirstLegal(), agents.BatchAgent(lambda _, masks: masks.argmax(1), "planes")]
)
def test_a_users_agent_can_be_the_opponent(opponent):
    metrics = Learner(tiny_config(opponents=[opponent], rollout_size=1000)).improve()
    assert metrics["rated_games"] == metrics["games"] > 0


def test_rules_that_never_ask_the_learner_are_refused_instead_of_hanging(monkeypatch):
    monkeypatch.setattr("uno_env.train.league.collector.MAX_DEALS_WITHOUT_A_CHOICE", 100)
    config = tiny_config(hand_size=1, max_steps=1, voluntary_draw=False, opponents="random")
    learner = Learner(config)
    learner.league.seat = lambda sides, *_: (0 * sides, 0 * sides[:, None].repeat(2, 1))
    with pytest.raises(UnoError, match="Raise max_steps"):
        learner.improve()
