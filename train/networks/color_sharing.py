"""The colour-sharing network as a torch module, run by torch itself or by the compiled kernels."""

import functools
from typing import Any

import torch
from torch import Tensor, nn

from uno_env.agents.neural import network
from uno_env.agents.neural.network import (
    ACTIONS,
    LINKS,
    LOGIT_TERMS,
    MOVES,
    ONE,
    Operations,
    Places,
)
from uno_env.agents.neural.program import Program
from uno_env.encodings import CARD_MOVE, CARDS
from uno_env.encodings.moves import GROUPS, LINK_SCALE, MOST_ACTIONS, MOVE_ROWS
from uno_env.train.networks.base import ILLEGAL

# Drawing at random makes a game last 1,000 steps instead of 50, and hides who played well.
_FIRST_DRAW_LOGIT = -3.0
# For a wider network, torch's dense products are faster than the compiled kernels.
_WIDEST_COMPILED = 128
# On an M1 or M2, a weight's gradient over 32,767 rows or more is silently wrong (pytorch#195163).
_MOST_ROWS = {"mps": 16_384}

Parameters = dict[str, Tensor]


class ColorSharingModule(nn.ModuleDict):
    """The layers of `agents/neural/network.py`, by name. They compute in `dtype`."""

    def __init__(
        self, width: int, depth: int, bfloat16: bool = False, encoding: str = "standard"
    ) -> None:
        shapes = network.layer_shapes(width, depth, encoding).items()
        super().__init__({name: nn.Linear(inputs, outputs) for name, (outputs, inputs) in shapes})
        self.width, self.depth, self.encoding = width, depth, encoding
        self.dtype = torch.bfloat16 if bfloat16 else torch.float32
        with torch.no_grad():
            for name, parameter in self.named_parameters():
                if "_out" in name:
                    parameter.mul_(0.01)
            self.get_parameter("table_out.bias")[0] = _FIRST_DRAW_LOGIT
            if encoding == CARDS.name:  # The first feature of a move is whether it is `draw`.
                self.get_parameter("move_in.bias")[0] = self.get_parameter("move_in.weight")[0] = 0
                self.get_parameter("move_in.weight")[0, CARD_MOVE.slices["is_draw"]] = 1

    def forward(self, observations: Tensor, masks: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Each row's logits and value. An illegal action's logit is `ILLEGAL`.

        On `cards` there are as many logits as the masks have columns, or else enough for any deck.
        """
        parameters: Parameters = dict(self.named_parameters())
        if self.program and _suits_the_kernels(observations, parameters["summary.weight"]):
            logits, values = self._run_compiled(parameters, observations.float(), masks)
        else:
            logits, values = self.run_in_torch(parameters, observations, masks)
        return logits, self.combined_value(values)

    def outputs(self, ops: Operations, observations: Any) -> tuple[Any, ...]:
        """The logits and the value. A subclass may add layers that give further values."""
        return network.forward(ops, self.depth, observations, self.encoding)[:2]

    def combined_value(self, values: Tensor) -> Tensor:
        """`values` has a column for each value of `outputs`."""
        return values[:, 0]

    @functools.cached_property
    def program(self) -> Program | None:
        """The compiled form of `outputs`, if the kernels serve a network like this."""
        if self.width > _WIDEST_COMPILED or self.dtype != torch.float32:
            return None
        layers: Any = self.items()
        shapes = {name: (layer.out_features, layer.in_features) for name, layer in layers}
        return Program(self.outputs, shapes)

    def run_in_torch(
        self, parameters: Parameters, observations: Tensor, masks: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """The logits, and a column for each value."""
        logits, *values = self.outputs(_TorchOperations(parameters, self.dtype), observations)
        if masks is not None:
            logits = logits[:, : masks.shape[1]].masked_fill(~masks, ILLEGAL)
        return logits, torch.cat(values, 1).float()

    def _run_compiled(
        self, parameters: Parameters, observations: Tensor, masks: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        if masks is None:
            actions = MOST_ACTIONS if self.encoding == CARDS.name else ACTIONS
            masks = torch.ones((len(observations), actions), dtype=torch.bool)
        if torch.is_grad_enabled():
            inputs = (observations, masks, *parameters.values())
            return _Compiled.apply(self, list(parameters), *inputs)  # type: ignore[no-untyped-call]
        program: Any = self.program
        weights = program.pack(_arrays(parameters))
        logits, values, _ = program.forward(weights, observations.numpy(), masks.numpy(), ILLEGAL)
        return torch.from_numpy(logits), torch.from_numpy(values)


def _suits_the_kernels(observations: Tensor, weight: Tensor) -> bool:
    """They run on a processor, are invisible to tracing, and give no gradient for observations."""
    is_ordinary = type(observations) is Tensor and not observations.requires_grad
    is_ordinary &= type(weight) is nn.Parameter  # `torch.func` puts in tensors of its own.
    fits = observations.is_cpu and weight.is_cpu and weight.dtype == torch.float32
    return is_ordinary and fits and not _is_traced()


def _is_traced() -> bool:
    return torch.jit.is_tracing() or torch.compiler.is_compiling()  # type: ignore[attr-defined,no-untyped-call]


def _arrays(parameters: Parameters) -> dict[str, Any]:
    return {name: each.numpy(force=True) for name, each in parameters.items()}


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
        outputs = _linear(inputs, weight.to(self._dtype), bias.to(self._dtype))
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

    def move_logits(
        self, name: str, color_outputs: Tensor, table_outputs: Tensor, observations: Tensor
    ) -> Tensor:
        rows = observations[:, MOVES].to(self._dtype).unflatten(1, (MOVE_ROWS, CARD_MOVE.size))
        outputs = torch.cat([color_outputs, table_outputs[:, None]], 1)
        scores = self.layer(name, rows, relu=True).float() @ outputs.float().transpose(1, 2)
        cells = (observations[:, LINKS].float() * LINK_SCALE - 0.5).long()
        return scores.flatten(1).gather(1, cells.clamp(0, MOVE_ROWS * GROUPS - 1))


def _linear(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    if (most := _MOST_ROWS.get(inputs.device.type)) is None:
        return nn.functional.linear(inputs, weight, bias)
    parts = inputs.split(most // inputs.shape[1:-1].numel())
    return torch.cat([nn.functional.linear(part, weight, bias) for part in parts])


def _select(tensor: Tensor, axis: int, places: Places) -> Tensor:
    if tensor.is_cpu or _is_traced():  # Tracing warns of every other way to make this tensor.
        index = torch.asarray(places.flatten(), device=tensor.device)
    else:
        index = _index_on(tensor.device, places.tobytes())
    return tensor.index_select(axis, index).unflatten(axis, places.shape)


@functools.cache
@torch.inference_mode(False)
def _index_on(device: torch.device, places: bytes) -> Tensor:
    """Each list of places is copied to a device once."""
    return torch.frombuffer(bytearray(places), dtype=torch.int64).to(device)


class _Compiled(torch.autograd.Function):
    """The whole network as one node of torch's graph."""

    @staticmethod
    def forward(
        context: Any, module: Any, names: list[str], *inputs: Tensor
    ) -> tuple[Tensor, Tensor]:
        observations, masks, *tensors = inputs
        weights = module.program.pack(_arrays(dict(zip(names, tensors, strict=True))))
        logits, values, frames = module.program.forward(
            weights, observations.numpy(), masks.numpy(), ILLEGAL, keep_frames=True
        )
        context.module, context.names = module, names
        context.save_for_backward(torch.from_numpy(frames), *inputs)
        return torch.from_numpy(logits), torch.from_numpy(values)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        frames, observations, masks, *tensors = context.saved_tensors
        module, parameters = context.module, dict(zip(context.names, tensors, strict=True))
        found: Parameters
        if torch.is_grad_enabled():
            # The caller will differentiate these gradients again, which the kernels can't.
            outputs = module.run_in_torch(parameters, observations, masks)
            wanted = {name: each for name, each in parameters.items() if each.requires_grad}
            results = torch.autograd.grad(outputs, [*wanted.values()], gradients, create_graph=True)
            found = dict(zip(wanted, results, strict=True))
        else:
            weights = module.program.pack(_arrays(parameters), for_backward=True)
            arrays = (each.numpy() for each in (observations, masks, frames, *gradients))
            results = module.program.backward(weights, *arrays).items()
            found = {name: torch.from_numpy(each) for name, each in results}
        return *[None] * 4, *map(found.get, context.names)
