"""A torch module as an ONNX model, by torch's own exporter."""

import logging
import warnings
from typing import Any

import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from uno_env.agents.neural.onnx_model import BATCH, OPSET

# Fewer than the model is then checked on, so that a fixed batch size shows.
_TRACED_ROWS = 3


class _FlatValues(nn.Module):
    """A user's module may give its values as a column."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        logits, values, *memory = self.module(*inputs)
        return logits.float(), values.flatten().float(), *memory


def traced_model(module: nn.Module, examples: dict[str, NDArray[Any]]) -> onnx.ModelProto:
    """A model from `observation` to `logits` and `value`, and from any `memory` to the next."""
    names = [name for name in ("observation", "memory") if name in examples]
    # The exporter's remarks on its own workings mean nothing to the user. Its result is checked.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program: Any = torch.onnx.export(
            _FlatValues(module).eval(),
            tuple(torch.tensor(examples[name][:_TRACED_ROWS]) for name in names),
            input_names=names,
            output_names=["logits", "value", "next_memory"][: len(names) + 1],
            dynamic_shapes=(({0: BATCH},) * len(names),),
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    return program.model_proto
