"""The compiled passes against torch's own operations and automatic gradients."""

import numpy as np
import pytest
import torch

from uno_env import BatchEnv, Rules
from uno_env.train.networks.critic import HAND_COLUMNS, PeekingModule

ROWS = 75  # two whole blocks and part of a third


@pytest.fixture(scope="module")
def batch():
    games = BatchEnv([Rules.preset("party", players=5, blank_cards=4), "official"], ROWS, seed=0)
    step = games.reset()
    for _ in range(15):
        step = games.step(step.action_mask.argmax(1))
    hands = np.random.default_rng(0).poisson(0.2, (ROWS, HAND_COLUMNS))
    inputs = torch.tensor(np.hstack([step.observation, hands]), dtype=torch.float32)
    return inputs, torch.tensor(step.action_mask).bool()


def random_module(width, depth):
    torch.manual_seed(0)
    module = PeekingModule(width, depth)
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter, std=0.1)
    return module


def loss_of(module, inputs, masks, in_torch):
    # Only torch's own operations can differentiate by the inputs.
    logits, values = module(inputs.clone().requires_grad_(in_torch), masks)
    log_probs = logits.log_softmax(1)
    assert ("_Compiled" in str(log_probs.grad_fn.next_functions)) != in_torch
    return (log_probs.exp() * torch.arange(82).sin()).sum() + values.square().sum()


def assert_close(ours, torchs):
    for found, expected in zip(ours, torchs, strict=True):
        torch.testing.assert_close(
            found, expected, rtol=1e-3, atol=1e-4 * expected.abs().max().item()
        )


@pytest.mark.parametrize(("width", "depth"), [(5, 0), (64, 2), (100, 1)])
@pytest.mark.parametrize("is_masked", [True, False])
def test_the_loss_and_every_gradient_agree(batch, width, depth, is_masked):
    module, (inputs, masks) = random_module(width, depth), batch
    losses = [loss_of(module, inputs, masks if is_masked else None, each) for each in (False, True)]
    assert_close(*([loss, *torch.autograd.grad(loss, [*module.parameters()])] for loss in losses))


def test_gradients_can_be_differentiated_again(batch):
    module = random_module(8, 1)
    parameters = [*module.parameters()]

    def second_order(in_torch):
        first = torch.autograd.grad(
            loss_of(module, *batch, in_torch), parameters, create_graph=True
        )
        return torch.autograd.grad(sum(each.square().sum() for each in first), parameters)

    assert_close(second_order(False), second_order(True))


def test_a_row_gets_the_same_numbers_in_any_batch(batch):
    module, (inputs, masks) = random_module(64, 2), batch
    with torch.no_grad():
        whole = module(inputs, masks)[1]
        part = module(inputs[40:43], masks[40:43])[1]
    assert torch.equal(whole[40:43], part)


def test_a_nan_in_a_weight_reaches_the_output(batch):
    module = random_module(8, 1)
    with torch.no_grad():
        module["own_0"].bias[3] = torch.nan
        assert module(*batch)[1].isnan().all()
