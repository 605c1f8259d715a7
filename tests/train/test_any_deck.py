"""Networks on other decks than the classic one: trained, stored, exported and refused."""

from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium import spaces

from uno_env import BatchEnv, Card, Game, Rules, UnoError, agents
from uno_env.encodings import CARDS
from uno_env.train import ColorSharingPolicy, TrainConfig, train
from uno_env.train.export.model import onnx_model

SMALL = {"steps": 300, "games": 16, "rollout_size": 256, "batch_size": 128, "eval_games": 0}
STORMY = Rules(new_cards=[Card("storm", wild=True, copies=4, draw=1, target="others")])
NET = """
import torch

class Net(torch.nn.Module):
    def __init__(self, shape, actions):
        super().__init__()
        self.layer = torch.nn.Linear(shape[0], actions + 1)

    def forward(self, observations):
        outputs = self.layer(observations)
        return outputs[:, 1:], outputs[:, 0]
"""


def trained(folder, **settings):
    train(TrainConfig(out=folder, **SMALL | settings), progress=False)
    return folder


def first_view(rules):
    game = Game(rules, seed=3)
    return game.view(game.current_player)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed") / "run"
    return trained(folder, rules=["official", "all_wild", "no_mercy"], width=16, depth=1)


def test_the_encoding_follows_the_rules_and_is_stored(run):
    assert TrainConfig().encoding == "standard"
    assert (
        TrainConfig(rules=["flip"]).encoding == TrainConfig(eval_rules="flip").encoding == "cards"
    )
    assert TrainConfig.load(run / "config.toml", rules="official").encoding == "cards"
    with pytest.raises(UnoError, match="Use the encoding 'cards'"):
        TrainConfig(rules=["official", STORMY], encoding="standard")


@pytest.mark.parametrize("rules", ["simple", "flip", STORMY], ids=["classic", "flip", "invented"])
def test_one_set_of_weights_plays_any_deck_in_every_form(run, tmp_path, rules):
    agent, games = agents.load(run), BatchEnv(rules, 24, seed=0, encoding="cards")
    step = games.reset()
    for _ in range(9):
        step = games.step(agent.predict(step.observation, step.action_mask)[0].argmax(1))
    expected, values = agent.predict(step.observation, step.action_mask)
    view = games.game(0).view(step.player[0])
    assert agent.act(view) == expected[0].argmax()
    shares = {view.rules.actions[a]: expected[0, a] for a in view.legal_actions}
    assert agent.probabilities(view) == pytest.approx(shares)

    (path := tmp_path / "player.onnx").write_bytes(onnx_model(agent).SerializeToString())
    policy = ColorSharingPolicy.from_weights(run)
    policy.save_weights(tmp_path / "again.safetensors")
    for other in (path, tmp_path / "again.safetensors"):
        found = agents.load(other).predict(step.observation, step.action_mask)
        assert np.allclose(found[0], expected, atol=1e-5) and np.allclose(
            found[1], values, atol=1e-5
        )
    distribution = policy.get_distribution(torch.tensor(step.observation), step.action_mask)
    assert np.allclose(distribution.distribution.probs.detach(), expected, atol=1e-5)


def test_forbidding_a_move_leaves_the_odds_of_the_others(run):
    view = Game.from_position(
        "no_mercy", [["red 1", "red +4", "wild +6"], ["blue 1"]], "red 5"
    ).view(0)
    mask = np.isin(np.arange(95), view.legal_actions)
    before = agents.load(run).predict(view.observation(), mask)[0]
    mask[view.legal_actions[0]] = False
    after = agents.load(run).predict(view.observation(), mask)[0]
    assert np.allclose(after[mask], before[mask] / before[mask].sum())


def test_a_run_takes_the_encoding_of_its_init(run, tmp_path):
    assert agents.load(trained(tmp_path / "on", init=run)).encoding == "cards"
    with pytest.raises(UnoError, match="classic deck"):
        trained(tmp_path / "no", init="champion", rules=["flip"])


def test_a_policy_for_stable_baselines_has_the_decks_actions():
    policy = ColorSharingPolicy(spaces.Box(0, CARDS.high), spaces.Discrete(31), lambda _: 0)
    observations = torch.tensor(first_view("all_wild").observation()[None])
    assert policy.get_distribution(observations).distribution.probs.shape == (1, 31)


def test_classic_weights_are_refused_on_another_deck():
    champion = agents.load("champion")
    for ask in (champion.act, champion.probabilities, champion.win_estimate):
        with pytest.raises(UnoError, match=r"classic deck.*heuristic"):
            ask(first_view("flip"))


def test_a_users_network_plays_the_decks_that_it_has_outputs_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("deck_net.py").write_text(NET)
    settings = {
        "network": "deck_net.py:Net",
        "rules": ["all_wild", "no_mercy"],
        "optimizer": "adam",
    }
    agent = agents.load(f"{trained(tmp_path / 'run', **settings)}:trust=true")
    assert agent.metadata["actions"] == 95
    for rules in settings["rules"]:
        view = first_view(rules)
        assert agent.act(view) in view.legal_actions
        assert agent.probabilities(view).get("draw", 0) < 0.2
    for rules in ("official", "flip"):
        with pytest.raises(UnoError, match="another deck"):
            agent.act(first_view(rules))
    with pytest.raises(UnoError, match="another deck"):
        trained(tmp_path / "other", **settings, eval_rules="flip")
