"""The graph's operators for HMAX, against their formulas in NumPy."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view as windows

import neocog

onnx = pytest.importorskip("onnx")
parser = pytest.importorskip("onnx.parser")

BAND = """small = NormalizedCorrelation(x, a)  large = NormalizedCorrelation(x, b)
          both = Max(small, large)  y = MaxPool<kernel_shape = [8, 8], strides = [4, 4]>(both)"""
# A GPU's tensor cores take only bands that a step has made.
LEAST = "band = MaxPool<kernel_shape = [1, 1]>(x)  y = LeastPatchDistance(band, p)"


def load(nodes, weights, **settings):
    header = '<ir_version: 7, opset_import: ["": 13]> g (float[1, c, h, w] x) => (float y)'
    model = parser.parse_model(f"{header} {{ {nodes} }}")
    model.graph.output[0].type.tensor_type.ClearField("shape")
    for name, array in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(array), name))
    return neocog.load_graph(model.SerializeToString(), **settings)


def noise(*shape):
    return np.random.default_rng(shape).random(shape)


@pytest.fixture(params=["reference", "cpu", "cuda"])
def backend(request):
    if not any(x.name == request.param and x.available for x in neocog.parts("backend")):
        pytest.skip("there is no GPU")
    return request.param


def s1(picture, filters):
    side = filters.shape[-1]
    cells = windows(np.pad(picture, side // 2, "edge"), (side, side))
    sums = np.einsum("yxij,fij->fyx", cells, filters[:, 0])
    return abs(sums) / np.sqrt((cells**2).sum((2, 3)) + 1e-4)


def s2(band, patches, epsilon):
    cells = windows(band, patches.shape[1:])[0]
    if epsilon:
        cells = cells - cells.mean((2, 3, 4), keepdims=True)
        cells /= np.sqrt((cells**2).mean((2, 3, 4), keepdims=True) + epsilon)
    return np.sqrt(((cells[None] - patches[:, None, None]) ** 2).mean((3, 4, 5)))


def test_a_band_is_right_where_black_meets_white(backend):
    filters = {"a": (noise(4, 1, 7, 7) - 0.5) / 2, "b": (noise(4, 1, 9, 9) - 0.5) / 3}
    picture = noise(45, 70)
    picture[:, 20:40], picture[:20, 40:] = 0, picture[:20, 40:] / 100
    both = np.maximum(*(s1(picture, x) for x in filters.values()))
    expected = windows(both, (8, 8), (1, 2))[:, ::4, ::4].max((3, 4))
    graph, tolerance = load(BAND, filters, backend=backend), 3e-3 if backend == "cuda" else 2e-4
    assert graph(picture[None, None])[0] == pytest.approx(expected, abs=tolerance)
    assert graph(picture[None, None], "both")[0] == pytest.approx(both, abs=tolerance)


@pytest.mark.parametrize(("width", "epsilon"), [(11, 0.0), (3, 0.0), (11, 0.01), (3, 0.01)])
def test_distances_and_their_least(backend, width, epsilon):
    band, patches = noise(4, 9, width), noise(6, 4, 5, 5)
    expected = s2(np.pad(band, [(0, 0), (0, 0), (0, max(0, 5 - width))]), patches, epsilon)
    every, least = (
        load(
            x.replace("Distance", f"Distance<epsilon = {epsilon}>"), {"p": patches}, backend=backend
        )
        for x in ("y = PatchDistance(x, p)", LEAST)
    )
    assert every(band[None])[0] == pytest.approx(expected, abs=4e-3)
    assert least(band[None])[0] == pytest.approx(expected.min((1, 2)), abs=2e-3)


def test_every_place_is_searched_at_every_width(backend):
    """Each patch is one window of the band, and lies 0.4 from the others."""
    if backend == "reference":
        pytest.skip("it is too slow, and has no tiles")
    band = noise(4, 36, 63)
    patches = windows(band, (4, 8, 8))[0]
    graph = load(LEAST, {"p": patches.reshape(-1, 4, 8, 8)}, backend=backend)
    for width in (63, 9, 33, 34, 40, 50, 57, 58, 63):
        found = graph(band[None, :, :, :width]).reshape(patches.shape[:2])
        assert found[:, : width - 7].max() < 2e-3
        assert found[:, width - 7 :].min(initial=1) > 0.3


def test_threads_change_no_bit():
    weights = {"a": noise(4, 1, 7, 7) - 0.5, "b": noise(4, 1, 9, 9) - 0.5, "p": noise(70, 4, 8, 8)}
    graph = load(f"{BAND.replace('y =', 'c =')}  y = LeastPatchDistance(c, p)", weights)
    pictures = noise(2, 1, 140, 210)
    one, *others = (graph.using(backend="cpu", threads=x)(pictures) for x in (1, 2, 5))
    assert all(np.array_equal(one, other) for other in others)


@pytest.mark.parametrize(
    ("node", "shape", "message"),
    [
        ("NormalizedCorrelation(x, w)", (2, 1, 4, 4), "odd side"),
        ("NormalizedCorrelation(x, w)", (2, 1, 65, 65), "at most 63"),
        ("NormalizedCorrelation(x, w)", (5000, 1, 1, 1), "limit of 4096 filters"),
        ("NormalizedCorrelation(x, x)", (1,), "weights that the network holds"),
        ("PatchDistance(x, w)", (2, 3, 4, 4), r"\[count, 1, side, side\]"),
        ("LeastPatchDistance<bands = 2>(x, w)", (2, 1, 4, 4), "sizes of patch"),
    ],
)
def test_faults_are_refused(node, shape, message):
    with pytest.raises(neocog.Error, match=message):
        load(f"y = {node}", {"w": noise(*shape)}, backend="cpu")(noise(1, 1, 9, 9))
