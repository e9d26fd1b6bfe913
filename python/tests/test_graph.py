"""Exported networks from Python: arrays in and out, and pictures."""

import ctypes
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import neocog
from neocog import _graph_library

from .conftest import ROOT

onnx = pytest.importorskip("onnx")
parser = pytest.importorskip("onnx.parser")


def load(text, **settings):
    model = parser.parse_model(f'<ir_version: 7, opset_import: ["": 13]> g {text}')
    onnx.helper.set_model_props(model, {"author": "Zoë"})
    return neocog.load_graph(model.SerializeToString(), **{"backend": "cpu"} | settings)


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


@pytest.fixture(params=["reference", "cpu"])
def means(request):
    text = """(float[n, 3, h, w] x) => (float[n, 3] y) {
        positive = Relu(x)
        y = ReduceMean<axes = [2, 3], keepdims = 0>(positive) }"""
    return load(text, backend=request.param)


def test_a_graph_describes_itself(means):
    assert means.inputs == (("x", "", (None, 3, None, None)),)
    assert means.outputs == (("y", "ReduceMean", None),)
    assert {x.name for x in means.values} == {"x", "positive", "y"}
    assert means.metadata == {"author": "Zoë"}
    fixed = load("(float[n, 2, 3] x) => (float[n, 6] y) { y = Flatten(x) }")
    assert fixed.outputs[0].shape == (None, 6)


def test_any_batch_size_and_tensor(means):
    """More shapes than a context keeps, and then the first again."""
    for batch, side in [(1, 2), (3, 2), (0, 2), *((2, side) for side in range(3, 10)), (5, 2)]:
        x = noise(batch, 3, side, side + 1)
        both = means.run(x, ["positive", "y"])
        assert np.array_equal(both["positive"], x.clip(0))
        np.testing.assert_allclose(both["y"], x.clip(0).mean((2, 3)), atol=1e-6)
    assert np.array_equal(means(x[..., ::-1].astype(float), "positive"), x[..., ::-1].clip(0))


def test_a_network_for_one_picture_takes_batches():
    graph = load("(float[1, 4] x) => (float[4] y) { y = ReduceMean<axes = [0], keepdims = 0>(x) }")
    assert graph(noise(1, 4)).shape == (4,)
    assert np.array_equal(graph(noise(3, 4)), noise(3, 4))


def test_an_open_axis_that_is_mixed_is_no_batch():
    graph = load("(float[n, 4] x) => (float[n, 4] y) { y = Softmax<axis = 0>(x) }")
    for count in (3, 1, 3):
        np.testing.assert_allclose(graph(noise(count, 4)).sum(0), 1, rtol=1e-6)


def test_inputs_go_by_name():
    graph = load("(float[2] a, float[2] b) => (float[2] y) { y = Sub(a, b) }")
    assert graph({"b": [1, 2], "a": [5, 5]}).tolist() == [4, 3]
    for inputs, output, words in [
        ([1, 2], None, "2 inputs"),
        ({"a": [1, 2], "c": [1, 2]}, None, '"b"'),
        ({"a": [1, 2, 3], "b": [1, 2, 3]}, None, r"\[2\], not \[3\]"),
        ({"a": [1, 2], "b": [1, 2]}, "z", '"z"'),
    ]:
        with pytest.raises(neocog.ArgumentError, match=words):
            graph(inputs, output)


def test_threads_share_a_graph(means):
    arrays = [noise(2, 3, side, side) for side in range(1, 17)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(means, arrays))
    assert np.array_equal(found, [means(x) for x in arrays])


def test_a_profile_counts_the_batch(means):
    one, four = (means.profile(noise(count, 3, 5, 5)) for count in (1, 4))
    assert "ReduceMean" in one[-1].operator
    assert [4 * x.operations for x in one] == [x.operations for x in four] != []


def test_files_arrays_and_images_are_classified_alike(means, orl, tmp_path):
    pixels = np.dstack([np.asarray(Image.open(orl / f"s{n}/1.png")) for n in (1, 2, 3)])
    Image.fromarray(pixels).save(path := tmp_path / "p.png")
    pictures = [path, pixels, tmp_path / "absent.png", Image.open(path)]
    with pytest.warns(neocog.NeocogWarning, match="absent.png"):
        found = means.classify(
            pictures, top=2, labels=[*"rgb"], mean=0, std=[9, 9, 9], sides=(92, 112)
        )
    logits = pixels.mean((0, 1)) / 9
    for outcome in (found[0], found[1], found[3]):
        np.testing.assert_allclose(outcome.scores, np.exp(logits) / np.exp(logits).sum(), rtol=1e-3)
        assert [x.label for x in outcome.candidates] == ["rgb"[i] for i in (-logits).argsort()[:2]]
    assert [x.file for x in found[:2]] == [str(path), None]
    assert isinstance(found[2].error, neocog.MissingFileError) and not found[2].candidates
    assert means.classify(path, layers=True)[0].layers
    with pytest.raises(neocog.MissingFileError):
        means.classify(tmp_path / "absent.png")
    with pytest.raises(neocog.ArgumentError, match="2 labels"):
        means.classify(path, labels=["a", "b"])


def test_the_structures_are_the_headers():
    checks = ['#include "neocog/neocog_graph.h"']
    for name, kind in vars(_graph_library).items():
        if hasattr(kind, "_fields_"):
            ours = "neocog" + "".join(f"_{x.lower()}" if x.isupper() else x for x in name)
            facts = [
                f"offsetof({ours}, {x}) == {getattr(kind, x).offset}" for x, _ in kind._fields_
            ]
            facts.append(f"sizeof({ours}) == {ctypes.sizeof(kind)}")
            checks.append(f'_Static_assert({" && ".join(facts)}, "{ours}");')
    assert len(checks) > 8
    command = ["cc", "-fsyntax-only", f"-I{ROOT}", "-xc", "-"]
    subprocess.run(command, input="\n".join(checks), text=True, check=True)
