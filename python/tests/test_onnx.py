import json

import numpy as np
import pytest

import neocog

onnx, onnxruntime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
pytestmark = pytest.mark.filterwarnings("ignore::neocog.NeocogWarning")


def assert_same_scores(model, crops, graph=None):
    graph = graph or model.to_onnx()
    onnx.checker.check_model(graph, full_check=True)
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    noise = np.random.default_rng(0).integers(256, size=(1, 57, 57), dtype=np.uint8)
    batch = np.concatenate([crops, noise, np.full_like(noise, 77)])
    expected = model.scores(batch)
    assert expected.max() > 0.1
    np.testing.assert_allclose(session.run(None, {"crops": batch})[0], expected, rtol=0, atol=1e-3)


def test_robust_through_a_file(model, crops, tmp_path):
    model.to_onnx(tmp_path / "model.onnx")
    graph = onnx.load(tmp_path / "model.onnx")
    assert_same_scores(model, crops, graph)
    assert {x.key: json.loads(x.value) for x in graph.metadata_props}["people"] == model.people


def test_chapter(chapter, crops):
    assert_same_scores(chapter, crops)
    assert_same_scores(neocog.load(), crops)


def edited_network(seed):
    """Two stages of random sizes, with every kind of edge, table and output mixed."""
    random = np.random.default_rng(seed)

    def table(window):
        return " ".join(f"{x:.4f}" for x in random.uniform(0.5, 1, window**2) / window**2)

    lines = ["name = edited"]
    if random.integers(2):
        lines += ["[contrast]", "gamma = 0.7", "surround = 2", "spread = 9", "floor = 0.3"]
    for side, pooled in ((random.integers(17, 40), random.integers(9, 14)), (6, 3)):
        window = random.integers(2, 5)
        lines += ["[filter]", f"planes = {random.integers(5, 12)}", f"side = {side}"]
        lines += [f"window = {window}", f"edge = {random.choice(['inside', 'zeros'])}"]
        lines += [f"c = {table(window)}", *FILTERS[random.integers(2)].split(";")]
        pools = [f"d = {table(5)}", "d = gaussian\nsigma = 0.5"]
        lines += ["[pool]", f"side = {pooled}", "window = 5", random.choice(pools)]
        lines += [f"output = {random.choice(['rms', 'saturating'])}"]
    if random.integers(2):
        lines += ["[mix]", "planes = 4", "ridge = 0.5"]
    return "\n".join([*lines, "[readout]", *COSINE.split(";")])


FILTERS = [
    "output = divisive;learning = seed-cells;rate = 10000;columns = all;active = 0.5",
    "output = subtractive;inhibition = 0.05;softness = 0.4;learning = whitened-windows;"
    "samples = 2000;rounds = 2;ridge = 0.8",
]
COSINE = "kind = whitened-cosine;rank = 16;lambda = 0.2;ridge = 2;mirror = no;moves = 1 0 1 0 0 0"


@pytest.mark.parametrize("seed", range(8))
def test_edited_networks(crops, probes, tmp_path, seed):
    (path := tmp_path / "edited.txt").write_text(edited_network(seed))
    assert_same_scores(neocog.train(crops, probes[1], network=path), crops)
