"""A network laid out as a list of steps, which `kernels.py` runs in one compiled call."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from uno_env.agents.neural import kernels
from uno_env.agents.neural.kernels import BLOCK, NO_PLACE, STEP, Masks
from uno_env.agents.neural.network import LINKS, LOGIT_TERMS, Operations, Places
from uno_env.encodings import STANDARD
from uno_env.encodings.layout import Floats
from uno_env.encodings.moves import MOST_ACTIONS
from uno_env.engine.compiler.simd import LANES
from uno_env.errors import UnoError

_CACHE_LINE = 64


class _Span(NamedTuple):
    """Where one result lies in a frame."""

    start: int
    groups: int
    features: int
    is_observed: bool = False

    @property
    def size(self) -> int:
        """That of a group, with the zeros that fill it up."""
        return math.ceil(self.features / LANES) * LANES

    def places(self) -> Places:
        return self.start + self.size * np.arange(self.groups)[:, None] + np.arange(self.features)


class _Recorder:
    """Operations that note each step, and give its result a place in the frame."""

    def __init__(self, shapes: Mapping[str, tuple[int, int]]) -> None:
        self._shapes = shapes
        self.steps: list[dict[str, Any]] = []
        self.heads: list[dict[str, Any]] = []
        self.layers: dict[str, dict[str, Any]] = {}
        self.inputs: dict[int, int] = {}
        self.frame_size = self.weights_size = self.columns = 0

    def _new_span(self, groups: int, features: int, is_observed: bool = False) -> _Span:
        span = _Span(self.frame_size, groups, features, is_observed)
        self.frame_size += groups * span.size
        return span

    def _new_step(self, source: _Span, target: _Span, **fields: Any) -> dict[str, Any]:
        step = {"groups": source.groups, "source": source.start, "source_size": source.size}
        step |= {"target": target.start, "target_size": target.size, **fields}
        self.steps.append(step)
        return step

    def _new_weights(self, inputs: int, outputs: int) -> dict[str, int]:
        matrix, bias = self.weights_size, self.weights_size + inputs * outputs
        self.weights_size = bias + outputs
        return {"matrix": matrix, "bias": bias}

    def take(self, observations: None, places: Places) -> _Span:
        groups, features = np.atleast_2d(places).shape
        span = self._new_span(groups, features, is_observed=True)
        self.inputs |= zip(places.ravel().tolist(), span.places().ravel().tolist(), strict=True)
        return span

    def layer(
        self,
        name: str,
        inputs: _Span,
        offset: _Span | None = None,
        *,
        relu: bool = False,
        residual: bool = False,
    ) -> _Span:
        outputs = self._new_span(inputs.groups, self._shapes[name][0])
        self.layers[name] = self._new_step(
            inputs,
            outputs,
            relu=relu,
            residual=residual,
            reads_observation=inputs.is_observed,
            offset=offset.start if offset else NO_PLACE,
            offset_stride=offset.size if offset and offset.groups > 1 else 0,
            **self._new_weights(inputs.size, outputs.size),
        )
        return outputs

    def pool(self, colors: _Span) -> _Span:
        mean = self._new_span(1, colors.features)
        self._new_step(colors, mean, is_pool=True)
        return mean

    def logits(self, color_outputs: _Span, table_outputs: _Span, observations: None) -> Places:
        """`LOGIT_TERMS`, with each output's place in the frame."""
        self.columns = STANDARD.size
        places = np.concatenate([color_outputs.places().ravel(), table_outputs.places()[0]])
        return np.stack([places[LOGIT_TERMS[..., 0]], LOGIT_TERMS[..., 1]], axis=2)

    def move_logits(
        self, name: str, color_outputs: _Span, table_outputs: _Span, observations: None
    ) -> Places:
        """No terms. The layer becomes the head, which the kernels run for each legal action."""
        self.columns, size = LINKS.stop, color_outputs.size
        self.layers[name] = {
            "reads_observation": True,
            "source_size": LANES,
            "target": color_outputs.start,
            "target_size": size,
            "offset": table_outputs.start,
            **self._new_weights(LANES, size),
        }
        self.heads.append(self.layers[name])
        return np.empty((0, 0, 2), np.int64)


def _as_array(steps: list[dict[str, Any]]) -> kernels.Steps:
    return np.array([tuple(step.get(f, 0) for f in STEP.names or ()) for step in steps], STEP)


