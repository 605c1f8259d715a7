"""A network laid out as a list of steps, which `kernels.py` runs in one compiled call."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from uno_env.agents.neural import kernels
from uno_env.agents.neural.kernels import BLOCK, Masks
from uno_env.agents.neural.layers import NO_PLACE, SCAN, STEP, Scans, Steps
from uno_env.agents.neural.network import LINKS, LOGIT_TERMS, Operations, Places
from uno_env.encodings import STANDARD
from uno_env.encodings.layout import Floats
from uno_env.encodings.moves import MOST_ACTIONS
from uno_env.engine.compiler.simd import LANES
from uno_env.errors import UnoError

_CACHE_LINE = 64


class _Span(NamedTuple):
    """Where one result lies in a frame, or else in which `columns` of an observation."""

    groups: int
    features: int
    start: int = NO_PLACE
    columns: Places = np.empty((0, 0), np.int64)

    @property
    def width(self) -> int:
        """That of a group, with the zeros that fill it up."""
        return math.ceil(self.features / LANES) * LANES

    def places(self) -> Places:
        """For each number, where its group starts, and its place in that."""
        groups, features = np.indices((self.groups, self.features)).reshape(2, -1)
        return np.stack([self.start + self.width * groups, features], axis=1)


class _Recorder:
    """Operations that note each step, and give its result a place in the frame."""

    def __init__(self, shapes: Mapping[str, tuple[int, int]]) -> None:
        self._shapes = shapes
        self.steps: list[dict[str, Any]] = []
        self.heads: list[dict[str, Any]] = []
        self.layers: dict[str, dict[str, Any]] = {}
        self.columns: dict[int, tuple[int, int]] = {}
        self.frame_size = self.weights_size = self.observed = 0

    def _new_span(self, groups: int, features: int) -> _Span:
        span = _Span(groups, features, self.frame_size)
        self.frame_size += groups * span.width
        return span

    def _new_layer(self, name: str, source: _Span, target: _Span, **fields: Any) -> dict[str, Any]:
        matrix, bias = self.weights_size, self.weights_size + source.width * target.width
        self.weights_size = bias + target.width
        self.layers[name] = _step(source, target, matrix=matrix, bias=bias, **fields)
        return self.layers[name]

    def take(self, observations: None, places: Places) -> _Span:
        groups, features = np.atleast_2d(places).shape
        return _Span(groups, features, columns=np.atleast_2d(places))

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
        step = self._new_layer(name, inputs, outputs, relu=relu, residual=residual)
        step["offset"] = offset.start if offset else NO_PLACE
        step["offset_stride"] = offset.width if offset and offset.groups > 1 else 0
        self.steps.append(step)
        for (group, feature), column in np.ndenumerate(inputs.columns):
            weights = step["matrix"] + feature * outputs.width
            self.columns[int(column)] = (weights, outputs.start + group * outputs.width)
        return outputs

    def pool(self, colors: _Span) -> _Span:
        mean = self._new_span(1, colors.features)
        self.steps.append(_step(colors, mean, is_pool=True))
        return mean

    def logits(self, color_outputs: _Span, table_outputs: _Span, observations: None) -> Places:
        """`LOGIT_TERMS`, with each output's `places` in the frame."""
        self.observed = STANDARD.size
        places = np.concatenate([color_outputs.places(), table_outputs.places()])
        return np.concatenate([places[LOGIT_TERMS[..., 0]], LOGIT_TERMS[..., 1:]], axis=2)

    def move_logits(
        self, name: str, color_outputs: _Span, table_outputs: _Span, observations: None
    ) -> Places:
        """No terms. The layer becomes the head, which the kernels run for each legal action."""
        self.observed, moves = LINKS.stop, _Span(color_outputs.groups, self._shapes[name][1])
        self.heads.append(self._new_layer(name, moves, color_outputs, offset=table_outputs.start))
        return np.empty((0, 0, 3), np.int64)


