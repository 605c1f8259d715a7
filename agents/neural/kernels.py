"""The compiled forward and backward passes of a network that `program.py` has laid out.

Four fifths of an observation are zeros, as is much of what a ReLU gives, and only a few actions
are legal. Skipping all of that beats a dense matrix product. Each row is worked out alone, so its
result doesn't depend on the batch that it is in.

A *frame* holds every layer's outputs for one row. A *group* is one colour's part of an output, or
all of an output that has no colours. Groups are filled up with zeros to a multiple of LANES. A
*tile* is a square of LANES × LANES weights, which fits the processor's fastest cache.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.neural.network import LINKS, MOVES, ONE, ZERO, Places
from uno_env.encodings import CARD_MOVE
from uno_env.encodings.layout import Floats
from uno_env.encodings.moves import GROUPS, LINK_SCALE, MOVE_ROWS, NO_COLOR
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import compiled, kernel
from uno_env.engine.compiler.simd import (
    LANES,
    Vector,
    add_scaled,
    dot,
    load,
    nonzero_lanes,
    store,
    where_positive,
    zeros,
)
from uno_env.engine.sets import lowest

# This many rows go through one tile before the next is used.
BLOCK = 16
NO_PLACE = -1
_FIRST_MOVE, _FIRST_LINK, _MOVE_SIZE = MOVES.start, LINKS.start, CARD_MOVE.size
_ALL_LANES, _MOVE_LANES = -1, (1 << _MOVE_SIZE) - 1

STEP = np.dtype(
    [
        ("is_pool", np.bool_),  # Otherwise the step is a layer.
        ("relu", np.bool_),
        ("residual", np.bool_),
        ("reads_observation", np.bool_),
        ("groups", np.int64),  # of the source
        ("source", np.int64),  # Its start in a frame, as for `target` and `offset`.
        ("source_size", np.int64),  # of a group
        ("target", np.int64),
        ("target_size", np.int64),
        ("offset", np.int64),
        ("offset_stride", np.int64),  # 0 if all groups share one
        ("matrix", np.int64),  # Its start in the weights, as for `bias`.
        ("bias", np.int64),
    ],
    align=True,
)
Step = Any
Steps = NDArray[Any]
Masks = NDArray[np.bool_]


@kernel
def write_tiles(matrix: Floats, transpose: bool, rows: int, tiles: Floats) -> None:
    """Copy a matrix or its transpose into slices of LANES columns, which have `rows` rows each."""
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            row, column = (j, i) if transpose else (i, j)
            tiles[(column // LANES * rows + row) * LANES + column % LANES] = matrix[i, j]


@kernel
def read_tiles(tiles: Floats, transpose: bool, rows: int, matrix: Floats) -> None:
    """The reverse of `write_tiles`."""
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            row, column = (j, i) if transpose else (i, j)
            matrix[i, j] = tiles[(column // LANES * rows + row) * LANES + column % LANES]


@compiled
def _add_product(
    total: Vector, row: Floats, first: int, weights: Floats, tile: int, lanes: int
) -> Vector:
    """`total + row[first : first + LANES] @ matrix`, for the tile at `weights[tile]`."""
    lanes &= nonzero_lanes(load(row, first))
    while lanes:
        lane = lowest(lanes)
        lanes &= lanes - 1
        # With an unsigned index, numba doesn't test for a negative one.
        total = add_scaled(total, row[np.uint64(first + lane)], load(weights, tile + lane * LANES))
    return total


@compiled
def _add_outer_product(
    row: Floats, first: int, vector: Vector, weights: Floats, tile: int, lanes: int
) -> None:
    """`matrix += row[first : first + LANES, None] * vector`, for the tile at `weights[tile]`."""
    lanes &= nonzero_lanes(load(row, first))
    while lanes:
        lane = lowest(lanes)
        lanes &= lanes - 1
        _add_to(weights, tile + lane * LANES, row[np.uint64(first + lane)], vector)


@compiled
def _add_to(row: Floats, start: int, scale: float, vector: Vector) -> None:
    store(row, start, add_scaled(load(row, start), scale, vector))


@compiled
def _read_observation(observation: Floats, places: Places, frame: Floats) -> None:
    """Copy each number that isn't zero to its place in the frame."""
    for start in range(0, len(places), LANES):
        first = min(start, len(places) - LANES)  # The last vector overlaps the one before it.
        lanes = nonzero_lanes(load(observation, first))
        while lanes:
            index = first + lowest(lanes)
            lanes &= lanes - 1
            if places[index] != NO_PLACE:
                frame[places[index]] = observation[index]


@compiled
def _pool(step: Step, frames: Floats) -> None:
    for row in range(len(frames)):
        frame = frames[row]
        for start in range(0, step.target_size, LANES):
            total = zeros()
            for group in range(step.groups):
                source = step.source + group * step.source_size
                total = add_scaled(total, 1 / step.groups, load(frame, source + start))
            store(frame, step.target + start, total)


