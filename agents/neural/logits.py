"""One action's logit in compiled code, from a frame of `layers.py`, with its backward pass.

On `standard` it is a sum of terms, and on `cards` the score of the move that the action links to.
"""

import numpy as np

from uno_env.agents.neural.layers import Step, add_to
from uno_env.agents.neural.network import LINKS, MOVES, ONE, ZERO, Places
from uno_env.encodings import CARD_MOVE
from uno_env.encodings.layout import Floats
from uno_env.encodings.moves import GROUPS, LINK_SCALE, MOVE_ROWS, NO_COLOR
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.compiler.simd import (
    LANES,
    Vector,
    add_scaled,
    dot,
    load,
    nonzero_lanes,
    where_positive,
)
from uno_env.engine.sets import lowest

_FIRST_MOVE, _FIRST_LINK, _MOVE_SIZE = MOVES.start, LINKS.start, CARD_MOVE.size
_MOVE_COLUMNS = (1 << _MOVE_SIZE) - 1


@compiled
def _factor(observation: Floats, place: int) -> np.float32:
    return np.float32(1) if place == ONE else observation[np.uint64(place)]


@compiled
def logit(terms: Places, frame: Floats, count: int, row: int, observation: Floats) -> np.float32:
    total = np.float32(0)
    for term in range(len(terms)):
        group, lane, factor = terms[term, 0], terms[term, 1], terms[term, 2]
        if factor == ZERO:
            break
        total += _factor(observation, factor) * frame[np.uint64(count * group + row * LANES + lane)]
    return total


@compiled
def logit_backward(
    terms: Places, gradient: Floats, count: int, row: int, observation: Floats, of_logit: float
) -> None:
    for term in range(len(terms)):
        group, lane, factor = terms[term, 0], terms[term, 1], terms[term, 2]
        if factor == ZERO:
            break
        place = np.uint64(count * group + row * LANES + lane)
        gradient[place] += _factor(observation, factor) * of_logit


@compiled
def linked(head: Step, block: Floats, row: int, action: int) -> tuple[int, int]:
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
def move_logit(
    head: Step, weights: Floats, frame: Floats, move: Floats, outputs: int
) -> np.float32:
    total = np.float32(0)
    for lane in range(0, head.target_width, LANES):
        total += dot(_move_features(head, weights, move, lane), load(frame, outputs + lane))
    return total


@compiled
def move_logit_backward(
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
        add_to(gradient, outputs + lane, of_logit, features)
        passed = where_positive(features, load(frame, outputs + lane))
        add_to(of_weights, head.bias + lane, of_logit, passed)
        found = nonzero_lanes(load(move, 0)) & _MOVE_COLUMNS
        while found:
            index = lowest(found)
            found &= found - 1
            place = head.matrix + index * head.target_width + lane
            add_to(of_weights, place, of_logit * move[np.uint64(index)], passed)
