"""Any Stable-Baselines3 policy as a module with the `forward` of a user's own network."""

import threading
from typing import Any

import torch
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from sb3_contrib.common.recurrent.type_aliases import RNNStates
from torch import Tensor, nn

from uno_env.train.sb3.normalization import Normalization

# A policy keeps its last distribution in an attribute, so threads must take turns.
POLICY_LOCK = threading.RLock()


def has_action_values(policy: Any) -> bool:
    """Whether this is the policy of DQN or QR-DQN, whose logits are its action values."""
    return hasattr(policy, "q_net") or hasattr(policy, "quantile_net")


class PolicyModule(nn.Module):
    """It leaves the mask to its caller, so that any algorithm's policy will do."""

    def __init__(self, policy: Any, normalization: Normalization | None = None) -> None:
        super().__init__()
        policy = getattr(policy, "_orig_mod", policy)  # the policy inside a `torch.compile`
        self.policy, self.normalization = policy, normalization or Normalization()
        self.memory_size = 0
        if isinstance(policy, RecurrentActorCriticPolicy):
            # The memory is the hidden and cell states of the actor's LSTM, and then the critic's.
            self._states_shape = (4, policy.lstm_actor.num_layers, policy.lstm_actor.hidden_size)
            self.memory_size = torch.Size(self._states_shape).numel()

    def forward(self, observations: Tensor, memory: Tensor | None = None) -> tuple[Tensor, ...]:
        if memory is not None:
            logits, values, *after = self._recurrent(self._inputs(observations), memory)
        elif has_action_values(self.policy):
            logits, after = self.logits(observations), []
            values = logits.amax(1)
        else:
            logits, after = self.logits(observations), []
            values = self.policy.predict_values(self._inputs(observations))
        outputs = logits, self.normalization.in_rewards(values), *after
        return tuple(each.to(observations.device) for each in outputs)

    def logits(self, observations: Tensor) -> Tensor:
        """The logits alone, of a policy without memory. They take half the time."""
        policy, inputs = self.policy, self._inputs(observations)
        if hasattr(policy, "q_net"):
            return policy.q_net(inputs)
        if hasattr(policy, "quantile_net"):
            return policy.quantile_net(inputs).mean(dim=1)
        with POLICY_LOCK:
            return _take_logits(policy.get_distribution(inputs))

    def _inputs(self, observations: Tensor) -> Tensor:
        return self.normalization.normalize(observations).to(self.policy.device)

    def _recurrent(self, inputs: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        states = (
            memory.to(inputs.device).unflatten(1, self._states_shape).movedim(0, 2).contiguous()
        )
        before = RNNStates((states[0], states[1]), (states[2], states[3]))
        with POLICY_LOCK:
            _, values, _, after = self.policy(
                inputs, before, inputs.new_zeros(inputs.shape[0]), deterministic=True
            )
            logits = _take_logits(self.policy.action_dist)
        return logits, values, torch.stack([*after.pi, *after.vf]).movedim(2, 0).flatten(1)


def _take_logits(holder: Any) -> Tensor:
    # Left in its holder, a distribution with gradients would keep the policy from being copied.
    distribution, holder.distribution = holder.distribution, None
    return distribution.logits
