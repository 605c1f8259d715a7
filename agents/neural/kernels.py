"""The compiled forward and backward passes of a network that `program.py` has laid out.

Only a few actions are legal, so the others get no logit. A row's result doesn't depend on the batch
that it is in.
"""

import numpy as np
from numpy.typing import NDArray

from uno_env.agents.neural.layers import (
    Scans,
    Steps,
    first_layers,
    first_layers_backward,
    layer,
    layer_backward,
    pool,
    pool_backward,
    start_from_bias,
)
from uno_env.agents.neural.logits import (
    linked,
    logit,
    logit_backward,
    move_logit,
    move_logit_backward,
)
from uno_env.agents.neural.network import Places
from uno_env.encodings.layout import Floats
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import kernel
from uno_env.engine.compiler.simd import (
    LANES,
    TILE_ROWS,
)

# The decisions of a frame. A layer's inputs and outputs for so many fit the fastest cache.
BLOCK = 2 * TILE_ROWS

Masks = NDArray[np.bool_]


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
                start_from_bias(step, weights, frame, count)
        first_layers(scans, steps[0].target_width, block, weights, frame)
        for step in steps:
            if step.is_pool:
                pool(step, frame, count)
            else:
                layer(step, weights, frame, count)
        for row in range(count):
            mask, out = masks[first + row], logits[first + row]
            for action in range(len(out)):
                if mask[action] and len(heads):
                    move, outputs = linked(heads[0], block, row, action)
                    out[action] = move_logit(heads[0], weights, frame, block[row, move:], outputs)
                elif mask[action]:
                    out[action] = logit(terms[action], frame, count, row, block[row])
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
                    move, outputs = linked(heads[0], block, row, action)
                    given = (heads[0], weights, frame, block[row, move:], outputs)
                    move_logit_backward(*given, of_row[action], gradient, of_weights)
                elif mask[action]:
                    logit_backward(terms[action], gradient, count, row, block[row], of_row[action])
            for column, place in enumerate(value_places):
                gradient[count * place + row * LANES] += of_values[first + row, column]
        for index in range(len(steps) - 1, -1, -1):
            if steps[index].is_pool:
                pool_backward(steps[index], gradient, count)
            else:
                layer_backward(steps[index], weights, frame, gradient, of_weights, count)
        first_layers_backward(scans, steps[0].target_width, block, gradient, of_weights)
