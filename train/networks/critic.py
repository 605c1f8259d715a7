"""A critic that sees the next player's hand. It steadies training, and is no part of the player."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from uno_env.agents.neural import network
from uno_env.agents.neural.weights_file import Tensors
from uno_env.cards import NONE, NUM_CARDS, NUM_COLORS, NUM_RANKS, WILD
from uno_env.encodings import CARD_TRAITS
from uno_env.encodings.layout import Floats
from uno_env.encodings.traits import add_traits
from uno_env.engine.compiler.intrinsics import clear
from uno_env.engine.compiler.jit import kernel
from uno_env.engine.faces import faces_of
from uno_env.engine.seating import next_seat
from uno_env.engine.sets import lowest
from uno_env.engine.state import States
from uno_env.envs.pool import Indices
from uno_env.train.networks.color_sharing import ColorSharingModule

_FACES = NUM_RANKS + NUM_CARDS - WILD
HAND_COLUMNS = _FACES * NUM_COLORS
_TRAITS = CARD_TRAITS.size
_CORRECTION_SCALE = 0.3
_BLIND_SHARE = 0.125


@kernel
def write_next_hands(states: States, games: Indices, inputs: Floats) -> None:
    """The last columns: colours × faces of the next player's hand. Every colour lists the wilds."""
    for row in range(len(games)):
        state, out = states[games[row]], inputs[row, -HAND_COLUMNS:]
        hand = state.hands[next_seat(state, state.player)]
        for face in range(_FACES):
            for color in range(NUM_COLORS):
                card = color * NUM_RANKS + face if face < NUM_RANKS else WILD + face - NUM_RANKS
                out[color * _FACES + face] = hand[card]


@kernel
def write_next_traits(states: States, games: Indices, inputs: Floats) -> None:
    """The same for any deck. Each colour has the traits of its cards and the wilds, and a count."""
    for row in range(len(games)):
        state, out = states[games[row]], inputs[row, -HAND_COLUMNS:]
        holder = next_seat(state, state.player)
        cards = state.hand_sets[holder]
        clear(out)
        while cards:
            card = lowest(cards)
            cards &= cards - 1
            own, weight = faces_of(state).color[card], np.float32(state.hands[holder, card] / 2)
            for color in range(NUM_COLORS):
                if own in (color, NONE):
                    add_traits(state, card, weight, out[color * _FACES :][:_TRAITS])
            if own != NONE:
                out[own * _FACES + _TRAITS] += weight


def without_critic(tensors: Tensors) -> Tensors:
    return {name: each for name, each in tensors.items() if not name.startswith("critic_")}


class PeekingModule(ColorSharingModule):
    """Takes observations followed by the next player's hand, which corrects the value alone."""

    optimizer: Any = None  # The trainer puts its own here, where callbacks look for it.

    def __init__(
        self, width: int, depth: int, bfloat16: bool = False, encoding: str = "standard"
    ) -> None:
        super().__init__(width, depth, bfloat16, encoding)
        first = network.INPUTS[encoding].layout.size
        self._hand_inputs = first + np.arange(HAND_COLUMNS).reshape(NUM_COLORS, _FACES)
        shapes = {"hand": (_FACES, width), "seen": (width, width), "sum": (width, width)}
        for name, shape in {**shapes, "out": (width, 1)}.items():
            self[f"critic_{name}"] = nn.Linear(*shape)

    def outputs(self, ops: network.Operations, observations: Any) -> tuple[Any, ...]:
        logits, values, colors = network.forward(ops, self.depth, observations, self.encoding)
        hands = ops.layer("critic_hand", ops.take(observations, self._hand_inputs))
        mixed = ops.layer("critic_seen", colors, hands, relu=True)
        summary = ops.layer("critic_sum", ops.pool(mixed), relu=True)
        return logits, values, ops.layer("critic_out", summary)

    def combined_value(self, values: Tensor) -> Tensor:
        batch, correction = len(values), _CORRECTION_SCALE * values[:, 1]
        if torch.is_grad_enabled():
            # Part of each minibatch goes without, so that the player's own estimate stays true.
            correction *= torch.arange(batch, device=values.device) >= _BLIND_SHARE * batch
        return values[:, 0] + correction
