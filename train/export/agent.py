"""A model from `uno export` as an agent, run by onnxruntime. It needs no torch."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env._support import checks
from uno_env._support.faults import reporting_faults
from uno_env._support.files import errors_prefixed_with, parse_json, read_bytes
from uno_env._support.user_code import find_code, names_code
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.neural.frozen import FrozenNetwork
from uno_env.agents.neural.weights_file import check_encoding, fixed_actions
from uno_env.encodings import LAYOUTS
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import EncodingLike
from uno_env.errors import UnoError, require_extra
from uno_env.stored import formats
from uno_env.stored.reader import upgraded

MAX_ONNX_BYTES = 2**31  # protobuf's own limit


class OnnxNetwork(FrozenNetwork):
    """An exported network. Its logits are the logarithms of the model's probabilities."""

    def __init__(self, content: bytes) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports its use to its maker
        import onnxruntime  # type: ignore[import-untyped]

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The arena spreads its games over the cores.
        options.log_severity_level = 4  # A failure is also raised.
        self._content = content
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception:  # onnxruntime's errors have no base of their own.
            raise UnoError("This isn't an ONNX model, or it is cut off.") from None
        if (header := self._session.get_modelmeta().custom_metadata_map.get("uno_env")) is None:
            raise UnoError(
                "This model isn't from uno export, so what it reads is unknown. Run it in a "
                "function, and give that to agents.BatchAgent."
            )
        self.header = upgraded(parse_json(header), formats.ONNX)
        shapes = {each.name: each.shape for each in self._session.get_inputs()}
        size = shapes["action_mask"][1]
        self.actions = fixed_actions(
            self.header | {"actions": size if isinstance(size, int) else None}
        )
        self.memory_size = shapes["memory"][1] if "memory" in shapes else 0

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._content,)

    def step(
        self, observations: Floats, masks: NDArray[np.bool_], memory: Floats
    ) -> tuple[Floats, Floats, Floats]:
        inputs = {"observation": observations, "action_mask": masks.astype(np.int8)}
        if self.memory_size:
            inputs["memory"] = memory
        with reporting_faults("ONNX model"):
            probabilities, values, *after = self._session.run(None, inputs)
        with np.errstate(divide="ignore"):
            return np.log(probabilities), values, after[0] if after else memory


def onnx_agent(
    path: Path, sample: bool | str | None = None, encoding: str | None = None, seed: int = 0
) -> NetworkAgent:
    """The exported player. Unless `sample` is given, it draws the moves that the player drew."""
    require_extra("onnx", "An ONNX model", "onnxruntime")
    content = read_bytes(path, MAX_ONNX_BYTES)
    with errors_prefixed_with(path):
        network = OnnxNetwork(content)
        reads = _encoding_of(network.header, encoding)
        if sample is None:
            sample = network.header.get("sample", False)
        return NetworkAgent(network, reads, network.header, sample, network.actions, seed=seed)


def _encoding_of(header: dict[str, Any], named: str | None) -> EncodingLike:
    """A model never names code. A user's own encoding is run only if the caller names it."""
    stored = str(header.get("encoding"))
    if stored == "custom":
        if not names_code(named):
            raise UnoError(
                "This model reads an encoding of your own. Name it after the model's path, "
                "like :encoding=my_net.py:encode."
            )
        return find_code("encoding", named)
    check_encoding(header, LAYOUTS)
    if named is not None and checks.plain_name(named) != stored:
        raise UnoError(f"This model reads {stored!r}. Leave out encoding.")
    return stored