@compiled
def _pool_backward(step: Step, gradients: Floats) -> None:
    for row in range(len(gradients)):
        gradient = gradients[row]
        for start in range(0, step.target_size, LANES):
            for group in range(step.groups):
                source = step.source + group * step.source_size
                _add_to(
                    gradient, source + start, 1 / step.groups, load(gradient, step.target + start)
                )


@compiled
def _layer(step: Step, weights: Floats, frames: Floats) -> None:
    for start in range(0, step.target_size, LANES):
        for first in range(0, step.source_size, LANES):
            tile = step.matrix + start * step.source_size + first * LANES
            for row in range(len(frames)):
                frame = frames[row]
                for group in range(step.groups):
                    source = step.source + group * step.source_size
                    target = step.target + group * step.target_size + start
                    total = load(frame, target) if first else load(weights, step.bias + start)
                    total = _add_product(total, frame, source + first, weights, tile, _ALL_LANES)
                    if first + LANES == step.source_size:
                        total = _activation(step, total, frame, group, start)
                    store(frame, target, total)


@compiled
def _activation(step: Step, total: Vector, frame: Floats, group: int, start: int) -> Vector:
    """Finish one vector of a layer's output with its offset, ReLU and residual."""
    if step.offset != NO_PLACE:
        total = add_scaled(total, 1, load(frame, step.offset + group * step.offset_stride + start))
    if step.relu:
        total = where_positive(total, total)
    if step.residual:
        total = add_scaled(total, 1, load(frame, step.source + group * step.source_size + start))
    return total


@compiled
def _activation_backward(step: Step, frames: Floats, gradients: Floats, of_weights: Floats) -> None:
    """Take a layer's gradient back through its residual and ReLU, to its offset and bias."""
    for start in range(0, step.target_size, LANES):
        of_bias = zeros()
        for row in range(len(frames)):
            frame, gradient = frames[row], gradients[row]
            for group in range(step.groups):
                source = step.source + group * step.source_size + start
                target = step.target + group * step.target_size + start
                passed, activation = load(gradient, target), load(frame, target)
                if step.residual:
                    _add_to(gradient, source, 1.0, passed)
                    activation = add_scaled(activation, -1, load(frame, source))
                if step.relu:
                    passed = where_positive(activation, passed)
                    store(gradient, target, passed)
                if step.offset != NO_PLACE:
                    _add_to(gradient, step.offset + group * step.offset_stride + start, 1.0, passed)
                of_bias = add_scaled(of_bias, 1, passed)
        _add_to(of_weights, step.bias + start, 1.0, of_bias)


@compiled
def _first_matrix_backward(
    step: Step, frames: Floats, gradients: Floats, of_weights: Floats
) -> None:
    """The observation is sparser than the gradient, and needs no gradient of its own."""
    for start in range(0, step.target_size, LANES):
        for first in range(0, step.source_size, LANES):
            tile = step.matrix + start * step.source_size + first * LANES
            for row in range(len(frames)):
                for group in range(step.groups):
                    source = step.source + group * step.source_size + first
                    passed = load(gradients[row], step.target + group * step.target_size + start)
                    _add_outer_product(frames[row], source, passed, of_weights, tile, _ALL_LANES)


@compiled
def _matrix_backward(
    step: Step, transposed: Floats, frames: Floats, gradients: Floats, of_weights: Floats
) -> None:
    """Both products run over the gradient, which a ReLU or the mask has made sparse."""
    for start in range(0, step.source_size, LANES):
        for first in range(0, step.target_size, LANES):
            tile = step.matrix + start * step.target_size + first * LANES
            for row in range(len(frames)):
                gradient = gradients[row]
                for group in range(step.groups):
                    source = step.source + group * step.source_size + start
                    target = step.target + group * step.target_size + first
                    total = _add_product(
                        load(gradient, source), gradient, target, transposed, tile, _ALL_LANES
                    )
                    store(gradient, source, total)
            for row in range(len(frames)):
                for group in range(step.groups):
                    inputs = load(frames[row], step.source + group * step.source_size + start)
                    target = step.target + group * step.target_size + first
                    _add_outer_product(gradients[row], target, inputs, of_weights, tile, _ALL_LANES)


@compiled
def _factor(observation: Floats, place: int) -> np.float32:
    return np.float32(1) if place == ONE else observation[place]


@compiled
def _logit(terms: Places, frame: Floats, observation: Floats) -> np.float32:
    total = np.float32(0)
    for term in range(len(terms)):
        if terms[term, 1] == ZERO:
            break
        total += _factor(observation, terms[term, 1]) * frame[terms[term, 0]]
    return total


@compiled
def _logit_backward(terms: Places, of_logit: float, observation: Floats, gradient: Floats) -> None:
    for term in range(len(terms)):
        if terms[term, 1] == ZERO:
            break
        gradient[terms[term, 0]] += _factor(observation, terms[term, 1]) * of_logit


