"""The PPO update (Schulman et al., 2017), with masked actions, memory and a teacher."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from uno_env.train.config import TrainConfig
from uno_env.train.networks.base import Trainable
from uno_env.train.ppo.group import WorkerGroup
from uno_env.train.ppo.rollout import Batch
from uno_env.train.ppo.soap import Soap

VALUE_WEIGHT = 0.5
MAX_GRADIENT_NORM = 0.5


class Losses(NamedTuple):
    """Means over a minibatch. The last two only tell how far the policy has moved."""

    policy_gradient_loss: Tensor
    value_loss: Tensor
    entropy: Tensor
    teacher_loss: Tensor
    approx_kl: Tensor
    clip_fraction: Tensor


def ppo_losses(log_probs: Tensor, values: Tensor, batch: Batch, clip_range: float) -> Losses:
    """The losses of a network that now gives these outputs for the batch."""
    advantages = batch.advantages
    if len(advantages) > 1:
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

    taken, advised = log_probs.gather(1, torch.stack([batch.actions, batch.advice], 1)).unbind(1)
    log_ratio = taken - batch.log_probs
    ratio = log_ratio.exp()
    clipped_ratio = ratio.clamp(1 - clip_range, 1 + clip_range)
    policy_gradient_loss = -torch.minimum(advantages * ratio, advantages * clipped_ratio).mean()

    value_loss = torch.nn.functional.mse_loss(values, batch.returns)

    legal = log_probs.take(batch.masks.flatten().nonzero()[:, 0])
    entropy = -(legal.exp() * legal).sum() / len(log_probs)

    teacher_loss = -advised.mean()

    with torch.no_grad():
        approx_kl = (ratio - 1 - log_ratio).mean()
        clip_fraction = (ratio != clipped_ratio).float().mean()
    return Losses(policy_gradient_loss, value_loss, entropy, teacher_loss, approx_kl, clip_fraction)


def unroll(network: Trainable, batch: Batch) -> tuple[Tensor, Tensor]:
    """The log probabilities and values of a batch. Gradients flow back through the memory."""
    memory, log_probs, values = batch.memory, [], []
    steps = zip(batch.inputs.split(batch.counts), batch.masks.split(batch.counts), strict=True)
    for inputs, masks in steps:
        logits, step_values, memory = network(inputs, masks, memory[: len(inputs)])
        log_probs.append(logits.log_softmax(1))
        values.append(step_values)
    return torch.cat(log_probs), torch.cat(values)


def _make_optimizer(config: TrainConfig, weights: list[Any]) -> torch.optim.Optimizer:
    if config.optimizer == "soap":
        return Soap(weights)
    return torch.optim.Adam(weights, eps=1e-5, fused=weights[0].device.type in ("cpu", "cuda"))


class Updater:
    """Takes gradient steps. Workers average their gradients, so their weights stay equal."""

    def __init__(self, network: Trainable, config: TrainConfig, group: WorkerGroup) -> None:
        self._network, self._config, self._group = network, config, group
        named = network.module.named_parameters()
        self.parameters = {name: each for name, each in named if each.requires_grad}
        weights = list(self.parameters.values())
        self.optimizer = _make_optimizer(config, weights)
        # Each gradient is a view of this one tensor, which is sent and clipped as a whole.
        sizes = [weight.numel() for weight in weights]
        self._gradient = weights[0].new_zeros(sum(sizes))
        self._views = []
        for weight, part in zip(weights, self._gradient.split(sizes), strict=True):
            weight.data = weight.data.contiguous()
            self._views.append((weight, part.view_as(weight)))

    def step(self, batch: Batch, learning_rate: float, teacher_weight: float) -> Tensor:
        """Learn from one minibatch. Returns its `Losses` as one tensor."""
        losses = ppo_losses(*unroll(self._network, batch), batch, self._config.clip_range)
        loss = losses.policy_gradient_loss + VALUE_WEIGHT * losses.value_loss
        loss = loss - self._config.entropy * losses.entropy
        if teacher_weight:
            loss = loss + teacher_weight * losses.teacher_loss

        self._gradient.zero_()
        for weight, view in self._views:
            weight.grad = view
        self._network.backward(loss)
        norm = self._group.average(self._gradient).norm()
        if not norm.isfinite():
            raise self._network.divergence_error()
        self._gradient *= (MAX_GRADIENT_NORM / (norm + 1e-6)).clamp(max=1)

        self.optimizer.param_groups[0]["lr"] = learning_rate
        self.optimizer.step()
        return torch.stack(losses).detach()
