import numpy as np
import torch

from uno_env import Game, Rules
from uno_env.encodings import STANDARD
from uno_env.train.networks.color_sharing import ColorSharingModule
from uno_env.train.networks.critic import (
    HAND_COLUMNS,
    PeekingModule,
    without_critic,
    write_next_hands,
)


def test_it_is_shown_the_hand_of_the_next_player():
    hands = [["red 1"], ["red 2"], ["green 7", "green 7", "+4"]]
    game = Game.from_position(Rules(players=3), hands, "red 5", direction=-1)
    out = np.empty((1, HAND_COLUMNS), np.float32)
    write_next_hands(game._states, np.array([0]), out)
    faces = out.reshape(4, -1).T
    assert faces[7].tolist() == [0, 2, 0, 0] and faces[14].tolist() == [1] * 4 and faces.sum() == 6


def test_the_hidden_hand_reaches_the_value_and_never_the_action():
    torch.manual_seed(0)
    module = PeekingModule(64, 2)
    inputs = torch.rand(8, STANDARD.size + HAND_COLUMNS)
    other = torch.cat([inputs[:, : STANDARD.size], torch.rand(8, HAND_COLUMNS)], 1)
    with torch.no_grad():
        (shares, values), (other_shares, other_values) = map(module, (inputs, other))
    assert torch.equal(shares, other_shares) and (values != other_values).all()
    assert (
        without_critic(module.state_dict()).keys() == ColorSharingModule(64, 2).state_dict().keys()
    )