class Program:
    """The compiled form of a network. It holds no weights.

    `network(ops, observations)` gives the logits and then one or more values, as `network.forward`
    does. It uses each layer once. `shapes` has each layer's outputs and inputs.
    """

    def __init__(
        self,
        network: Callable[[Operations, Any], Sequence[Any]],
        shapes: Mapping[str, tuple[int, int]],
    ) -> None:
        recorder = _Recorder(shapes)
        self._terms, *values = network(recorder, None)
        self._value_places = np.array([span.start for span in values], np.int64)
        self._steps, self._heads = _as_array(recorder.steps), _as_array(recorder.heads)
        self._input_places = np.full(max(recorder.inputs) + 1, NO_PLACE, np.int64)
        self._columns = max(recorder.columns, len(self._input_places))
        self._input_places[list(recorder.inputs)] = list(recorder.inputs.values())
        self._shapes, self._layers = shapes, recorder.layers
        self._weights_size = recorder.weights_size
        # With an odd number of cache lines, one frame doesn't evict the same part of the next.
        self._frame_size = recorder.frame_size + _CACHE_LINE // 4

    def pack(self, tensors: Mapping[str, Floats], for_backward: bool = False) -> Floats:
        """Weights and biases by name, as the one array that `forward` or `backward` takes."""
        weights = _aligned(np.zeros, self._weights_size)
        for name, step in self._layers.items():
            # The gradient goes back through every layer but those that read the observation.
            as_forward = not for_backward or step["reads_observation"]
            matrix = np.ascontiguousarray(tensors[f"{name}.weight"], np.float32)
            bias = tensors[f"{name}.bias"]
            if (matrix.shape, bias.shape) != (self._shapes[name], self._shapes[name][:1]):
                raise UnoError(f"The layer {name!r} doesn't fit the network.")
            rows = step["source_size" if as_forward else "target_size"]
            kernels.write_tiles(matrix, as_forward, rows, weights[step["matrix"] :])
            weights[step["bias"] : step["bias"] + len(bias)] = bias
        return weights

    def forward(
        self,
        weights: Floats,
        observations: Floats,
        masks: Masks,
        illegal: float,
        keep_frames: bool = False,
    ) -> tuple[Floats, Floats, Floats]:
        """The logits, a column for each value, and with `keep_frames` what `backward` needs.

        An illegal action gets the logit `illegal`. A network on `cards` takes masks of any deck.
        """
        observations, masks = self._checked(observations, masks)
        rows = len(observations)
        frames = _aligned(np.empty, rows if keep_frames else min(rows, BLOCK), self._frame_size)
        logits = np.full((rows, len(self._terms) or masks.shape[1]), illegal, np.float32)
        values = np.empty((rows, len(self._value_places)), np.float32)
        layout = (self._steps, self._input_places, self._terms, self._heads, self._value_places)
        kernels.forward(*layout, weights, observations, masks, frames, logits, values)
        return logits, values, frames

    def backward(
        self,
        weights: Floats,
        observations: Floats,
        masks: Masks,
        frames: Floats,
        of_logits: Floats,
        of_values: Floats,
    ) -> dict[str, Floats]:
        """The gradient of each weight and bias, from those of the logits and values."""
        of_weights = _aligned(np.zeros, self._weights_size)
        kernels.backward(
            self._steps,
            self._terms,
            self._heads,
            self._value_places,
            weights,
            *self._checked(observations, masks),
            frames,
            np.ascontiguousarray(of_logits),
            np.ascontiguousarray(of_values),
            _aligned(np.empty, BLOCK, self._frame_size),
            of_weights,
        )
        gradients = {}
        for name, step in self._layers.items():
            matrix = gradients[f"{name}.weight"] = np.empty(self._shapes[name], np.float32)
            is_first = step["reads_observation"]
            rows = step["source_size" if is_first else "target_size"]
            kernels.read_tiles(of_weights[step["matrix"] :], is_first, rows, matrix)
            gradients[f"{name}.bias"] = of_weights[step["bias"] :][: len(matrix)].copy()
        return gradients

    def _checked(self, observations: Floats, masks: Masks) -> tuple[Floats, Masks]:
        """Compiled code would read past an array that is too small. It ignores further columns."""
        shapes, columns = (observations.shape, masks.shape), self._columns
        fewest, most = (1, MOST_ACTIONS) if len(self._heads) else (len(self._terms), math.inf)
        is_batch = observations.ndim == masks.ndim == 2 and len(observations) == len(masks)
        if not is_batch or observations.shape[1] < columns or not fewest <= masks.shape[1] <= most:
            raise UnoError(
                f"The network takes rows × {columns} observations and rows × "
                f"{len(self._terms) or f'up to {most}'} masks, not the shapes {shapes}."
            )
        return np.ascontiguousarray(observations, np.float32), np.ascontiguousarray(masks, np.bool_)


def _aligned(make: Callable[..., Any], *shape: int) -> Floats:
    """An array that starts a cache line. A vector that straddles two takes twice as long."""
    size = math.prod(shape)
    spare = make(size + _CACHE_LINE, np.float32)
    start = -spare.__array_interface__["data"][0] % _CACHE_LINE // spare.itemsize
    return spare[start : start + size].reshape(shape)
