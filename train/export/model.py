"""Any trained network as an ONNX model that is checked against it."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.reference import ReferenceEvaluator

from uno_env._support.faults import reporting_faults
from uno_env.agents.base import Agent, name_of, probabilities_of
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.neural.frozen import FrozenNetwork
from uno_env.agents.neural.home_rules import rules_header
from uno_env.agents.neural.numpy_network import NumpyNetwork
from uno_env.agents.neural.onnx_model import color_sharing_model, make_player
from uno_env.agents.neural.weights_file import CLASSIC_ACTIONS
from uno_env.encodings import CARDS, LAYOUTS
from uno_env.encodings.moves import LINK_SCALE, MOST_ACTIONS
from uno_env.errors import UnoError, require_extra, short_repr
from uno_env.train.export.agent import OnnxNetwork

_CHECKED_ROWS = 16

Inputs = dict[str, NDArray[Any]]


def onnx_model(agent: Agent) -> onnx.ModelProto:
    """The model from `observation` and `action_mask` to `probabilities` and `value`."""
    if not isinstance(agent, NetworkAgent):
        raise UnoError(
            f"{short_repr(name_of(agent))} is no trained network. Name champion, generalist, a run "
            "folder, a weights file or a Stable-Baselines3 .zip."
        )
    network: Any = agent._network
    if isinstance(network, OnnxNetwork):
        raise UnoError(f"{short_repr(name_of(agent))} is an ONNX model already.")
    encoding = agent.encoding if isinstance(agent.encoding, str) else "custom"
    shape = LAYOUTS[encoding].shape if encoding in LAYOUTS else agent.metadata["observation_shape"]
    actions = agent._actions or (None if encoding == CARDS.name else CLASSIC_ACTIONS)
    inputs = _random_inputs(shape, actions.size if actions else MOST_ACTIONS, network.memory_size)
    if encoding == CARDS.name:  # Each action leads to some row.
        CARDS.split(inputs["observation"])["links"][:] = np.arange(MOST_ACTIONS) / LINK_SCALE
    with reporting_faults("export of the network"):
        if isinstance(network, NumpyNetwork):
            model = color_sharing_model(network.tensors)
        else:
            require_extra("onnx", "Writing a torch network as an ONNX model", "onnxscript")
            from uno_env.train.export.tracing import traced_model

            model = traced_model(network.module, inputs)
        sample = "bluffs" if agent._mixes_only_bluffs else agent._sample
        make_player(model, encoding, actions, {"sample": sample, **rules_header(agent.metadata)})
        _check(model, network, inputs)
    return model


def _random_inputs(shape: tuple[int, ...], actions: int, memory_size: int) -> Inputs:
    random = np.random.default_rng(0)
    inputs: Inputs = {
        "observation": (random.random((_CHECKED_ROWS, *shape)) < 0.1).astype(np.float32),
        "action_mask": (random.random((_CHECKED_ROWS, actions)) < 0.5).astype(np.int8),
    }
    if memory_size:
        inputs["memory"] = random.random((_CHECKED_ROWS, memory_size), np.float32)
    return inputs


def _check(model: onnx.ModelProto, network: FrozenNetwork, inputs: Inputs) -> None:
    """Tracing can lose a branch of the code, or fix the batch size, and say nothing."""
    observations, masks = inputs["observation"], inputs["action_mask"].astype(np.bool_)
    if "memory" in inputs:
        logits, *others = network.step(observations, masks, inputs["memory"])
    else:
        logits, *others = network.evaluate(observations, masks)
    expected: list[Any] = [probabilities_of(logits, masks), *others]
    found: Any = ReferenceEvaluator(model).run(None, inputs)
    for ours, theirs in zip(expected, found, strict=True):
        if not np.allclose(ours, theirs, rtol=1e-2, atol=1e-3):
            raise UnoError(
                "The ONNX model gives other numbers than the network, so it wasn't written. Take "
                "randomness, and Python branches on the inputs, out of the network's forward."
            )
