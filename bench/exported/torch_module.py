"""An ONNX file as a PyTorch module in its best form: channels last, and with batch normalisation
folded into the convolution before it. It knows just what the six networks use."""

import operator
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
import torch.nn.functional as F


def attributes_of(node: onnx.NodeProto) -> dict[str, Any]:
    return {x.name: onnx.helper.get_attribute_value(x) for x in node.attribute}


def fold_normalisation(nodes: list[onnx.NodeProto], constants: dict[str, Any]) -> None:
    makers = {node.output[0]: node for node in nodes}
    readers = Counter(name for node in nodes for name in node.input)
    for node in nodes:
        conv = makers.get(node.input[0]) if node.op_type == "BatchNormalization" else None
        if conv and conv.op_type == "Conv" and readers[node.input[0]] == 1:
            scale, shift, mean, variance = (constants[name] for name in node.input[1:])
            factor = scale / np.sqrt(variance + attributes_of(node).get("epsilon", 1e-5))
            weights, bias = conv.input[1:]
            constants[weights] = constants[weights] * factor[:, None, None, None]
            constants[bias] = (constants[bias] - mean) * factor + shift
            node.op_type = "Identity"


class Translator:
    def __init__(self, constants: dict[str, Any], device: str, dtype: Any) -> None:
        self.constants, self.device, self.dtype = constants, device, dtype
        self.root, self.graph = torch.nn.Module(), torch.fx.Graph()
        self.values: dict[str, Any] = {}

    def value(self, name: str) -> Any:
        if name not in self.values:
            tensor = torch.from_numpy(np.array(self.constants[name])).to(self.device, self.dtype)
            if tensor.ndim == 4:
                tensor = tensor.contiguous(memory_format=torch.channels_last)
            self.root.register_buffer(buffer := f"constant{len(self.values)}", tensor)
            self.values[name] = self.graph.get_attr(buffer)
        return self.values[name]

    def translate(self, node: onnx.NodeProto) -> Any:
        given, x = attributes_of(node), self.value(node.input[0])
        window = (given.get("kernel_shape"), given.get("strides"), given.get("pads", [0] * 4)[:2])

        def call(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
            return self.graph.call_function(function, (x, *arguments), keywords)

        def rest() -> list[Any]:
            return [self.value(name) for name in node.input[1:]]

        def numbers(index: int) -> Any:
            return self.constants[node.input[index]].tolist()

        def normalise() -> Any:
            scale, shift, mean, variance = rest()
            return call(F.batch_norm, mean, variance, scale, shift, eps=given.get("epsilon", 1e-5))

        def pad() -> Any:
            pads = numbers(1)
            return call(F.pad, [pads[axis + end] for axis in (3, 2, 1) for end in (0, 4)])

        def reshape() -> Any:  # its shape begins with 0, for the batch
            return call(torch.reshape, [self.graph.call_method("size", (x, 0)), *numbers(1)[1:]])

        forms: dict[str, Callable[[], Any]] = {
            "Add": lambda: call(operator.add, *rest()),
            "AveragePool": lambda: call(F.avg_pool2d, *window),
            "BatchNormalization": normalise,
            "Conv": lambda: call(F.conv2d, *rest(), *window[1:], 1, given.get("group", 1)),
            "Flatten": lambda: call(torch.flatten, 1),
            "Gemm": lambda: call(F.linear, *rest()),
            "GlobalAveragePool": lambda: call(F.adaptive_avg_pool2d, 1),
            "Identity": lambda: x,
            "MatMul": lambda: call(torch.matmul, *rest()),
            "MaxPool": lambda: call(F.max_pool2d, *window),
            "Mul": lambda: call(operator.mul, *rest()),
            "Pad": pad,
            "Relu": lambda: call(torch.relu),
            "Reshape": reshape,
            "Resize": lambda: call(F.interpolate, scale_factor=numbers(2)[2:], mode="nearest"),
            "Sigmoid": lambda: call(torch.sigmoid),
            "Softmax": lambda: call(torch.softmax, -1),
            "Sub": lambda: call(operator.sub, *rest()),
            "Transpose": lambda: call(torch.permute, given["perm"]),
        }
        return forms[node.op_type]()


def load(path: Path, device: str, dtype: Any) -> Any:
    """A module from the one input to a tuple of the outputs."""
    graph = onnx.load(path).graph
    constants = {x.name: onnx.numpy_helper.to_array(x) for x in graph.initializer}
    fold_normalisation(list(graph.node), constants)
    translator = Translator(constants, device, dtype)
    translator.values[graph.input[0].name] = translator.graph.placeholder("pictures")
    for node in graph.node:
        translator.values[node.output[0]] = translator.translate(node)
    translator.graph.output(tuple(translator.values[x.name] for x in graph.output))
    return torch.fx.GraphModule(translator.root, translator.graph).eval()
