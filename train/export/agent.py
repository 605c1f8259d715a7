"""A model from `uno export` as an agent, run by onnxruntime. It needs no torch."""

import os
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from uno_env._support import checks
from uno_env._support.faults import reporting_faults
from uno_env._support.files import errors_prefixed_with, parse_json, read_bytes
from uno_env._support.user_code import find_code, names_code
from uno_env.agents.base import choices_in, probabilities_of
from uno_env.agents.neural.agent import NetworkAgent, for_all_actions
from uno_env.agents.neural.weights_file import ENCODINGS, check_action_count
from uno_env.cards import NUM_ACTIONS
from uno_env.encodings import LAYOUTS
from uno_env.encodings.layout import Floats
from uno_env.encodings.observe import EncodingLike
from uno_env.errors import UnoError, require_extra, short_repr
from uno_env.game.game import View
from uno_env.stored import formats
from uno_env.stored.reader import upgraded

MAX_ONNX_BYTES = 2**31  # protobuf's own limit


class OnnxNetwork:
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
        self._actions = shapes["action_mask"][1]
        check_action_count(self._actions)
        self.memory_size: int = shapes["memory"][1] if "memory" in shapes else 0

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._content,)

    def evaluate(self, observations: Floats, masks: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        if self.memory_size:
            raise UnoError(
                "This network has a memory, so it can't judge a position apart from its game. "
                "Call reset(), and then act(view) at each of its seat's decisions."
            )
        return self.step(observations, masks, np.zeros((len(masks), 0), np.float32))[:2]

    def step(
        self, observations: Floats, masks: NDArray[np.bool_], memory: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Each row's logits, value and next memory."""
        legal = masks[:, : self._actions].astype(np.int8)
        inputs = {"observation": observations, "action_mask": legal}
        if self.memory_size:
            inputs["memory"] = memory
        with reporting_faults("ONNX model"):
            probabilities, values, *after = self._session.run(None, inputs)
        with np.errstate(divide="ignore"):
            return np.log(probabilities), values, after[0] if after else memory


class _OnnxAgent(NetworkAgent):
    """`reset` clears its memory, and only `act` moves it on."""

    _network: OnnxNetwork
    _memory: Floats

    def __init__(self, network: OnnxNetwork, encoding: EncodingLike, **options: Any) -> None:
        self._memory_size = network.memory_size
        super().__init__(network, encoding, network.header, **options)

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        self._memory = np.zeros((1, self._memory_size), np.float32)

    def _twin(self) -> Self:
        twin = super()._twin()
        twin._memory = self._memory.copy()
        return twin

    def _answer(
        self, observations: Floats, masks: NDArray[np.bool_], memory: Floats | None
    ) -> ArrayLike:
        if memory is None:
            return super()._answer(observations, masks, memory)
        logits, _, memory[:] = self._network.step(observations, masks, memory)
        return for_all_actions(logits)

    def _predict_view(self, view: View) -> tuple[NDArray[np.float64], Floats]:
        masks = np.zeros((1, NUM_ACTIONS), np.bool_)
        masks[0, choices_in(view)] = True
        observations = view.observation(self.encoding)[None]
        logits, values, _ = self._network.step(observations, masks, self._memory)
        return probabilities_of(for_all_actions(logits), masks)[0], values[0]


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
        only_bluffs = isinstance(sample, str) and checks.plain_name(sample) == "bluffs"
        if not isinstance(sample, bool) and not (only_bluffs and reads in ENCODINGS):
            raise UnoError(
                "sample must be true, false or, on the standard encoding, bluffs, "
                f"not {short_repr(sample)}."
            )
    agent = _OnnxAgent(network, reads, sample=bool(sample), seed=seed)
    agent._mixes_only_bluffs = only_bluffs
    agent.name = ""  # Without a name of its own, it goes by its path.
    return agent


def _encoding_of(header: dict[str, Any], named: str | None) -> EncodingLike:
    """A model never names code. A user's own encoding is run only if the caller names it."""
    stored, version = str(header.get("encoding")), header.get("encoding_version")
    if stored == "custom":
        if not names_code(named):
            raise UnoError(
                "This model reads an encoding of your own. Name it after the model's path, "
                "like :encoding=my_net.py:encode."
            )
        return find_code("encoding", named)
    if stored not in LAYOUTS or version != LAYOUTS[stored].version:
        raise UnoError(
            f"This model reads version {short_repr(version)} of the encoding "
            f"{short_repr(stored)}, which this release doesn't have. Upgrade uno-env."
        )
    if named is not None and checks.plain_name(named) != stored:
        raise UnoError(f"This model reads {stored!r}. Leave out encoding.")
    return stored
