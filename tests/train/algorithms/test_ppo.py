import copy
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from stable_baselines3.common.logger import Logger
from tiny_run import tiny_config

from uno_env.train import UnoVecEnv
from uno_env.train.learner import Learner


def played_batch(learner, length=1):
    random, rollout = np.random.default_rng(0), learner.collector.rollout
    learner.collector.collect(random, with_advice=False)
    rollout.estimate_advantages(1.0, 0.8)
    return rollout.batch(rollout.sequences(length))


def test_the_losses_and_the_step_are_those_of_maskable_ppo():
    policy = "sb3_contrib.ppo_mask:MlpPolicy"
    learner = Learner(tiny_config(network=policy, entropy=0.05, optimizer="adam"))
    batch = played_batch(learner)
    # As if the policy had moved since, so that some ratios are clipped on each side.
    batch = batch._replace(log_probs=batch.log_probs + torch.linspace(-0.5, 0.5, len(batch.inputs)))

    stock = MaskablePPO("MlpPolicy", UnoVecEnv(num_envs=1, seed=0), 1e-3, n_epochs=1, ent_coef=0.05)
    stock.policy.load_state_dict(copy.deepcopy(learner.network.policy.state_dict()))
    samples = MaskableRolloutBufferSamples(
        observations=batch.inputs,
        actions=batch.actions,
        old_values=batch.returns - batch.advantages,
        old_log_prob=batch.log_probs,
        advantages=batch.advantages,
        returns=batch.returns,
        action_masks=batch.masks,
    )
    unused = np.arange(2.0)
    stock.rollout_buffer = SimpleNamespace(get=lambda _: [samples], values=unused, returns=unused)
    stock.set_logger(Logger(None, []))
    stock.train()

    ppo, updater = learner.algorithm, learner.updater
    updater.optimizer.param_groups[0]["lr"] = 1e-3
    updater.step(ppo.loss(ppo.run(batch), batch))
    ours = SimpleNamespace(**ppo._take_metrics())
    theirs = stock.logger.name_to_value
    assert 0.3 < ours.clip_fraction < 0.9
    assert ours.entropy == pytest.approx(-theirs["train/entropy_loss"], abs=1e-5)
    for name in ("policy_gradient_loss", "value_loss", "approx_kl", "clip_fraction"):
        assert getattr(ours, name) == pytest.approx(theirs[f"train/{name}"], abs=1e-5), name
    pairs = zip(learner.network.policy.parameters(), stock.policy.parameters(), strict=True)
    for our_weight, their_weight in pairs:
        torch.testing.assert_close(our_weight.grad, their_weight.grad, atol=1e-6, rtol=1e-3)
        torch.testing.assert_close(our_weight, their_weight, atol=2e-5, rtol=0)


@pytest.mark.parametrize("length", [3, 32])
def test_the_update_sees_the_memory_that_each_decision_was_made_with(length):
    learner = Learner(tiny_config(network="user_networks:Remembering", players=3))
    played_batch(learner)
    batch = played_batch(learner, length)  # It begins with the first rollout's open decisions.
    outputs = learner.algorithm.run(batch)
    assert len(batch.counts) >= 3 and batch.memory.any()
    torch.testing.assert_close(batch.taken(outputs.log_probs), batch.log_probs)
    torch.testing.assert_close(outputs.values, batch.returns - batch.advantages)
