"""A torch module as an ONNX model, by torch's own exporter."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from typing import Any

import onnx
import torch
from numpy.typing import NDArray
from onnxscript import opset18
from torch import Tensor, nn
from torch.distributions import Distribution

from uno_env._support.faults import describe
from uno_env.agents.neural.onnx_model import BATCH, OPSET
from uno_env.errors import UnoError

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
    with _exporting():
        program: Any = torch.onnx.export(
            _FlatValues(module).eval(),
            tuple(torch.tensor(examples[name][:_TRACED_ROWS]) for name in names),
            input_names=names,
            output_names=["logits", "value", "next_memory"][: len(names) + 1],
            dynamic_shapes=(({0: BATCH},) * len(names),),
            opset_version=OPSET,
            custom_translation_table={torch.ops.aten.squeeze.default: _squeeze},
            dynamo=True,
            verbose=False,
        )
    model = program.model_proto
    _remove_remarks(model)
    return model


def _squeeze(tensor: Any) -> Any:
    """Torch's own translation names no axes, so it would also drop that of a batch of one."""
    axes: Any = [axis for axis, size in enumerate(tensor.shape) if size == 1]
    return opset18.Squeeze(tensor, axes) if axes else opset18.Identity(tensor)


def _remove_remarks(part: Any) -> None:
    """The exporter notes where each node came from, with the user's paths and source lines."""
    for field, value in part.ListFields():
        if field.name in ("metadata_props", "doc_string"):
            part.ClearField(field.name)
        elif field.message_type:
            for each in [value] if hasattr(value, "ListFields") else value:
                _remove_remarks(each)


@contextmanager
def _exporting() -> Iterator[None]:
    """Keep the exporter's pages of remarks from the user, and give a failure's first cause."""
    disabled_level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    # A distribution's check of its arguments is a branch on their values, which can't be traced.
    was_validating = Distribution._validate_args
    Distribution.set_default_validate_args(False)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    except torch.onnx.OnnxExporterError as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        cause.args = (str(cause).partition("\n")[0],)
        raise UnoError(
            f"torch can't export this network: {describe(cause)}. Its forward must use "
            "operations that ONNX has, and no branch on a tensor's values."
        ) from error
    finally:
        Distribution.set_default_validate_args(was_validating)
        logging.disable(disabled_level)
