import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from tiny_run import tiny_config
from torch import nn

from uno_env import Rules, UnoError
from uno_env.agents.envs.seated_games import CALLER
from uno_env.cli import main
from uno_env.encodings import STANDARD
from uno_env.train import SelfPlayCallback, UnoVecEnv
from uno_env.train.league.opponents import League
from uno_env.train.league.rollout import ENDED, NO_ROW
from uno_env.train.learner import Learner


class CountingEnds(nn.Module):
    """The first number of its memory counts the ends that it has seen."""

    memory_size = 5

    def __init__(self, shape, actions):
        super().__init__()
        self.cell, self.head = nn.GRUCell(shape[0], 4), nn.Linear(4, actions + 1)

    def forward(self, observations, memory):
        is_end = 1 - observations[:, STANDARD.slices["decision"]].amax(1, keepdim=True)
        rest = self.cell(observations, memory[:, 1:])
        outputs = self.head(rest)
        return outputs[:, 1:], outputs[:, 0], torch.cat([memory[:, :1] + is_end, rest], 1)


def collected(**settings):
    learner = Learner(tiny_config(network=CountingEnds, series=3, hand_size=2, **settings))
    for _ in range(3):
        decisions, _ = learner.collector.collect(np.random.default_rng(0), with_advice=False)
    return learner, learner.collector.rollout, decisions


def test_memory_lasts_for_the_series_and_returns_for_the_game():
    learner, rollout, decisions = collected()
    assert set(rollout.memory[: rollout.size, 0]) == {0, 1, 2}
    games = learner.collector.games
    seats = games.seats_of(CALLER, np.arange(games.size))
    assert (learner.collector._memory[seats][:, 0] == games.game_in_series[seats[0]] - 1).all()
    last = np.flatnonzero(rollout.end_rows != NO_ROW)
    assert (rollout.next_rows[last] == ENDED).all()
    assert {Rules().actions[each] for each in rollout.actions[rollout.end_rows[last]]} == {"pass"}
    assert decisions <= rollout.size - len(last)
    rollout.estimate_advantages(1, 1)
    np.testing.assert_allclose(rollout.returns[last], rollout.rewards[last], atol=1e-6)


def test_an_update_sees_the_same_memory_and_its_gradients_cross_the_ends():
    learner, rollout, _ = collected()
    sequences = rollout.sequences(64)
    batch = rollout.batch(sequences)
    log_probs = batch.taken(learner.algorithm.run(batch).log_probs)
    torch.testing.assert_close(log_probs, batch.log_probs, atol=1e-4, rtol=0)

    # A piece in which another row follows the end of a game.
    shows_end = np.isin(sequences, rollout.end_rows[rollout.end_rows != NO_ROW])
    piece, step = np.argwhere(shows_end[:, :-1] & (sequences[:, 1:] != NO_ROW))[0]
    batch = rollout.batch(sequences[piece : piece + 1, step - 1 : step + 2])
    batch.inputs.requires_grad_()
    learner.algorithm.run(batch).values[-1].backward()
    assert batch.inputs.grad[0].any()


def test_shaping_gets_only_real_decisions():
    seen = []
    collected(shaping=lambda steps: seen.append(steps.observation) or steps.reward)
    assert STANDARD.split(np.concatenate(seen))["decision"].any(axis=1).all()


def test_one_partner_sits_opposite_each_of_the_learners_seats():
    random = np.random.default_rng(0)
    league = League(["random"], random, partners=["greedy", "self", "uniform"])
    _, seating = league.seat(np.full(6000, 2), np.full(6000, 4), random)
    ours = np.where(seating[:, :4] == 0, -9, seating[:, :4]).reshape(-1, 2, 2).max(axis=2)
    kinds, counts = np.unique(ours, axis=0, return_counts=True)
    assert kinds.tolist() == [[-1, -1], [-1, 1], [-1, 2], [1, -1], [2, -1]]
    assert counts == pytest.approx([2000, 1000, 1000, 1000, 1000], abs=200)
    assert ((seating[:, :2] == 0) == (seating[:, 2:4] == 0)).all()
    assert league.seat(np.full(50, 4), np.full(50, 4), random)[1].max() == 0  # without teams


def test_a_win_with_a_partner_counts_in_full():
    pairs = {"players": 4, "teams": True, "hand_size": 2}
    learner = Learner(tiny_config(partners="heuristic", opponents="random,self", **pairs))
    _, games = learner.collector.collect(np.random.default_rng(0), with_advice=False)
    assert set(games.won) == {0, 1}
    assert set(games.fair_share[games.opponents != CALLER]) == {0.5}


def test_a_run_is_measured_as_it_was_trained(tmp_path, capsys):
    flags = "--players 4 --teams --partners greedy,self --series 2 --hand-size 2 --steps 64"
    flags += " --games 4 --rollout-size 64 --width 8 --eval-games 16 --eval-every 64"
    assert main(["train", *flags.split(), "--out", str(tmp_path / "run")]) == 0
    printed = capsys.readouterr().out
    assert "last less first" in printed
    assert "random        greedy" in printed
    with pytest.raises(UnoError, match="teams"):
        tiny_config(partners="greedy")


@pytest.mark.parametrize("opponents", ["random", "random,self"])
def test_a_stock_model_is_its_own_partner(opponents):
    rules = Rules(players=4, teams=True, hand_size=2, voluntary_draw=False)
    env = UnoVecEnv(rules, 16, opponents, 0, partners="self", series=2)
    model = MaskablePPO("MlpPolicy", env, n_steps=32, n_epochs=1, policy_kwargs={"net_arch": [8]})
    model.learn(1024, callback=SelfPlayCallback(steps_per_snapshot=1))
    games = env._learner
    opposite = games.seated.seating[games.games, (games.seats + 2) % 4]
    assert (opposite == games.num_opponents).all()
    assert type(games.seated.agents[-1]).__name__ == "NetworkAgent"
    assert {episode["r"] for episode in model.ep_info_buffer} == {-2, 0, 2}
