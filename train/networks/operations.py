"""The colour-sharing network in torch: by torch's own operations, or by the compiled kernels."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from uno_env.agents.neural.network import ACTIONS, LOGIT_TERMS, ONE, Operations, Places
from uno_env.agents.neural.program import Program

# The logit of an illegal action. It is finite, so that its share of the entropy is zero, not NaN.
ILLEGAL = -1e8

Network = Callable[[Operations, Any], Sequence[Any]]
Parameters = dict[str, Tensor]


def run_network(
    network: Network,
    program: Program | None,
    parameters: Parameters,
    observations: Tensor,
    masks: Tensor | None,
    dtype: torch.dtype,
) -> tuple[Tensor, Tensor]:
    """The logits, and a column for each value. `program` is the compiled form of `network`.

    The kernels serve float32 on a processor. They are invisible to tracing, and give no gradient
    for the observations.
    """
    weight = next(iter(parameters.values()))
    is_traced = torch.jit.is_tracing() or torch.compiler.is_compiling()  # type: ignore[attr-defined,no-untyped-call]
    is_ordinary = type(observations) is Tensor and not observations.requires_grad
    is_ordinary &= type(weight) is nn.Parameter  # `torch.func` puts in tensors of its own.
    fits = observations.is_cpu and weight.is_cpu and dtype == weight.dtype == torch.float32
    if program is None or is_traced or not (is_ordinary and fits):
        return _run_in_torch(network, parameters, observations, masks, dtype)
    if masks is None:
        masks = torch.ones((len(observations), ACTIONS), dtype=torch.bool)
    observations = observations.float()
    if torch.is_grad_enabled():
        return _Compiled.apply(  # type: ignore[no-untyped-call]
            network, program, list(parameters), observations, masks, *parameters.values()
        )
    weights = program.pack(_arrays(parameters))
    logits, values, _ = program.forward(weights, observations.numpy(), masks.numpy(), ILLEGAL)
    return torch.from_numpy(logits), torch.from_numpy(values)


def _arrays(parameters: Parameters) -> dict[str, Any]:
    return {name: each.numpy(force=True) for name, each in parameters.items()}


def _run_in_torch(
    network: Network,
    parameters: Parameters,
    observations: Tensor,
    masks: Tensor | None,
    dtype: torch.dtype,
) -> tuple[Tensor, Tensor]:
    logits, *values = network(_TorchOperations(parameters, dtype), observations)
    if masks is not None:
        logits = logits.masked_fill(~masks[:, :ACTIONS], ILLEGAL)
    return logits, torch.cat(values, 1).float()


class _TorchOperations:
    """The layers compute in `dtype`, and the logits in float32."""

    def __init__(self, parameters: Parameters, dtype: torch.dtype) -> None:
        self._parameters, self._dtype = parameters, dtype

    def take(self, observations: Tensor, places: Places) -> Tensor:
        return _select(observations, 1, places).to(self._dtype)

    def layer(
        self,
        name: str,
        inputs: Tensor,
        offset: Tensor | None = None,
        *,
        relu: bool = False,
        residual: bool = False,
    ) -> Tensor:
        weight, bias = self._parameters[f"{name}.weight"], self._parameters[f"{name}.bias"]
        outputs = nn.functional.linear(inputs, weight.to(self._dtype), bias.to(self._dtype))
        if offset is not None:
            outputs = outputs + (offset if offset.ndim == outputs.ndim else offset[:, None])
        if relu:
            outputs = outputs.relu()
        return outputs + inputs if residual else outputs

    def pool(self, colors: Tensor) -> Tensor:
        return colors.mean(1)

    def logits(self, color_outputs: Tensor, table_outputs: Tensor, observations: Tensor) -> Tensor:
        # With the batch as the last axis, each term is a whole row, which is quick to select.
        outputs = torch.cat([color_outputs.flatten(1).T, table_outputs.T]).float()
        inputs = observations[:, :ONE].T.float()
        inputs = torch.cat([inputs, torch.ones_like(inputs[:1]), torch.zeros_like(inputs[:1])])
        terms = _select(outputs, 0, LOGIT_TERMS[..., 0]) * _select(inputs, 0, LOGIT_TERMS[..., 1])
        return terms.sum(1).T.contiguous()


def _select(tensor: Tensor, axis: int, places: Places) -> Tensor:
    # Tracing warns of every other way to make this tensor.
    index = torch.asarray(places.flatten(), device=tensor.device)
    return tensor.index_select(axis, index).unflatten(axis, places.shape)


class _Compiled(torch.autograd.Function):
    """The whole network as one node of torch's graph."""

    @staticmethod
    def forward(
        context: Any,
        network: Network,
        program: Program,
        names: list[str],
        observations: Tensor,
        masks: Tensor,
        *parameters: Tensor,
    ) -> tuple[Tensor, Tensor]:
        weights = program.pack(_arrays(dict(zip(names, parameters, strict=True))))
        logits, values, frames = program.forward(
            weights, observations.numpy(), masks.numpy(), ILLEGAL, keep_frames=True
        )
        context.network, context.program, context.names = network, program, names
        context.save_for_backward(observations, masks, torch.from_numpy(frames), *parameters)
        return torch.from_numpy(logits), torch.from_numpy(values)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        observations, masks, frames, *tensors = context.saved_tensors
        parameters = dict(zip(context.names, tensors, strict=True))
        found: Parameters
        if torch.is_grad_enabled():
            # The caller will differentiate these gradients again, which the kernels can't.
            outputs = _run_in_torch(context.network, parameters, observations, masks, torch.float32)
            wanted = {name: each for name, each in parameters.items() if each.requires_grad}
            results = torch.autograd.grad(outputs, [*wanted.values()], gradients, create_graph=True)
            found = dict(zip(wanted, results, strict=True))
        else:
            weights = context.program.pack(_arrays(parameters), for_backward=True)
            arrays = (each.numpy() for each in (observations, masks, frames, *gradients))
            results = context.program.backward(weights, *arrays).items()
            found = {name: torch.from_numpy(each) for name, each in results}
        return *[None] * 5, *map(found.get, context.names)
