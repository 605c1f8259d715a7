"""The compiled passes against torch's own operations and automatic gradients."""

import numpy as np
import pytest
import torch

from uno_env import BatchEnv, Rules
from uno_env.cards import DRAW
from uno_env.encodings import CARDS
from uno_env.train.networks.critic import HAND_COLUMNS, PeekingModule

ROWS = 75  # two whole blocks and part of a third


@pytest.fixture(scope="module", params=["standard", "cards"])
def encoding(request):
    return request.param


@pytest.fixture(scope="module")
def batch(encoding):
    rules = [Rules.preset("party", players=5, blank_cards=4), "official"]
    games = BatchEnv(rules, ROWS, seed=0, encoding=encoding)
    step = games.reset()
    for _ in range(15):
        step = games.step(step.action_mask.argmax(1))
    hands = np.random.default_rng(0).poisson(0.2, (ROWS, HAND_COLUMNS))
    inputs = torch.tensor(np.hstack([step.observation, hands]), dtype=torch.float32)
    return inputs, torch.tensor(step.action_mask).bool()


def random_module(width, depth, encoding):
    torch.manual_seed(0)
    module = PeekingModule(width, depth, encoding=encoding)
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter, std=0.1)
    return module


def loss_of(module, inputs, masks, in_torch):
    # Only torch's own operations can differentiate by the inputs.
    logits, values = module(inputs.clone().requires_grad_(in_torch), masks)
    log_probs = logits.log_softmax(1)
    assert ("_Compiled" in str(log_probs.grad_fn.next_functions)) != in_torch
    return (log_probs.exp() * torch.arange(logits.shape[1]).sin()).sum() + values.square().sum()


def assert_close(ours, torchs):
    for found, expected in zip(ours, torchs, strict=True):
        torch.testing.assert_close(
            found, expected, rtol=1e-3, atol=1e-4 * expected.abs().max().item()
        )


@pytest.mark.parametrize(("width", "depth"), [(5, 0), (64, 2), (100, 1)])
@pytest.mark.parametrize("is_masked", [True, False])
def test_the_loss_and_every_gradient_agree(encoding, batch, width, depth, is_masked):
    module, (inputs, masks) = random_module(width, depth, encoding), batch
    losses = [loss_of(module, inputs, masks if is_masked else None, each) for each in (False, True)]
    assert_close(*([loss, *torch.autograd.grad(loss, [*module.parameters()])] for loss in losses))


def test_gradients_can_be_differentiated_again(encoding, batch):
    module = random_module(8, 1, encoding)
    parameters = [*module.parameters()]

    def second_order(in_torch):
        first = torch.autograd.grad(
            loss_of(module, *batch, in_torch), parameters, create_graph=True
        )
        return torch.autograd.grad(sum(each.square().sum() for each in first), parameters)

    assert_close(second_order(False), second_order(True))


def test_a_row_gets_the_same_numbers_in_any_batch(encoding, batch):
    module, (inputs, masks) = random_module(64, 2, encoding), batch
    with torch.no_grad():
        whole = module(inputs, masks)[1]
        part = module(inputs[40:43], masks[40:43])[1]
    assert torch.equal(whole[40:43], part)


def test_a_nan_in_a_weight_reaches_the_output(encoding, batch):
    module = random_module(8, 1, encoding)
    with torch.no_grad():
        module["own_0"].bias[3] = torch.nan
        assert module(*batch)[1].isnan().all()


def test_a_new_network_seldom_draws(encoding, batch):
    (inputs, masks), module = batch, PeekingModule(64, 2, encoding=encoding)
    with torch.no_grad():
        shares = module(inputs, masks)[0].softmax(1)
    has_choice = masks[:, DRAW] & (masks.sum(1) > 1)
    assert has_choice.any() and (shares[has_choice, DRAW] < 0.1).all()


def test_any_links_are_safe():
    module, masks = random_module(8, 1, "cards"), torch.ones(5, 168, dtype=torch.bool)
    inputs = torch.rand(5, CARDS.size + HAND_COLUMNS)
    inputs[:, CARDS.slices["links"]] = torch.tensor([[-1e9], [1e9], [0], [0.3], [torch.nan]])
    with torch.no_grad():
        compiled = module(inputs, masks)[0]
    assert compiled.isfinite().all()
    assert_close([compiled[:4]], [module(inputs.requires_grad_(), masks)[0][:4].detach()])
