"""Small face networks of a user's own, as ONNX files with their descriptions."""

import numpy as np
import pytest

#: It takes ORL's pictures as they are, so with `--faces whole` it needs no detector.
POOLED = """name = pooled

[pretrained]
weights = pooled.onnx
size = 92 112
channels = grey
mean = 115
spread = 50
points = 28 52    62 52    45 70    32 86    59 86
threshold = 0.75
"""


def save(path, signature, body, **weights):
    onnx = pytest.importorskip("onnx")
    from onnx import numpy_helper, parser

    model = parser.parse_model(f'<ir_version: 7, opset_import: ["": 13]> g {signature} {{{body}}}')
    for name, values in weights.items():
        model.graph.initializer.append(numpy_helper.from_array(values.astype(np.float32), name))
    onnx.save(model, path)


def pooled(folder, description=POOLED, window=8):
    """Its vector is the picture at an eighth of its size, which tells a few people apart."""
    body = f"""small = AveragePool<kernel_shape=[{window}, {window}], strides=[8, 8]>(face)
        vector = Flatten(small)"""
    save(folder / "pooled.onnx", "(float[N, 1, 112, 92] face) => (float[N, M] vector)", body)
    (folder / "pooled.txt").write_text(description)
    return folder / "pooled.txt"


def like_sface(path):
    """Seeded weights in SFace's form: 112×112 RGB from 0 to 255, separable layers, 128 numbers."""
    random = np.random.default_rng(0)
    shapes = {"w1": (8, 3, 3, 3), "w2": (8, 1, 3, 3), "w3": (8, 8, 1, 1), "w4": (128, 8 * 14 * 14)}
    body = """centred = Sub(data, middle)
        a = Conv<kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1]>(centred, w1)
        b = PRelu(a, slope)
        c = Conv<kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1], group=8>(b, w2)
        d = Conv<kernel_shape=[1, 1]>(c, w3)
        e = AveragePool<kernel_shape=[2, 2], strides=[2, 2]>(d)
        f = Flatten(e)
        fc1 = Gemm<transB=1>(f, w4, bias)"""
    save(
        path,
        "(float[1, 3, 112, 112] data) => (float[1, 128] fc1)",
        body,
        middle=np.full((1, 1, 1, 1), 127.5),
        slope=np.full((8, 1, 1), 0.25),
        bias=random.normal(size=128),
        **{name: random.normal(size=shape) / 8 for name, shape in shapes.items()},
    )
