"""Making the network that a config asks for."""

from dataclasses import replace

import torch

from uno_env._support.files import errors_prefixed_with
from uno_env._support.user_code import names_code, relative_spec
from uno_env.agents.loading import load
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.neural.network import ARCHITECTURE
from uno_env.agents.neural.weights_file import Tensors, shape_of
from uno_env.errors import UnoError, short_repr
from uno_env.train.config import TrainConfig
from uno_env.train.endless_rules import samples_of
from uno_env.train.networks import custom_file
from uno_env.train.networks.base import Trainable
from uno_env.train.networks.built_in import BuiltInTrainable
from uno_env.train.networks.custom import CustomTrainable
from uno_env.train.networks.custom_file import StoredCode


def make_network(config: TrainConfig, weights: Tensors | None, device: torch.device) -> Trainable:
    """A new network, or one that starts from a player's `weights`."""
    kind = BuiltInTrainable if config.network is None else CustomTrainable
    network = kind(config, weights)
    network.module.to(device)
    return network


def starting_point(config: TrainConfig) -> tuple[TrainConfig, Tensors | None]:
    """The config with what `init` settles filled in, and the weights that `init` names."""
    if config.init is None:
        return config, None
    agent, named = load(config.init), f"init={short_repr(config.init)}"
    trainable = (ARCHITECTURE, custom_file.ARCHITECTURE)
    if not isinstance(agent, NetworkAgent) or agent.metadata.get("architecture") not in trainable:
        raise UnoError(f"{named} has no weights. Name a run or a weights file.")
    with errors_prefixed_with(named):
        agent._check_rules([*samples_of(config.rules), *config._eval_tables()])
    weights: Tensors = agent._network.tensors  # type: ignore[attr-defined]
    if agent.metadata["architecture"] == custom_file.ARCHITECTURE:
        code: StoredCode = agent._code  # type: ignore[attr-defined]
        network = config.network or relative_spec(code.network)
        encoding = config.encoding or relative_spec(code.encoding)
        config = replace(config, network=network, encoding=encoding)
    elif config.network is None:
        width, depth = shape_of(weights)
        config = replace(
            config, width=width, depth=depth, encoding=config.encoding or agent.encoding
        )
    else:
        raise UnoError(f"{named} is the built-in network. To learn from it, make it the teacher.")
    # Two functions can't be compared, so only the weights' shapes check those.
    is_function = callable(config.encoding) or names_code(config.encoding)
    if agent.encoding != config.encoding and not (is_function and callable(agent.encoding)):
        raise UnoError(f"{named} reads {agent.metadata['encoding']!r}. Set encoding to that.")
    return config, weights
