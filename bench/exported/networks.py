"""The six networks as ONNX files, with seeded weights but for YuNet, and their right answers.

They have the layers and input layouts of scripts/export-network's files. Keras's casts, and its
transposes between layers, are left out, which can only help the peers.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from exporting import from_dlib
from exporting.builder import Builder
from numpy.typing import NDArray

Floats = NDArray[np.float32]
YUNET_PICTURE = (3, 480, 640)


class Seeded(Builder):
    """A builder of layers whose weights keep the signal's size, so that fp16 holds it."""

    def __init__(self) -> None:
        super().__init__()
        self.random = np.random.default_rng(0)

    def around(self, centre: float, reach: float, *shape: int) -> Floats:
        numbers = self.random.random(shape, np.float32)
        numbers *= 2 * reach
        numbers += centre - reach
        return numbers

    def weights(self, connections: int, *shape: int, gain: float = 1) -> Floats:
        return self.around(0, gain * math.sqrt(6 / connections), *shape)

    def conv(
        self, x: str, planes: tuple[int, int], window: int, stride: int = 1, **how: Any
    ) -> str:
        """`planes` are the input's and the output's. `how` may give `pad` and `gain`."""
        shape, pad = (planes[1], planes[0], window, window), how.pop("pad", window // 2)
        weights = self.weights(math.prod(shape[1:]), *shape, **how)
        bias = self.around(0, 0.1, planes[1])
        return self.add("Conv", x, weights, bias, **_window(window, stride, pad))

    def relu(self, x: str) -> str:
        return self.add("Relu", x)

    def pool(self, x: str, window: int = 2, pad: int = 0) -> str:
        return self.add("MaxPool", x, **_window(window, 2, pad))

    def keras_input(self) -> str:
        return self.add("Transpose", "pictures", perm=[0, 3, 1, 2])

    def keras_head(self, x: str, *widths: int) -> None:
        x = self.add("Flatten", self.add("Transpose", x, perm=[0, 2, 3, 1]))
        for index, (inputs, outputs) in enumerate(zip(widths, widths[1:], strict=False)):
            x = self.add("MatMul", x, self.weights(inputs, inputs, outputs))
            x = self.add("Add", x, self.around(0, 0.1, outputs))
            x = self.add("Softmax" if index == len(widths) - 2 else "Relu", x)


def _window(side: int, stride: int, pad: int) -> dict[str, list[int]]:
    return {"kernel_shape": [side] * 2, "strides": [stride] * 2, "pads": [pad] * 4}


def lenet(net: Seeded) -> onnx.ModelProto:
    x = net.pool(net.relu(net.conv(net.keras_input(), (1, 6), 5)))
    x = net.pool(net.relu(net.conv(x, (6, 16), 5, pad=0)))
    net.keras_head(x, 400, 120, 84, 10)
    return net.finish((28, 28, 1), 10)


def alexnet(net: Seeded) -> onnx.ModelProto:
    def stage(x: str, planes: tuple[int, int], *window: int, **how: Any) -> str:
        statistics = (net.around(centre, 0.2, planes[1]) for centre in (1, 0, 0.5, 1))
        x = net.relu(net.conv(x, planes, *window, **how))
        return net.add("BatchNormalization", x, *statistics)

    x = net.pool(stage(net.keras_input(), (3, 96), 11, 4, pad=0), 3)
    x = net.pool(stage(x, (96, 256), 5), 3)
    x = net.pool(stage(stage(stage(x, (256, 384), 3), (384, 384), 3), (384, 256), 3), 3)
    net.keras_head(x, 9216, 4096, 4096, 10)
    return net.finish((227, 227, 3), 10)


def vgg16(net: Seeded) -> onnx.ModelProto:
    x, inputs = net.keras_input(), 3
    for planes, layers in ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3)):
        for _ in range(layers):
            x, inputs = net.relu(net.conv(x, (inputs, planes), 3)), planes
        x = net.pool(x)
    net.keras_head(x, 25088, 4096, 4096, 1000)
    return net.finish((224, 224, 3), 1000)


def resnet18(net: Seeded) -> onnx.ModelProto:
    x, inputs = net.pool(net.relu(net.conv("pictures", (3, 64), 7, 2)), 3, 1), 64
    for planes in (64, 64, 128, 128, 256, 256, 512, 512):
        y = net.relu(net.conv(x, (inputs, planes), 3, planes // inputs))
        y = net.conv(y, (planes, planes), 3, gain=0.3)
        x = x if planes == inputs else net.conv(x, (inputs, planes), 1, 2)
        x, inputs = net.relu(net.add("Add", y, x)), planes
    x = net.add("Flatten", net.add("GlobalAveragePool", x))
    net.add("Gemm", x, net.weights(512, 1000, 512), net.around(0, 0.1, 1000), transB=1)
    return net.finish((3, 224, 224), 1000)


def face_resnet(net: Seeded) -> onnx.ModelProto:
    def weights(kind: str, shapes: list[tuple[int, ...]]) -> list[Floats]:
        first, *rest = shapes
        connections = math.prod(first[1:])
        main = (
            net.around(0.6, 0.1, *first) if kind == "affine" else net.weights(connections, *first)
        )
        return [main, *(net.around(0, 0.1, *shape) for shape in rest)]

    return from_dlib.build(weights)


def yunet(path: Path) -> onnx.ModelProto:
    """Its file is for one picture of any size. The peers need one for any batch."""
    model = onnx.load(path)
    graph = model.graph
    shapes = {node.input[1] for node in graph.node if node.op_type == "Reshape"}
    for constant in graph.initializer:
        if constant.name in shapes:
            shape = np.array([0, *onnx.numpy_helper.to_array(constant)[1:]], np.int64)
            constant.CopyFrom(onnx.numpy_helper.from_array(shape, constant.name))
    for port in (graph.input[0], *graph.output):
        port.type.tensor_type.shape.dim[0].dim_param = "batch"
    for dim, size in zip(graph.input[0].type.tensor_type.shape.dim[1:], YUNET_PICTURE, strict=True):
        dim.dim_value = size
    del graph.value_info[:]
    return model


SEEDED = {
    "face-resnet": face_resnet,
    "resnet18": resnet18,
    "vgg16": vgg16,
    "alexnet": alexnet,
    "lenet": lenet,
}


def write(name: str, folder: Path, yunet_file: Path) -> None:
    """Writes NAME.onnx, and NAME.npz: two pictures of noise, and onnxruntime's outputs."""
    import onnxruntime

    model = yunet(yunet_file) if name == "yunet" else SEEDED[name](Seeded())
    path, port = folder / f"{name}.onnx", model.graph.input[0]
    onnx.save(model, path)
    shape = [dim.dim_value for dim in port.type.tensor_type.shape.dim[1:]]
    centre, reach = (127.5, 127.5) if name in ("yunet", "face-resnet") else (0, 1)
    pictures = Seeded().around(centre, reach, 2, *shape)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 2, 3
    options.add_session_config_entry("session.disable_prepacking", "1")
    session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    np.savez(folder / f"{name}.npz", pictures, *session.run(None, {port.name: pictures}))
