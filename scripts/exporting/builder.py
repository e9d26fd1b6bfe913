"""Writes an ONNX graph node by node."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper


class Builder:
    """A graph from the value "pictures" to whatever its last node makes."""

    def __init__(self) -> None:
        self.model = helper.make_model(
            helper.make_graph([], "network", [], []),
            opset_imports=[helper.make_opsetid("", 13)],
            ir_version=7,
        )

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Adds a node, and returns its output's name. An input is a name, or a constant array."""
        graph = self.model.graph
        name = f"{operator.lower()}{len(graph.node)}"
        names = [x if isinstance(x, str) else f"{name}.{i}" for i, x in enumerate(inputs)]
        for array, array_name in zip(inputs, names, strict=True):
            if not isinstance(array, str):
                graph.initializer.add().CopyFrom(
                    numpy_helper.from_array(np.asarray(array), array_name)
                )
        graph.node.append(helper.make_node(operator, names, [name], name, **attributes))
        return name

    def finish(self, picture: Sequence[int], outputs: int) -> onnx.ModelProto:
        """The model, for any number of pictures of that shape, each giving so many numbers."""
        graph, real = self.model.graph, onnx.TensorProto.FLOAT
        last = graph.node[-1].output[0]
        graph.input.append(helper.make_tensor_value_info("pictures", real, ["batch", *picture]))
        graph.output.append(helper.make_tensor_value_info(last, real, ["batch", outputs]))
        return self.model
