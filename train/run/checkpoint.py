"""The learner's whole state in one atomic file: weights, optimiser, league and schedule."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from uno_env._support import checks
from uno_env._support.faults import reporting_faults
from uno_env._support.files import errors_prefixed_with
from uno_env._support.user_code import Spec
from uno_env.agents.envs.seating import SELF
from uno_env.agents.neural.weights_file import (
    Tensors,
    check_encoding,
    check_layers,
    encoding_header,
    read_tensors,
    shape_of,
    write_tensors,
)
from uno_env.encodings import LAYOUTS
from uno_env.errors import UnoError, short_repr
from uno_env.stored import formats
from uno_env.train.algorithms.base import Algorithm
from uno_env.train.config import TrainConfig
from uno_env.train.league.group import ALONE, WorkerGroup
from uno_env.train.league.opponents import Member
from uno_env.train.learner import Learner
from uno_env.train.networks.base import copy_weights, set_weights
from uno_env.train.networks.critic import without_critic

MAX_CHECKPOINT_BYTES = 16 * 2**30


def save_checkpoint(path: Path, learner: Learner) -> None:
    """Every other worker must give its `updater.state` meanwhile."""
    league, updater = learner.league, learner.updater
    snapshots: list[Any] = [member.agent for member in league.snapshots]
    groups = {
        **{_group_of(key): copy_weights(each.module) for key, each in learner.networks.items()},
        "algorithm": _state_of(learner.algorithm),
        **{f"snapshot_{index}": agent._network.tensors for index, agent in enumerate(snapshots)},
    }
    encoding = Spec.read(learner.config.to_dict()["encoding"])
    header = {
        **formats.CHECKPOINT.header,
        **encoding_header(str(replace(encoding, source=Path(encoding.source).name))),  # no folder
        "updates": learner.updates,
        "steps": learner.steps,
        "seconds": learner.seconds,
        "optimizer": learner.config.optimizer,
        "gradient_steps": updater.steps,
        "random": learner.league_random.bit_generator.state,
        "named": [[member.wins, member.losses] for member in league.named],
        "snapshots": [[member.wins, member.losses] for member in league.snapshots],
    }
    tensors = {f"{key}/{name}": each for key in groups for name, each in groups[key].items()}
    write_tensors(path, tensors | updater.state(), header)


def _group_of(prefix: str) -> str:
    return prefix.removesuffix(".") or "policy"


def _state_of(algorithm: Algorithm) -> Tensors:
    with reporting_faults("algorithm"):
        state = {name: torch.as_tensor(each) for name, each in algorithm.state_dict().items()}
    return {name: np.array(each.numpy(force=True), order="C") for name, each in state.items()}


class Checkpoint(NamedTuple):
    """A checkpoint's content, which can be sent to other workers."""

    path: Path
    tensors: Tensors
    header: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        return cls(path, *read_tensors(path, formats.CHECKPOINT, MAX_CHECKPOINT_BYTES))

    @property
    def groups(self) -> dict[str, Tensors]:
        groups: dict[str, Tensors] = {}
        for key, tensor in self.tensors.items():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = tensor
        return groups

    def learner(self, config: TrainConfig, group: WorkerGroup = ALONE) -> Learner:
        """The learner as it was saved. The games that were under way are dealt afresh."""
        damaged = UnoError(
            f"{self.path}: The checkpoint is damaged, or doesn't fit the run's config.toml."
        )
        try:
            with errors_prefixed_with(self.path):
                weights = self._player_weights(config)
                config = replace(config, optimizer=self.header["optimizer"])
        except (KeyError, TypeError):
            raise damaged from None
        learner = Learner(config, weights, group)
        try:
            self._restore(learner)
        except (KeyError, TypeError, ValueError, ArithmeticError):
            raise damaged from None
        return learner

    def _player_weights(self, config: TrainConfig) -> Tensors:
        stored, weights = self.header["encoding"], self.groups["policy"]
        # A function may have been moved or renamed, so only built-in encodings are compared.
        if stored != config.encoding and (stored in LAYOUTS or config.encoding in LAYOUTS):
            raise UnoError(
                f"It is for the encoding {short_repr(stored)}. Put that back in config.toml."
            )
        if config.network is not None:
            return weights
        check_encoding(self.header)
        check_layers(without_critic(weights), *shape_of(weights))
        return without_critic(weights)

    def _restore(self, learner: Learner) -> None:
        groups, header, league = self.groups, self.header, learner.league

        def count(name: str, least: int = 1) -> int:
            return checks.whole_number(name, header[name], least, 2**62)

        def member(agent: Any, results: Any) -> Member:
            wins, losses = (checks.real_number("A result", each, 0, np.inf) for each in results)
            return Member(agent, wins, losses)

        learner.updates, learner.steps = count("updates"), count("steps")
        learner.seconds = checks.real_number("seconds", header["seconds"], 0, np.inf)
        learner.league_random.bit_generator.state = header["random"]
        for prefix, network in learner.networks.items():
            set_weights(network.module, groups[_group_of(prefix)])
        with reporting_faults("algorithm"):
            learner.algorithm.load_state_dict(groups.get("algorithm", {}))
        learner.updater.load_state(groups, count("gradient_steps", least=0))
        named = zip(league.named, header["named"], strict=True)
        league.named = [member(each.agent, results) for each, results in named]
        if league.has_self and header["snapshots"]:
            league.snapshots = [
                member(learner.player(SELF, groups[f"snapshot_{index}"]), results)
                for index, results in enumerate(header["snapshots"])
            ]
            league.choose_snapshots()
