"""What a learning algorithm supplies, and what the trainer gives it."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor

from uno_env.encodings.layout import Floats
from uno_env.envs.pool import Indices
from uno_env.train.config import TrainConfig
from uno_env.train.league.group import WorkerGroup
from uno_env.train.league.rollout import Batch, OpenChoices, Rollout
from uno_env.train.networks.base import Trainable
from uno_env.train.networks.choice import make_network
from uno_env.train.transfer import to_host

Step = Callable[[Tensor], None]


@dataclass
class Outputs:
    """What a network gives for a batch. An illegal action's score is very low, but finite."""

    scores: Tensor
    values: Tensor

    @cached_property
    def log_probs(self) -> Tensor:
        return self.scores.log_softmax(1)

    def q_values(self, scale: float) -> Tensor:
        """A duelling network's reading: the value, plus each action's advantage times `scale`.

        So the scores are the logits of Boltzmann exploration at the temperature `scale`, and a
        network's prior against drawing keeps its meaning.
        """
        mean = (self.scores.detach().softmax(1) * self.scores).sum(1, keepdim=True)
        return self.values[:, None] + scale * (self.scores - mean)


class Algorithm(ABC):
    """A way to learn from the league's games. A subclass defines `learn`.

    Its public class attributes are its options, as in `--algorithm my.py:Mine:beta=0.1`. It has
    `config`, and `network`, which plays and is saved. In each update, `progress` is the share of
    the run that is done, and `random` is a generator that follows the run's seed.

    With `draws_moves = True`, the player draws its moves when it is saved, measured or met as a
    past self. Otherwise it takes its best score.
    """

    draws_moves = False

    def __init__(self, config: TrainConfig, network: Trainable, group: WorkerGroup) -> None:
        self.config, self.network, self._group = config, network, group
        self.device = next(network.module.parameters()).device
        self.progress, self.random = 0.0, np.random.default_rng(config.seed)
        self._networks: list[Trainable] = []
        self._logged: dict[str, list[Any]] = defaultdict(list)

    def setup(self) -> None:  # noqa: B027
        """Make whatever the algorithm keeps, such as further networks."""

    def behaviour(self, scores: Floats, choices: OpenChoices) -> Floats:
        """The logits that the learner draws its moves from, for the network's `scores`.

        These are NumPy arrays, and so are the `inputs`, `masks`, `memory` and `lots` of `choices`.
        A lot is a random number below 1, which a seat keeps for one game.
        """
        return scores

    @abstractmethod
    def learn(self, rollout: Rollout, step: Step) -> None:
        """Learn from a rollout. `step(loss)` averages over the workers, clips and optimises.

        Every worker must take the same number of steps, which `minibatches` sees to.

        The rollout has a row for each decision, in the tensor `inputs` and the NumPy arrays
        `masks`, `actions`, `log_probs`, `values`, `rewards` and `lots`. A reward is what the seat
        was paid up to its next decision. The rollout's methods are:

        - `complete_rows()`: the rows whose outcome is known. The others stay for the next rollout.
        - `sequences(length)`: those rows along each seat's games, for a network with memory.
        - `estimate_advantages(gamma, gae_lambda)`: fills in `advantages` and `returns`.
        - `batches(parts)`: a batch for each part of the rows, in one copy to the device.

        A batch has the tensors `inputs`, `masks`, `actions`, `log_probs`, `advantages` and
        `returns`. From a number for each action, its `taken` picks that of the action which was
        taken, and its `legal` those of the legal ones.
        """

    def state_dict(self) -> dict[str, Any]:
        """Any arrays and numbers that a resumed run needs. Networks are saved without it."""
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:  # noqa: B027
        """Take back what `state_dict` gave, as NumPy arrays."""

    def new_network(self, *, learns: bool = True) -> Trainable:
        """In `setup`: a copy of `network`. If it `learns`, `step` trains it too. It is saved."""
        network = make_network(self.config, self.network.player_weights(), self.device)
        network.module.load_state_dict(self.network.module.state_dict())
        if not learns:
            network.module.requires_grad_(False)
        self._networks.append(network)
        return network

    def run(self, batch: Batch, network: Trainable | None = None) -> Outputs:
        """The outputs of `network`, or of another. Gradients flow back through any memory.

        They are `scores`, `log_probs`, `values`, and `q_values(scale)`, which reads the network as
        a duelling one. An illegal action's score is very low, but finite.
        """
        network, memory, scores, values = network or self.network, batch.memory, [], []
        steps = zip(batch.inputs.split(batch.counts), batch.masks.split(batch.counts), strict=True)
        for inputs, masks in steps:
            step_scores, step_values, memory = network(inputs, masks, memory[: len(inputs)])
            scores.append(step_scores)
            values.append(step_values)
        if len(scores) == 1:
            return Outputs(scores[0], values[0])
        return Outputs(torch.cat(scores), torch.cat(values))

    def minibatches(self, items: Indices) -> list[Indices]:
        """The items, shuffled into as many parts as `batch_size` makes of a rollout."""
        wanted = max(round(self.config.rollout_size / self.config.batch_size), 1)
        # All workers must take the same number of steps, and no minibatch may be empty.
        count = min(wanted, *self._group.numbers(len(items)))
        return np.array_split(items[self.random.permutation(len(items))], count) if count else []

    @property
    def teacher_weight(self) -> float:
        """The strength of the pull towards the run's teacher, which fades. It is 0 without one."""
        left = max(1 - self.progress / self.config.teacher_share, 0)
        return 0 if self.config.teacher is None else self.config.teacher_weight * left

    def teacher_loss(self, outputs: Outputs, batch: Batch) -> Tensor | float:
        """The weighted loss for not choosing the teacher's moves. Add it to your own loss."""
        if not self.teacher_weight:
            self.log(teacher_loss=np.nan)
            return 0.0
        loss = -outputs.log_probs.gather(1, batch.advice[:, None]).mean()
        self.log(teacher_loss=loss)
        return self.teacher_weight * loss

    def log(self, **metrics: Tensor | float) -> None:
        """Note numbers for `metrics.csv` and TensorBoard, which get their means over an update."""
        for name, value in metrics.items():
            self._logged[name].append(value.detach() if isinstance(value, Tensor) else value)

    def _take_metrics(self, **others: Tensor) -> dict[str, float]:
        """The means of what was logged, and `others`, in one copy from the device."""
        self.log(**others)
        logged = [value for values in self._logged.values() for value in values]
        fetched = iter(to_host(*(each.float() for each in logged if isinstance(each, Tensor))))
        means = {
            name: fmean(
                next(fetched).item() if isinstance(each, Tensor) else each for each in values
            )
            for name, values in self._logged.items()
        }
        self._logged.clear()
        return means


def epsilon_greedy(scores: Floats, masks: Any, epsilon: float) -> Floats:
    """The logits of taking the best score, or with the chance `epsilon` any legal action."""
    chances = masks * (epsilon / masks.sum(1, keepdims=True, dtype=np.float32))
    chances[np.arange(len(scores)), scores.argmax(1)] += 1 - epsilon
    return np.log(chances + np.float32(1e-30))
