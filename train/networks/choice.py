"""Making the network that a config asks for."""

from dataclasses import replace

import torch

from uno_env._support import checks
from uno_env._support.faults import reporting_faults
from uno_env._support.user_code import find_code, names_code, relative_spec
from uno_env.agents.loading import load
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.neural.network import ARCHITECTURE
from uno_env.agents.neural.weights_file import Tensors, shape_of
from uno_env.errors import UnoError, short_repr
from uno_env.game.game import make_encoder
from uno_env.train.config import TrainConfig
from uno_env.train.networks import custom_file
from uno_env.train.networks.base import Network
from uno_env.train.networks.built_in import BuiltInNetwork
from uno_env.train.networks.custom import CustomNetwork
from uno_env.train.networks.custom_file import MAX_OBSERVATION_SIZE, StoredCode


def make_network(config: TrainConfig, weights: Tensors | None, device: torch.device) -> Network:
    """A new network, or one that starts from a player's `weights`."""
    bfloat16 = config.precision == "bfloat16"
    if config.network is None:
        width, depth = shape_of(weights) if weights else (config.width, config.depth)
        built_in = BuiltInNetwork(config.encoding, width, depth, bfloat16, device)
        if weights:
            built_in.policy._load_tensors(weights)
        return built_in

    maker, settings = find_code("network", config.network), config.to_dict()
    encoding = config.encoding
    if callable(encoding) or names_code(encoding):
        encoding = find_code("encoding", encoding)
    with reporting_faults("encoding", encoding):
        encoder = make_encoder(encoding, config.rules[0])
    checks.whole_number("The observation's size", encoder.size, 1, MAX_OBSERVATION_SIZE)
    code = StoredCode.of(settings["network"], settings["encoding"])
    return CustomNetwork(
        maker, encoding, encoder, code, weights, seed=config.seed, bfloat16=bfloat16, device=device
    )


def starting_point(config: TrainConfig) -> tuple[TrainConfig, Tensors | None]:
    """The config with what `init` settles filled in, and the weights that `init` names."""
    if config.init is None:
        return config, None
    agent, named = load(config.init), f"init={short_repr(config.init)}"
    trainable = (ARCHITECTURE, custom_file.ARCHITECTURE)
    if not isinstance(agent, NetworkAgent) or agent.metadata.get("architecture") not in trainable:
        raise UnoError(f"{named} has no weights. Name a run or a weights file.")
    weights: Tensors = agent._network.tensors  # type: ignore[attr-defined]
    if agent.metadata["architecture"] == custom_file.ARCHITECTURE:
        if config.network is None:
            code: StoredCode = agent._code  # type: ignore[attr-defined]
            config = replace(config, network=relative_spec(code.network))
            if config.encoding == "standard":
                config = replace(config, encoding=relative_spec(code.encoding))
    elif config.network is None:
        width, depth = shape_of(weights)
        config = replace(config, width=width, depth=depth)
    else:
        raise UnoError(f"{named} is the built-in network. To learn from it, make it the teacher.")
    # Two functions can't be compared, so only the weights' shapes check those.
    is_function = callable(config.encoding) or names_code(config.encoding)
    if agent.encoding != config.encoding and not (is_function and callable(agent.encoding)):
        raise UnoError(f"{named} reads {agent.metadata['encoding']!r}. Set encoding to that.")
    return config, weights