def _step(source: _Span, target: _Span, **fields: Any) -> dict[str, Any]:
    step = {"groups": source.groups, "reads_observation": source.start == NO_PLACE}
    step |= {"source": source.start, "source_width": source.width, "inputs": source.features}
    step |= {"target": target.start, "target_width": target.width, "outputs": target.features}
    return step | fields


def _as_array(steps: list[dict[str, Any]]) -> Steps:
    return np.array([tuple(step.get(f, 0) for f in STEP.names or ()) for step in steps], STEP)


def _scans(columns: Mapping[int, tuple[int, int]]) -> Scans:
    """Vectors that cover these columns of an observation, and end with the last of them."""
    scans, left = [], sorted(columns)
    while left:
        scans.append(scan := np.zeros((), SCAN))
        scan["start"] = start = min(left[0], left[-1] + 1 - LANES)
        while left and (lane := left[0] - start) < LANES:
            scan["lanes"] |= np.int64(1) << lane
            scan["weights"][lane], scan["targets"][lane] = columns[left.pop(0)]
    return np.array(scans)


class Program:
    """The compiled form of a network. It holds no weights.

    `network(ops, observations)` gives the logits and then one or more values, as `network.forward`
    does. It uses each layer once, and those that read the observation have one width.
    `shapes` has each layer's outputs and inputs.
    """

    def __init__(
        self,
        network: Callable[[Operations, Any], Sequence[Any]],
        shapes: Mapping[str, tuple[int, int]],
    ) -> None:
        recorder = _Recorder(shapes)
        self._terms, *values = network(recorder, None)
        self._value_places = np.array([span.start for span in values], np.int64)
        self._heads = _as_array(recorder.heads)
        steps, scans = _as_array(recorder.steps), _scans(recorder.columns)
        self._layout = (steps, scans, self._terms, self._heads, self._value_places)
        self._observed = max(recorder.observed, max(recorder.columns) + 1)
        self._shapes, self._layers = shapes, recorder.layers
        self._weights_size, self._frame_size = recorder.weights_size, BLOCK * recorder.frame_size

    def _tensors_in(self, weights: Floats, for_backward: bool) -> dict[str, Floats]:
        """Each weight and bias, as a view of the one array."""
        tensors = {}
        for name, step in self._layers.items():
            (outputs, inputs), matrix = self._shapes[name], weights[step["matrix"] : step["bias"]]
            # The gradient goes back through every layer but those that read the observation.
            if for_backward and not step["reads_observation"]:
                matrix = matrix.reshape(step["target_width"], -1)
            else:
                matrix = matrix.reshape(-1, step["target_width"]).T
            tensors[f"{name}.weight"] = matrix[:outputs, :inputs]
            tensors[f"{name}.bias"] = weights[step["bias"] : step["bias"] + outputs]
        return tensors

    def pack(self, tensors: Mapping[str, Floats], for_backward: bool = False) -> Floats:
        """Weights and biases by name, as the one array that `forward` or `backward` takes."""
        weights = _aligned(np.zeros, self._weights_size)
        for name, place in self._tensors_in(weights, for_backward).items():
            if tensors[name].shape != place.shape:
                raise UnoError(f"The layer {name.partition('.')[0]!r} doesn't fit the network.")
            place[...] = tensors[name]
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
        frames = _aligned(np.empty, math.ceil(rows / BLOCK) if keep_frames else 1, self._frame_size)
        logits = np.full((rows, len(self._terms) or masks.shape[1]), illegal, np.float32)
        values = np.empty((rows, len(self._value_places)), np.float32)
        kernels.forward(*self._layout, weights, observations, masks, frames, logits, values)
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
            *self._layout,
            weights,
            *self._checked(observations, masks),
            frames,
            np.ascontiguousarray(of_logits),
            np.ascontiguousarray(of_values),
            _aligned(np.empty, self._frame_size),
            of_weights,
        )
        return self._tensors_in(of_weights, for_backward=True)

    def _checked(self, observations: Floats, masks: Masks) -> tuple[Floats, Masks]:
        """Compiled code would read past an array that is too small. It ignores further columns."""
        shapes, columns = (observations.shape, masks.shape), self._observed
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
