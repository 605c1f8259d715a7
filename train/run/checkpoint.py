"""The learner's whole state in one atomic file: weights, optimiser, league, schedule and chance."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from uno_env._support import checks
from uno_env._support.files import errors_prefixed_with
from uno_env.agents.neural.weights_file import (
    Tensors,
    check_encoding,
    check_layers,
    encoding_header,
    read_tensors,
    shape_of,
    write_tensors,
)
from uno_env.errors import UnoError
from uno_env.train.config import TrainConfig
from uno_env.train.league import Member
from uno_env.train.networks.critic import without_critic
from uno_env.train.ppo.learner import LeaguePPO

FORMAT, VERSION = "uno-env checkpoint", 1
MAX_CHECKPOINT_BYTES = 16 * 2**30
_MOMENTS = ("exp_avg", "exp_avg_sq")  # Adam's


def save_checkpoint(path: Path, learner: LeaguePPO) -> None:
    league, policy = learner.league, learner.policy
    parameters = dict(policy._layers.named_parameters())
    states = {name: policy.optimizer.state[each] for name, each in parameters.items()}
    groups = {
        "policy": {name: each.detach().cpu().numpy() for name, each in parameters.items()},
        **{key: {name: states[name][key].cpu().numpy() for name in states} for key in _MOMENTS},
        **{f"snapshot_{i}": member.tensors or {} for i, member in enumerate(league.snapshots)},
    }
    header = {
        "format": FORMAT,
        "version": VERSION,
        **encoding_header(learner.config.encoding),
        "updates": learner.updates,
        "steps": learner.num_timesteps,
        "seconds": learner.seconds,
        "gradient_steps": int(states["summary.bias"]["step"]),
        "random": learner.random.bit_generator.state,
        "named": [[member.wins, member.losses] for member in league.named],
        "snapshots": [[member.wins, member.losses] for member in league.snapshots],
    }
    tensors = {f"{key}/{name}": each for key in groups for name, each in groups[key].items()}
    write_tensors(path, tensors, header)


def load_checkpoint(path: Path, config: TrainConfig) -> LeaguePPO:
    """The learner as it was saved. The games that were under way are dealt afresh."""
    tensors, header = read_tensors(path, FORMAT, VERSION, MAX_CHECKPOINT_BYTES)
    groups: dict[str, Tensors] = {}
    for key, tensor in tensors.items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = tensor
    damaged = UnoError(f"{path}: The checkpoint is damaged, or doesn't fit the run's config.toml.")
    try:
        with errors_prefixed_with(path):
            check_encoding(header)
            if header["encoding"] != config.encoding:
                raise UnoError(
                    f"It is for the encoding {header['encoding']!r}. Put that back in config.toml."
                )
            for layers in groups.values():
                check_layers(without_critic(layers), *shape_of(groups["policy"]))
        first_weights = without_critic(groups["policy"])
    except (KeyError, TypeError):
        raise damaged from None
    learner = LeaguePPO(config, first_weights)
    try:
        _restore(learner, groups, header)
    except (KeyError, TypeError, ValueError, ArithmeticError):
        raise damaged from None
    return learner


def _restore(learner: LeaguePPO, groups: dict[str, Tensors], header: dict[str, Any]) -> None:
    def count(name: str) -> int:
        return checks.whole_number(name, header[name], 1, 2**62)

    def member(results: Any, tensors: Tensors | None = None) -> Member:
        wins, losses = (checks.real_number("A result", each, 0, np.inf) for each in results)
        return Member(wins, losses, tensors)

    learner.updates, learner.num_timesteps = count("updates"), count("steps")
    learner.seconds = checks.real_number("seconds", header["seconds"], 0, np.inf)
    learner.random.bit_generator.state = header["random"]
    for name, parameter in learner.policy._layers.named_parameters():
        stored = {
            key: torch.tensor(groups[key][name]).to(parameter) for key in ("policy", *_MOMENTS)
        }
        if any(
            each.shape != parameter.shape or not each.isfinite().all() for each in stored.values()
        ):
            raise ValueError
        parameter.data.copy_(stored.pop("policy"))
        learner.policy.optimizer.state[parameter] = {
            "step": torch.tensor(float(count("gradient_steps"))),
            **stored,
        }
    league = learner.league
    league.named = [member(each) for each, _ in zip(header["named"], league.named, strict=True)]
    if league.snapshots:
        past = enumerate(header["snapshots"])
        league.snapshots = [member(each, groups[f"snapshot_{index}"]) for index, each in past]
        league.choose_snapshots()
