"""Davis King's public-domain face ResNet, from dlib's own file, with its weights in fp32.

The file holds weights and no usable description, so the layers are spelled out here.
"""

import importlib.metadata
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from exporting.builder import Builder

SIDE, FEATURES = 150, 128
MEAN = (122.782, 117.001, 104.298)
# Planes and blocks. The first block of each stage but the first halves the picture.
STAGES = ((32, 3), (64, 4), (128, 3), (256, 3), (256, 1))
FILE = "face_recognition_models/models/dlib_face_recognition_resnet_model_v1.dat"

# Gives the next layer's arrays, in those shapes. The kinds are dlib's: "con", "affine" and "fc".
Weights = Callable[[str, list[tuple[int, ...]]], list[NDArray[np.float32]]]


class DlibFile:
    """Layers lie in the order that they run: a name such as "con_4", then all its numbers."""

    def __init__(self, path: Path) -> None:
        self.data, self.at = path.read_bytes(), 0

    def integer(self) -> int:
        """A byte that counts the bytes which follow, least significant first."""
        first = self.at + 1
        self.at = first + self.data[self.at] % 16
        return int.from_bytes(self.data[first : self.at], "little")

    def layer(self, kind: str, shapes: list[tuple[int, ...]]) -> list[NDArray[np.float32]]:
        self.at = self.data.index(f"{kind}_".encode(), self.at) - 2
        name_bytes = self.integer()
        self.at += name_bytes
        for _ in range(3 if kind == "fc" else 1):  # a dense layer's two sizes; a tensor's version
            self.integer()
        count, sizes = math.prod(self.integer() for _ in range(4)), list(map(math.prod, shapes))
        if count != sum(sizes):
            raise ValueError(f"a {kind} layer has {count} weights, not {sum(sizes)}")
        numbers = np.frombuffer(self.data, "<f4", count, self.at)
        self.at += numbers.nbytes
        return list(map(np.reshape, np.split(numbers, np.cumsum(sizes)[:-1]), shapes))


class Network(Builder):
    """A builder that knows the planes and side of each square picture that it makes."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.weights = weights
        self.shapes = {"pictures": (3, SIDE)}

    def then(self, operator: str, x: str, *inputs: Any, **attributes: Any) -> str:
        """Adds a node that keeps the shape."""
        y = self.add(operator, x, *inputs, **attributes)
        self.shapes[y] = self.shapes[x]
        return y

    def windowed(self, operator: str, x: str, window: int, stride: int, *inputs: Any) -> str:
        """dlib pads a layer only if its stride is 1."""
        (planes, side), pad = self.shapes[x], window // 2 if stride == 1 else 0
        y = self.add(
            operator, x, *inputs, kernel_shape=[window] * 2, strides=[stride] * 2, pads=[pad] * 4
        )
        planes = len(inputs[0]) if inputs else planes
        self.shapes[y] = planes, (side + 2 * pad - window) // stride + 1
        return y

    def convolution(self, x: str, planes: int, window: int, stride: int) -> str:
        filters = self.weights("con", [(planes, self.shapes[x][0], window, window), (planes,)])
        scale, shift = self.weights("affine", [(planes,), (planes,)])
        y = self.windowed("Conv", x, window, stride, *filters)
        unit = np.zeros_like(scale), np.ones_like(scale)
        return self.then("BatchNormalization", y, scale, shift, *unit, epsilon=0.0)

    def padded(self, x: str, planes: int, side: int) -> str:
        """dlib adds pictures of different shapes as if the smaller ended in zeros."""
        more_planes, more_cells = planes - self.shapes[x][0], side - self.shapes[x][1]
        if more_planes or more_cells:
            x = self.add("Pad", x, np.array([0, 0, 0, 0, 0, more_planes, more_cells, more_cells]))
            self.shapes[x] = planes, side
        return x

    def block(self, x: str, planes: int, stride: int) -> str:
        y = self.then("Relu", self.convolution(x, planes, 3, stride))
        y = self.convolution(y, planes, 3, 1)
        x = self.windowed("AveragePool", x, 2, 2) if stride == 2 else x
        side = max(self.shapes[x][1], self.shapes[y][1])
        x, y = self.padded(x, planes, side), self.padded(y, planes, side)
        return self.then("Relu", self.then("Add", x, y))


def build(weights: Weights) -> onnx.ModelProto:
    """From RGB pixels between 0 and 255 to a face's features."""
    network = Network(weights)
    x = network.then("Sub", "pictures", np.array(MEAN, np.float32).reshape(1, 3, 1, 1))
    x = network.then("Mul", x, np.array([1 / 256], np.float32))
    x = network.windowed("MaxPool", network.then("Relu", network.convolution(x, 32, 7, 2)), 3, 2)
    for stage, (planes, blocks) in enumerate(STAGES):
        for block in range(blocks):
            x = network.block(x, planes, 2 if stage > 0 and block == 0 else 1)
    x = network.add("Flatten", network.add("GlobalAveragePool", x))
    network.add("MatMul", x, *weights("fc", [(STAGES[-1][0], FEATURES)]))
    return network.finish((3, SIDE, SIDE), FEATURES)


def export() -> tuple[onnx.ModelProto, dict[str, str]]:
    path = importlib.metadata.distribution("face-recognition-models").locate_file(FILE)
    return build(DlibFile(Path(str(path))).layer), {
        "description": "dlib's face ResNet (Davis King; public domain): 128 numbers for a face",
        "input_mean": "0",
        "input_std": "1",
        "input_channels": "rgb",
        "input_fit": "stretch",
    }
