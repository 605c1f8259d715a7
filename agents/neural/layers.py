"""A network's layers in compiled code, each with its backward pass.

Four fifths of an observation are zeros, so the first layers skip those. The others are dense.

A *frame* holds every layer's outputs for a block of decisions. A *group* is one colour's part of an
output, or all of an output that has no colours. Each group is a matrix with a row for a decision,
which is filled up with zeros to a multiple of LANES. So a place in a frame is given as that for a
block of one, and multiplied by the `count` of decisions.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.neural.network import COLORS
from uno_env.encodings.layout import Floats
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.compiler.simd import (
    LANES,
    Vector,
    add_product,
    add_scaled,
    load,
    nonzero_lanes,
    store,
    where_positive,
    zeros,
)
from uno_env.engine.sets import lowest

NO_PLACE = -1

STEP = np.dtype(
    [
        ("is_pool", np.bool_),  # Otherwise the step is a layer.
        ("relu", np.bool_),
        ("residual", np.bool_),
        ("reads_observation", np.bool_),
        ("groups", np.int64),  # of the source
        ("inputs", np.int64),  # without the zeros that fill up a row, as for `outputs`
        ("outputs", np.int64),
        ("source", np.int64),  # Its start in a frame, as for `target` and `offset`.
        ("source_width", np.int64),
        ("target", np.int64),
        ("target_width", np.int64),
        ("offset", np.int64),
        ("offset_stride", np.int64),  # 0 if all groups share one
        ("matrix", np.int64),  # Its start in the weights, as for `bias`.
        ("bias", np.int64),
    ],
    align=True,
)
# One vector of an observation. Each of the lanes that a layer reads has its row of that layer's
# weights, and the group that it adds to.
SCAN = np.dtype(
    [
        ("start", np.int64),
        ("lanes", np.int64),
        *((n, np.int32, LANES) for n in ("weights", "targets")),
    ]
)
Step = Any
Steps = NDArray[Any]
Scans = NDArray[Any]


@compiled
def add_to(row: Floats, start: int, scale: float, vector: Vector) -> None:
    store(row, start, add_scaled(load(row, start), scale, vector))


@compiled
def first_layers(scans: Scans, width: int, block: Floats, weights: Floats, frame: Floats) -> None:
    """Add what each number of the observations gives. Neighbours mostly add to one group."""
    for lane in range(0, width, LANES):
        for row in range(len(block)):
            observation, place, total = block[row], 0, load(frame, 0)
            for scan in scans:
                found = nonzero_lanes(load(observation, scan.start)) & scan.lanes
                while found:
                    # With an unsigned index, numba doesn't test for a negative one.
                    at = np.uint64(lowest(found))
                    found &= found - 1
                    target = scan.targets[at] * len(block) + row * width + lane
                    if target != place:
                        store(frame, place, total)
                        place, total = target, load(frame, target)
                    own = load(weights, scan.weights[at] + lane)
                    total = add_scaled(total, observation[np.uint64(scan.start) + at], own)
            store(frame, place, total)


@compiled
def first_layers_backward(
    scans: Scans, width: int, block: Floats, gradient: Floats, of_weights: Floats
) -> None:
    """Each scan goes through all rows, so that its weights stay in the cache."""
    for lane in range(0, width, LANES):
        for scan in scans:
            for row in range(len(block)):
                numbers = block[row, scan.start :]
                found = nonzero_lanes(load(numbers, 0)) & scan.lanes
                while found:
                    at = np.uint64(lowest(found))
                    found &= found - 1
                    passed = load(gradient, scan.targets[at] * len(block) + row * width + lane)
                    add_to(of_weights, scan.weights[at] + lane, numbers[at], passed)


@compiled
def pool(step: Step, frame: Floats, count: int) -> None:
    size, source, target = count * step.target_width, count * step.source, count * step.target
    share = np.float32(1 / COLORS)
    for start in range(0, size, LANES):
        total = zeros()
        for color in range(COLORS):
            total = add_scaled(total, share, load(frame, source + color * size + start))
        store(frame, target + start, total)


@compiled
def pool_backward(step: Step, gradient: Floats, count: int) -> None:
    size, source, target = count * step.target_width, count * step.source, count * step.target
    for start in range(0, size, LANES):
        passed = load(gradient, target + start)
        for color in range(COLORS):
            add_to(gradient, source + color * size + start, 1 / COLORS, passed)


@compiled
def start_from_bias(step: Step, weights: Floats, frame: Floats, count: int) -> None:
    width, target = step.target_width, count * step.target
    for lane in range(0, width, LANES):
        bias = load(weights, step.bias + lane)
        for row in range(count * step.groups):
            store(frame, target + row * width + lane, bias)


@compiled
def layer(step: Step, weights: Floats, frame: Floats, count: int) -> None:
    size, source, target = count * step.target_width, count * step.source, count * step.target
    if not step.reads_observation:
        start_from_bias(step, weights, frame, count)
        strides = (step.source_width, 1, step.target_width)
        shape = (count * step.groups, step.inputs, step.outputs)
        matrix, soon = weights[step.matrix :], frame[target + step.groups * size :]
        add_product(frame[target:], frame[source:], matrix, soon, strides, shape)
    has_offset, relu, residual = step.offset != NO_PLACE, step.relu, step.residual
    for group in range(step.groups if has_offset or relu or residual else 0):
        offset = count * (step.offset + group * step.offset_stride) - group * size
        for start in range(group * size, (group + 1) * size, LANES):
            total = load(frame, target + start)
            if has_offset:
                total = add_scaled(total, 1, load(frame, offset + start))
            if relu:
                total = where_positive(total, total)
            if residual:
                total = add_scaled(total, 1, load(frame, source + start))
            store(frame, target + start, total)


@compiled
def _activation_backward(step: Step, frame: Floats, gradient: Floats, count: int) -> None:
    """Take a layer's gradient back through its residual and ReLU, and to its offset."""
    size, source, target = count * step.target_width, count * step.source, count * step.target
    has_offset, relu, residual = step.offset != NO_PLACE, step.relu, step.residual
    for group in range(step.groups if has_offset or relu or residual else 0):
        offset = count * (step.offset + group * step.offset_stride) - group * size
        for start in range(group * size, (group + 1) * size, LANES):
            passed = load(gradient, target + start)
            if residual:
                add_to(gradient, source + start, 1.0, passed)
            if relu:
                activation = load(frame, target + start)
                if residual:
                    activation = add_scaled(activation, -1, load(frame, source + start))
                passed = where_positive(activation, passed)
                store(gradient, target + start, passed)
            if has_offset:
                add_to(gradient, offset + start, 1.0, passed)


@compiled
def layer_backward(
    step: Step, weights: Floats, frame: Floats, gradient: Floats, of_weights: Floats, count: int
) -> None:
    """Here a matrix, like its gradient, has a row for each output."""
    _activation_backward(step, frame, gradient, count)
    rows, width, passed = count * step.groups, step.target_width, gradient[count * step.target :]
    for lane in range(0, width, LANES):
        total = load(of_weights, step.bias + lane)
        for row in range(rows):
            total = add_scaled(total, 1, load(passed, row * width + lane))
        store(of_weights, step.bias + lane, total)
    if not step.reads_observation:
        source, matrix = count * step.source, step.matrix
        strides, shape = (width, 1, step.source_width), (rows, step.outputs, step.inputs)
        add_product(gradient[source:], passed, weights[matrix:], frame[source:], strides, shape)
        strides, shape = (1, width, step.source_width), (step.outputs, rows, step.inputs)
        add_product(of_weights[matrix:], passed, frame[source:], weights, strides, shape)
