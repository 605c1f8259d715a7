"""The compiled forward and backward passes of a network that `program.py` has laid out.

Four fifths of an observation are zeros, and only a few actions are legal, so the first layers and
the logits skip the rest. The layers between them are dense. A row's result doesn't depend on the
batch that it is in.

A *frame* holds every layer's outputs for a block of decisions. A *group* is one colour's part of an
output, or all of an output that has no colours. Each group is a matrix with a row for a decision,
which is filled up with zeros to a multiple of LANES. So a place in a frame is given as that for a
block of one, and multiplied by the `count` of decisions.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.neural.network import COLORS, LINKS, MOVES, ONE, ZERO, Places
from uno_env.encodings import CARD_MOVE
from uno_env.encodings.layout import Floats
from uno_env.encodings.moves import GROUPS, LINK_SCALE, MOVE_ROWS, NO_COLOR
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.compiler.simd import (
    LANES,
    TILE_ROWS,
    Vector,
    add_product,
    add_scaled,
    dot,
    load,
    nonzero_lanes,
    store,
    where_positive,
    zeros,
)
from uno_env.engine.sets import lowest

# The decisions of a frame. A layer's inputs and outputs for so many fit the fastest cache.
BLOCK = 2 * TILE_ROWS
NO_PLACE = -1
_FIRST_MOVE, _FIRST_LINK, _MOVE_SIZE = MOVES.start, LINKS.start, CARD_MOVE.size
_MOVE_COLUMNS = (1 << _MOVE_SIZE) - 1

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
Masks = NDArray[np.bool_]


@compiled
def _add_to(row: Floats, start: int, scale: float, vector: Vector) -> None:
    store(row, start, add_scaled(load(row, start), scale, vector))


@compiled
def _first_layers(scans: Scans, width: int, block: Floats, weights: Floats, frame: Floats) -> None:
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
def _first_layers_backward(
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
                    _add_to(of_weights, scan.weights[at] + lane, numbers[at], passed)


@compiled
def _pool(step: Step, frame: Floats, count: int) -> None:
    size, source, target = count * step.target_width, count * step.source, count * step.target
    share = np.float32(1 / COLORS)
    for start in range(0, size, LANES):
        total = zeros()
        for color in range(COLORS):
            total = add_scaled(total, share, load(frame, source + color * size + start))
        store(frame, target + start, total)


@compiled
def _pool_backward(step: Step, gradient: Floats, count: int) -> None:
    size, source, target = count * step.target_width, count * step.source, count * step.target
    for start in range(0, size, LANES):
        passed = load(gradient, target + start)
        for color in range(COLORS):
            _add_to(gradient, source + color * size + start, 1 / COLORS, passed)


@compiled
def _start_from_bias(step: Step, weights: Floats, frame: Floats, count: int) -> None:
    width, target = step.target_width, count * step.target
    for lane in range(0, width, LANES):
        bias = load(weights, step.bias + lane)
        for row in range(count * step.groups):
            store(frame, target + row * width + lane, bias)


@compiled
def _layer(step: Step, weights: Floats, frame: Floats, count: int) -> None:
    size, source, target = count * step.target_width, count * step.source, count * step.target
    if not step.reads_observation:
        _start_from_bias(step, weights, frame, count)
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
                _add_to(gradient, source + start, 1.0, passed)
            if relu:
                activation = load(frame, target + start)
                if residual:
                    activation = add_scaled(activation, -1, load(frame, source + start))
                passed = where_positive(activation, passed)
                store(gradient, target + start, passed)
            if has_offset:
                _add_to(gradient, offset + start, 1.0, passed)


@compiled
def _layer_backward(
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


@compiled
def _factor(observation: Floats, place: int) -> np.float32:
    return np.float32(1) if place == ONE else observation[np.uint64(place)]


@compiled
def _logit(terms: Places, frame: Floats, count: int, row: int, observation: Floats) -> np.float32:
    total = np.float32(0)
    for term in range(len(terms)):
        group, lane, factor = terms[term, 0], terms[term, 1], terms[term, 2]
        if factor == ZERO:
            break
        total += _factor(observation, factor) * frame[np.uint64(count * group + row * LANES + lane)]
    return total


@compiled
def _logit_backward(
    terms: Places, gradient: Floats, count: int, row: int, observation: Floats, of_logit: float
) -> None:
    for term in range(len(terms)):
        group, lane, factor = terms[term, 0], terms[term, 1], terms[term, 2]
        if factor == ZERO:
            break
        place = np.uint64(count * group + row * LANES + lane)
        gradient[place] += _factor(observation, factor) * of_logit


@compiled
def _linked(head: Step, block: Floats, row: int, action: int) -> tuple[int, int]:
    """Where the action's move starts in the observation, and its colour's outputs in the frame."""
    link = block[row, _FIRST_LINK + action] * LINK_SCALE - 0.5
    cell = int(min(link, MOVE_ROWS * GROUPS - 1)) if link > 0 else 0  # Any number is safe.
    move, color = _FIRST_MOVE + cell // GROUPS * _MOVE_SIZE, cell % GROUPS
    group = head.offset if color == NO_COLOR else head.target + color * head.target_width
    return move, len(block) * group + row * head.target_width


@compiled
def _move_features(head: Step, weights: Floats, move: Floats, lane: int) -> Vector:
    """They are cheap, so the backward pass works them out again, and no frame holds them."""
    total, found = load(weights, head.bias + lane), nonzero_lanes(load(move, 0)) & _MOVE_COLUMNS
    while found:
        index = lowest(found)
        found &= found - 1
        own = load(weights, head.matrix + index * head.target_width + lane)
        total = add_scaled(total, move[np.uint64(index)], own)
    return where_positive(total, total)


@compiled
def _move_logit(
    head: Step, weights: Floats, frame: Floats, move: Floats, outputs: int
) -> np.float32:
    total = np.float32(0)
    for lane in range(0, head.target_width, LANES):
        total += dot(_move_features(head, weights, move, lane), load(frame, outputs + lane))
    return total


@compiled
def _move_logit_backward(
    head: Step,
    weights: Floats,
    frame: Floats,
    move: Floats,
    outputs: int,
    of_logit: float,
    gradient: Floats,
    of_weights: Floats,
) -> None:
    for lane in range(0, head.target_width, LANES):
        features = _move_features(head, weights, move, lane)
        _add_to(gradient, outputs + lane, of_logit, features)
        passed = where_positive(features, load(frame, outputs + lane))
        _add_to(of_weights, head.bias + lane, of_logit, passed)
        found = nonzero_lanes(load(move, 0)) & _MOVE_COLUMNS
        while found:
            index = lowest(found)
            found &= found - 1
            place = head.matrix + index * head.target_width + lane
            _add_to(of_weights, place, of_logit * move[np.uint64(index)], passed)


@kernel
def forward(
    steps: Steps,
    scans: Scans,
    terms: Places,
    heads: Steps,
    value_places: Places,
    weights: Floats,
    observations: Floats,
    masks: Masks,
    frames: Floats,
    logits: Floats,
    values: Floats,
) -> None:
    """Write the values and the legal actions' logits.

    `frames` has one for each block of observations, or else one that is used again and again.
    The logits come from `terms`, unless `heads` has a layer for the moves. Its `target` is then
    the colours' outputs, and its `offset` the table's.
    """
    for first in range(0, len(observations), BLOCK):
        block, frame = observations[first : first + BLOCK], frames[first // BLOCK % len(frames)]
        count = len(block)
        for step in steps:
            if step.reads_observation:
                _start_from_bias(step, weights, frame, count)
        _first_layers(scans, steps[0].target_width, block, weights, frame)
        for step in steps:
            if step.is_pool:
                _pool(step, frame, count)
            else:
                _layer(step, weights, frame, count)
        for row in range(count):
            mask, out = masks[first + row], logits[first + row]
            for action in range(len(out)):
                if mask[action] and len(heads):
                    move, outputs = _linked(heads[0], block, row, action)
                    out[action] = _move_logit(heads[0], weights, frame, block[row, move:], outputs)
                elif mask[action]:
                    out[action] = _logit(terms[action], frame, count, row, block[row])
            for column in range(len(value_places)):
                values[first + row, column] = frame[count * value_places[column] + row * LANES]


@kernel
def backward(
    steps: Steps,
    scans: Scans,
    terms: Places,
    heads: Steps,
    value_places: Places,
    weights: Floats,
    observations: Floats,
    masks: Masks,
    frames: Floats,
    of_logits: Floats,
    of_values: Floats,
    gradient: Floats,
    of_weights: Floats,
) -> None:
    """Add the weights' gradient to `of_weights`. `gradient` is room for a frame."""
    for first in range(0, len(observations), BLOCK):
        block, frame = observations[first : first + BLOCK], frames[first // BLOCK]
        count = len(block)
        clear(gradient)
        for row in range(count):
            mask, of_row = masks[first + row], of_logits[first + row]
            for action in range(len(of_row)):
                if mask[action] and len(heads):
                    move, outputs = _linked(heads[0], block, row, action)
                    given = (heads[0], weights, frame, block[row, move:], outputs)
                    _move_logit_backward(*given, of_row[action], gradient, of_weights)
                elif mask[action]:
                    _logit_backward(terms[action], gradient, count, row, block[row], of_row[action])
            for column, place in enumerate(value_places):
                gradient[count * place + row * LANES] += of_values[first + row, column]
        for index in range(len(steps) - 1, -1, -1):
            if steps[index].is_pool:
                _pool_backward(steps[index], gradient, count)
            else:
                _layer_backward(steps[index], weights, frame, gradient, of_weights, count)
        _first_layers_backward(scans, steps[0].target_width, block, gradient, of_weights)
