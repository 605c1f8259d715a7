"""A critic that sees the next player's hand. It steadies training, and is no part of the player."""

import torch
from torch import Tensor, nn

from uno_env.agents.neural.weights_file import Tensors
from uno_env.cards import NUM_CARDS, NUM_COLORS, NUM_RANKS, WILD
from uno_env.encodings import STANDARD
from uno_env.encodings.layout import Floats
from uno_env.engine.compiler.jit import kernel
from uno_env.engine.seating import next_seat
from uno_env.engine.state import States
from uno_env.envs.pool import Indices
from uno_env.train.policy import ColorSharingPolicy, pool

_FACES = NUM_RANKS + NUM_CARDS - WILD
HAND_COLUMNS = _FACES * NUM_COLORS
_CORRECTION_SCALE = 0.3
_BLIND_SHARE = 0.125


@kernel
def write_next_hands(states: States, games: Indices, out: Floats) -> None:
    """For each game, faces × colours of the next player's hand. Every colour lists the wilds."""
    for row in range(len(games)):
        state = states[games[row]]
        hand = state.hands[next_seat(state, state.player)]
        for face in range(_FACES):
            for color in range(NUM_COLORS):
                card = color * NUM_RANKS + face if face < NUM_RANKS else WILD + face - NUM_RANKS
                out[row, face * NUM_COLORS + color] = hand[card]


def without_critic(tensors: Tensors) -> Tensors:
    return {name: each for name, each in tensors.items() if not name.startswith("critic_")}


class PeekingPolicy(ColorSharingPolicy):
    """Takes observations followed by `write_next_hands`' columns, which correct the value alone."""

    def _build_layers(self) -> None:
        super()._build_layers()
        width = self._width
        shapes = {"hand": (_FACES, width), "seen": (width, width), "sum": (width, width)}
        for name, shape in {**shapes, "out": (width, 1)}.items():
            self._layers[f"critic_{name}"] = nn.Linear(*shape)

    def _tensors(self) -> Tensors:
        return without_critic(super()._tensors())

    def _value_correction(self, observations: Tensor, colors: Tensor) -> Tensor:
        batch = len(observations)
        hands = observations[:, STANDARD.size :].T.reshape(_FACES, NUM_COLORS, batch)
        mixed = self._linear("critic_hand", hands) + self._linear("critic_seen", colors)
        summary = self._linear("critic_sum", pool(mixed.relu_())).relu_()
        correction = _CORRECTION_SCALE * self._linear("critic_out", summary)[0]
        if not torch.is_grad_enabled():
            return correction
        # Part of each minibatch goes without, so that the player's own estimate stays true.
        return correction * (torch.arange(batch, device=colors.device) >= _BLIND_SHARE * batch)