@compiled
def _linked(head: Step, observation: Floats, action: int) -> tuple[int, int]:
    """Where the action's row starts in the observation, and its colour's outputs in the frame."""
    link = observation[_FIRST_LINK + action] * LINK_SCALE - 0.5
    cell = int(min(link, MOVE_ROWS * GROUPS - 1)) if link > 0 else 0  # Any number is safe.
    row, group = cell // GROUPS, cell % GROUPS
    outputs = head.offset if group == NO_COLOR else head.target + group * head.target_size
    return _FIRST_MOVE + row * _MOVE_SIZE, outputs


@compiled
def _move_features(
    head: Step, weights: Floats, observation: Floats, move: int, start: int
) -> Vector:
    """They are cheap, so the backward pass works them out again, and no frame holds them."""
    bias, tile = load(weights, head.bias + start), head.matrix + start * LANES
    total = _add_product(bias, observation, move, weights, tile, _MOVE_LANES)
    return where_positive(total, total)


@compiled
def _move_logit(
    head: Step, weights: Floats, frame: Floats, observation: Floats, action: int
) -> np.float32:
    (move, outputs), total = _linked(head, observation, action), np.float32(0)
    for start in range(0, head.target_size, LANES):
        total += dot(
            _move_features(head, weights, observation, move, start), load(frame, outputs + start)
        )
    return total


@compiled
def _move_logit_backward(
    head: Step,
    weights: Floats,
    frame: Floats,
    observation: Floats,
    action: int,
    of_logit: float,
    gradient: Floats,
    of_weights: Floats,
) -> None:
    move, outputs = _linked(head, observation, action)
    for start in range(0, head.target_size, LANES):
        features = _move_features(head, weights, observation, move, start)
        _add_to(gradient, outputs + start, of_logit, features)
        passed = add_scaled(
            zeros(), of_logit, where_positive(features, load(frame, outputs + start))
        )
        _add_to(of_weights, head.bias + start, 1.0, passed)
        tile = head.matrix + start * LANES
        _add_outer_product(observation, move, passed, of_weights, tile, _MOVE_LANES)


@kernel
def forward(
    steps: Steps,
    input_places: Places,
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

    `frames` has a row for each observation, or else BLOCK rows, which are used again and again.
    The logits come from `terms`, unless `heads` has a layer for the moves. Its `target` is then
    the colours' outputs, and its `offset` the table's.
    """
    for first in range(0, len(observations), BLOCK):
        count = min(BLOCK, len(observations) - first)
        block = frames[first % len(frames) :][:count]
        for row in range(count):
            for step in steps:
                if step.reads_observation:
                    clear(block[row, step.source :][: step.groups * step.source_size])
            _read_observation(observations[first + row], input_places, block[row])
        for step in steps:
            if step.is_pool:
                _pool(step, block)
            else:
                _layer(step, weights, block)
        for row in range(first, first + count):
            frame, observation = block[row - first], observations[row]
            for action in range(logits.shape[1]):
                if not masks[row, action]:
                    continue
                if len(heads):
                    logits[row, action] = _move_logit(heads[0], weights, frame, observation, action)
                else:
                    logits[row, action] = _logit(terms[action], frame, observation)
            for column in range(len(value_places)):
                values[row, column] = frame[value_places[column]]


@kernel
def backward(
    steps: Steps,
    terms: Places,
    heads: Steps,
    value_places: Places,
    transposed: Floats,
    observations: Floats,
    masks: Masks,
    frames: Floats,
    of_logits: Floats,
    of_values: Floats,
    gradients: Floats,
    of_weights: Floats,
) -> None:
    """Add the weights' gradient to `of_weights`. `gradients` is room for BLOCK frames."""
    for first in range(0, len(observations), BLOCK):
        block = frames[first : first + BLOCK]
        for row in range(first, first + len(block)):
            gradient = gradients[row - first]
            for step in steps:
                groups = 1 if step.is_pool else step.groups
                clear(gradient[step.target :][: groups * step.target_size])
            for action in range(of_logits.shape[1]):
                if not masks[row, action]:
                    continue
                of_logit, observation = of_logits[row, action], observations[row]
                if len(heads):
                    _move_logit_backward(
                        heads[0],
                        transposed,
                        frames[row],
                        observation,
                        action,
                        of_logit,
                        gradient,
                        of_weights,
                    )
                else:
                    _logit_backward(terms[action], of_logit, observation, gradient)
            for column in range(len(value_places)):
                gradient[value_places[column]] += of_values[row, column]
        for index in range(len(steps) - 1, -1, -1):
            step = steps[index]
            if step.is_pool:
                _pool_backward(step, gradients[: len(block)])
                continue
            _activation_backward(step, block, gradients, of_weights)
            if step.reads_observation:
                _first_matrix_backward(step, block, gradients, of_weights)
            else:
                _matrix_backward(step, transposed, block, gradients, of_weights)
