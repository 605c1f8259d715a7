"""A network as an ONNX model. The colour-sharing network is written out directly, without torch."""

import json
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from uno_env.agents.base import FixedActions
from uno_env.agents.neural import network
from uno_env.agents.neural.weights_file import (
    CLASSIC_ACTIONS,
    Tensors,
    actions_header,
    encoding_header,
    encoding_of,
    shape_of,
)
from uno_env.cards import ACTION_NAMES
from uno_env.encodings import CARD_MOVE, CARDS
from uno_env.encodings.moves import GROUPS, LINK_SCALE, MOST_ACTIONS, MOVE_ROWS
from uno_env.stored import formats

OPSET = 18
BATCH = "batch"
_ILLEGAL_LOGIT = np.float32(-1e30)


class _Graph:
    """Appends nodes to a graph. A value is its name there."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self._graph = graph

    def node(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """An input that isn't a name is a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = output or f"uno_{operator}_{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"uno_constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name


class _OnnxOperations(_Graph):
    def __init__(self, graph: onnx.GraphProto, tensors: Tensors) -> None:
        super().__init__(graph)
        self._tensors = tensors
        self._by_color: set[str] = set()  # the values that have an axis for the colours

    def take(self, observations: str, places: network.Places) -> str:
        taken = self.node("Gather", observations, places.astype(np.int32), axis=1)
        if places.ndim == 2:
            self._by_color.add(taken)
        return taken

    def layer(
        self,
        name: str,
        inputs: str,
        offset: str | None = None,
        *,
        relu: bool = False,
        residual: bool = False,
    ) -> str:
        product = self.node("MatMul", inputs, self._tensors[f"{name}.weight"].T)
        outputs = self.node("Add", product, self._tensors[f"{name}.bias"])
        if offset is not None:
            if inputs in self._by_color and offset not in self._by_color:
                offset = self.node("Unsqueeze", offset, _integers(1))
            outputs = self.node("Add", outputs, offset)
        if relu:
            outputs = self.node("Relu", outputs)
        if residual:
            outputs = self.node("Add", outputs, inputs)
        if inputs in self._by_color:
            self._by_color.add(outputs)
        return outputs

    def pool(self, colors: str) -> str:
        return self.node("ReduceMean", colors, _integers(1), keepdims=0)

    def logits(self, color_outputs: str, table_outputs: str, observations: str) -> str:
        outputs = self.node("Concat", self.node("Flatten", color_outputs), table_outputs, axis=1)
        one_column = _integers(0, 0, 0, 1)
        with_one = self.node("Pad", observations, one_column, np.float32(1))
        inputs = self.node("Pad", with_one, one_column, np.float32(0))
        terms = self.node(
            "Mul",
            self.take(outputs, network.LOGIT_TERMS[..., 0]),
            self.take(inputs, network.LOGIT_TERMS[..., 1]),
        )
        return self.node("ReduceSum", terms, _integers(2), keepdims=0, output="logits")

    def move_logits(
        self, name: str, color_outputs: str, table_outputs: str, observations: str
    ) -> str:
        moves, links = (
            self.node("Slice", observations, *map(_integers, (span.start, span.stop, 1)))
            for span in (network.MOVES, network.LINKS)
        )
        rows = self.node("Reshape", moves, _integers(0, MOVE_ROWS, CARD_MOVE.size))
        table = self.node("Unsqueeze", table_outputs, _integers(1))
        outputs = self.node("Concat", color_outputs, table, axis=1)
        columns = self.node("Transpose", outputs, perm=[0, 2, 1])
        scores = self.node("MatMul", self.layer(name, rows, relu=True), columns)
        cells = self.node("Sub", self.node("Mul", links, np.float32(LINK_SCALE)), np.float32(0.5))
        cells = self.node("Clip", cells, np.float32(0), np.float32(MOVE_ROWS * GROUPS - 1))
        cells = self.node("Cast", cells, to=TensorProto.INT64)
        flat = self.node("Flatten", scores)
        return self.node("GatherElements", flat, cells, axis=1, output="logits")


def _integers(*values: int) -> Any:
    return np.array(values, np.int64)


def _batch_of(name: str, kind: int, *shape: int | str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, [BATCH, *shape])


def color_sharing_model(tensors: Tensors) -> onnx.ModelProto:
    """A model from `observation` to `logits` and `value`."""
    encoding = encoding_of(tensors)
    actions = MOST_ACTIONS if encoding == CARDS.name else network.ACTIONS
    inputs = [_batch_of("observation", TensorProto.FLOAT, network.INPUTS[encoding].layout.size)]
    outputs = [
        _batch_of("logits", TensorProto.FLOAT, actions),
        _batch_of("value", TensorProto.FLOAT),
    ]
    graph = helper.make_graph([], network.ARCHITECTURE, inputs, outputs)
    ops = _OnnxOperations(graph, tensors)
    _, values, _ = network.forward(ops, shape_of(tensors)[1], "observation", encoding)
    ops.node("Squeeze", values, _integers(1), output="value")
    # With the oldest file version that has these operators, more runtimes open the file.
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])


def make_player(
    model: onnx.ModelProto, encoding: str, actions: FixedActions | None, details: dict[str, Any]
) -> None:
    """Add the input `action_mask`, and put `probabilities` in place of the output `logits`.

    Without fixed `actions`, the mask may be any deck's. `details` are further keys for the header.
    """
    graph, logits = _Graph(model.graph), "logits"
    if actions is None:
        width = graph.node("Shape", "action_mask", start=1)
        logits = graph.node("Slice", logits, _integers(0), width, _integers(1))
    size = actions.size if actions else "actions"
    legal = graph.node("Cast", "action_mask", to=TensorProto.BOOL)
    softmax = graph.node("Softmax", graph.node("Where", legal, logits, _ILLEGAL_LOGIT), axis=1)
    # This makes a row without a legal action all zeros.
    graph.node("Where", legal, softmax, np.float32(0), output="probabilities")
    model.graph.input.insert(1, _batch_of("action_mask", TensorProto.INT8, size))
    model.graph.output[0].CopyFrom(_batch_of("probabilities", TensorProto.FLOAT, size))
    header = {**formats.ONNX.header, **encoding_header(encoding), **actions_header(actions)}
    if actions == CLASSIC_ACTIONS:
        header["action_names"] = ACTION_NAMES
    helper.set_model_props(model, {"uno_env": json.dumps(header | details)})
