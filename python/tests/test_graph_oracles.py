"""Whole networks against onnxruntime, on the CPU and, where there is one, the GPU."""

import functools
import importlib
import importlib.metadata
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import neocog

from .conftest import ROOT

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

LIGHT = Path(onnx.__file__).parent / "backend/test/data/light"
ARCHITECTURES = [
    "bvlc_alexnet",
    "densenet121",
    "inception_v1",
    "inception_v2",
    "resnet50",
    "shufflenet",
    "squeezenet",
    "vgg19",
    "zfnet512",
]
on_each_backend = pytest.mark.parametrize("backend", ["cpu", "cuda"])


@functools.cache
def why_not(backend):
    helper = onnx.helper
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "relu", [x], [y])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    try:
        neocog.load_graph(model.SerializeToString(), backend=backend)([1.0])
    except neocog.BackendError as error:
        return str(error)
    return None


def need(backend):
    if backend == "cuda" and (reason := why_not(backend)):
        pytest.skip(reason)


def oracle(path, x):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    options.add_session_config_entry("session.disable_prepacking", "1")
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, {session.get_inputs()[0].name: x}), strict=True))


def assert_matches(path, x, backend):
    """To 1e-4 of each output's largest value, and the 1e-7 by which their Sigmoid errs."""
    found = neocog.load_graph(path, backend=backend, precision="fp32").run(x)
    for name, expected in oracle(path, x).items():
        largest = np.abs(expected).max()
        assert 0 < largest < np.inf, name
        assert found[name].shape == expected.shape, name
        assert np.abs(found[name] - expected).max() <= 1e-4 * largest + 2e-7, name


def seeded(shape, reader, place, noise):
    """Weights that keep a deep network's values near 1. `noise` lies between -1 and 1."""
    size = int(np.prod(shape))
    values = np.resize(noise[:size], size)
    if reader == "Mul" or (reader == "BatchNormalization" and place in (1, 4)):
        return 0.9 + 0.2 * values
    terms = size / shape[0] if reader == "Conv" else max(shape[-2:])
    values *= np.float32(np.sqrt(5 / terms) if reader in ("Conv", "Gemm") and place == 1 else 0.1)
    return values


def write_with_weights(name, folder):
    """The wheel's files make each weight with ConstantOfShape. Ours lie in a file beside them."""
    model = onnx.load(LIGHT / f"light_{name}.onnx")
    graph = model.graph
    shapes = {x.name: onnx.numpy_helper.to_array(x).tolist() for x in graph.initializer}
    readers = {x: (node, place) for node in graph.node for place, x in enumerate(node.input)}
    random = np.random.default_rng(0)
    noise = random.uniform(-1, 1, 1_000_003).astype(np.float32)
    with (folder / "weights").open("wb") as file:
        for node in [x for x in graph.node if x.op_type == "ConstantOfShape"]:
            shape = shapes[node.input[0]]
            reader, place = readers[node.output[0]]
            while reader.op_type in ("Reshape", "Unsqueeze"):
                reader, place = readers[reader.output[0]]
            tensor = graph.initializer.add(name=node.output[0], dims=shape)
            tensor.data_type, tensor.data_location = tensor.FLOAT, tensor.EXTERNAL
            tensor.external_data.add(key="location", value="weights")
            tensor.external_data.add(key="offset", value=str(file.tell()))
            seeded(shape, reader.op_type, place, noise[random.integers(500_000) :]).tofile(file)
            graph.node.remove(node)
    if graph.node[-1].op_type == "Softmax":  # which would hide all but the largest scores
        graph.output.add(name=graph.node[-1].input[0])
    model.ir_version = 4  # from which on a weight need not be listed as an input
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


@on_each_backend
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_classic_architectures(name, backend, tmp_path):
    need(backend)
    x = np.random.default_rng(1).standard_normal((1, 3, 224, 224), np.float32)
    try:
        assert_matches(write_with_weights(name, tmp_path), x, backend)
    finally:
        (tmp_path / "weights").unlink(missing_ok=True)


def faces(orl, count, width, height):
    pictures = (Image.open(orl / f"s{person + 1}/1.png") for person in range(count))
    pixels = [np.asarray(x.convert("RGB").resize((width, height))) for x in pictures]
    return np.ascontiguousarray(np.transpose(pixels, (0, 3, 1, 2)), np.float32)


@on_each_backend
@pytest.mark.parametrize(
    ("file", "size"),
    [
        ("face_detection_yunet_2026may.onnx", (640, 480)),
        ("face_detection_yunet_2026may.onnx", (96, 160)),
        ("yunet.onnx", (160, 120)),
    ],
)
def test_yunet(file, size, backend, orl):
    need(backend)
    path = Path(os.environ.get("NEOCOG_MODELS", "")) / file
    if not path.is_file():
        pytest.skip(f"the folder in NEOCOG_MODELS does not hold {file}")
    assert_matches(path, faces(orl, 1, *size), backend)


@pytest.fixture(scope="module")
def face_resnet(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "scripts")
        try:
            model, _ = importlib.import_module("exporting.from_dlib").export()
        except importlib.metadata.PackageNotFoundError:
            pytest.skip("face-recognition-models is not installed")
    path = tmp_path_factory.mktemp("network") / "face-resnet.onnx"
    onnx.save(model, path)
    return path


@on_each_backend
@pytest.mark.parametrize("count", [1, 9])
def test_face_resnet(face_resnet, count, backend, orl):
    need(backend)
    assert_matches(face_resnet, faces(orl, count, 150, 150), backend)


@pytest.mark.parametrize("count", [1, 40])
def test_face_resnet_in_half_precision(face_resnet, count, orl):
    need("cuda")
    x = faces(orl, count, 150, 150)
    (expected,) = oracle(face_resnet, x).values()
    found = neocog.load_graph(face_resnet, backend="cuda")(x)
    lengths = np.linalg.norm(found, axis=1) * np.linalg.norm(expected, axis=1)
    assert ((found * expected).sum(axis=1) / lengths).min() >= 0.9999
