import copy

import pytest
import torch

from uno_env.train.optimizer.soap import Soap


def fitted(make_optimizer, steps=600):
    """The error left in a linear fit, whose inputs are correlated and of very unequal sizes."""
    generator = torch.Generator().manual_seed(0)
    turn = torch.linalg.qr(torch.randn(16, 16, generator=generator)).Q
    inputs = torch.randn(256, 16, generator=generator) * torch.logspace(0, -3, 16) @ turn
    truth = 0.3 * torch.randn(8, 16, generator=generator)
    weight = torch.zeros_like(truth, requires_grad=True)
    optimizer = make_optimizer([weight])
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = 0.03 * (1 - step / steps)
        optimizer.zero_grad()
        (inputs @ (weight - truth).T).square().sum().backward()
        optimizer.step()
    return ((weight - truth).norm() / truth.norm()).item()


def test_it_learns_the_directions_that_adam_crawls_along():
    assert fitted(Soap) < 0.5 * fitted(torch.optim.Adam)


@pytest.mark.parametrize("shape", [(5,), (2, 3, 4), (1025, 2), ()], ids=str)
def test_a_weight_that_isnt_rotated_moves_as_under_adam(shape):
    ours, theirs = (torch.zeros(shape, requires_grad=True) for _ in range(2))
    soap, adam = Soap([ours]), torch.optim.Adam([theirs], betas=(0.9, 0.99))
    generator = torch.Generator().manual_seed(0)
    soap.param_groups[0]["lr"] = 0.01
    for step in range(20):
        ours.grad = theirs.grad = torch.randn(shape, generator=generator)
        soap.step()
        if step:
            adam.param_groups[0]["lr"] = 0.01 * min(step / 10, 1)
            adam.step()
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("shape", [(4, 2048), (4, 128, 4, 4)], ids=["wide", "convolution"])
def test_a_layer_with_many_inputs_takes_smaller_steps_and_no_more_memory_than_under_adam(shape):
    layer, bias = (torch.zeros(each, requires_grad=True) for each in (shape, 4))
    soap = Soap([layer, bias])
    soap.param_groups[0]["lr"] = 0.01
    layer.grad, bias.grad = torch.ones(shape), torch.ones(4)
    for _ in range(3):
        soap.step()
    assert (layer.mean() / bias.mean()).item() == pytest.approx(1 / 4)
    assert sum(each.numel() for each in soap.state[layer].values()) == 2 * layer.numel() + 1


def test_a_matrix_without_a_gradient_stays_as_it_is():
    weight = torch.ones(3, 4, requires_grad=True)
    soap, weight.grad = Soap([weight]), torch.zeros(3, 4)
    soap.param_groups[0]["lr"] = 0.01
    for _ in range(25):
        soap.step()
    assert (weight == 1).all()


def test_a_copy_and_a_loaded_state_go_on_as_the_original_does():
    def take_steps(soap):
        (weight,) = soap.param_groups[0]["params"]
        generator = torch.Generator().manual_seed(0)
        for _ in range(12):
            weight.grad = torch.randn(3, 4, generator=generator)
            soap.step()
        return weight

    original = Soap([torch.zeros(3, 4, requires_grad=True)])
    original.param_groups[0]["lr"] = 0.01
    loaded = Soap([take_steps(original).detach().clone()])
    loaded.load_state_dict(copy.deepcopy(original.state_dict()))
    others = [take_steps(each) for each in (copy.deepcopy(original), loaded)]
    torch.testing.assert_close(others, [take_steps(original)] * 2)
