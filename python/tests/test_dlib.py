"""dlib's own file, read as a graph."""

import os
from pathlib import Path

import numpy as np
import pytest

import neocog

from .test_graph_oracles import face_resnet, faces, need, on_each_backend, oracle  # noqa: F401


@pytest.fixture(scope="module")
def path():
    file = Path(os.environ.get("NEOCOG_MODELS", "")) / "dlib_face_recognition_resnet_model_v1.dat"
    if not file.is_file():
        pytest.skip(f"the folder in NEOCOG_MODELS does not hold {file.name}")
    return file


@on_each_backend
def test_it_matches_onnxruntime(path, face_resnet, backend, orl):  # noqa: F811
    need(backend)
    x = faces(orl, 3, 150, 150) * np.float32([1, 0.8, 0.6]).reshape(3, 1, 1)  # to tell RGB from BGR
    (expected,) = oracle(face_resnet, x).values()
    found = neocog.load_graph(path, backend=backend, precision="fp32")(x)
    assert found.shape == (3, 128)
    assert np.abs(found - expected).max() <= 1e-4 * np.abs(expected).max()


@pytest.mark.parametrize(
    ("old", "new", "error", "message"),
    [
        (b"loss_metric_2", b"loss_mmod_123", neocog.UnsupportedError, "loss_mmod_123"),
        (b"relu_", b"mish_", neocog.UnsupportedError, "mish_"),
        (b"\x01\x96\x01\x96", b"\x01\x06\x01\x96", neocog.FormatError, "does not fit"),
        (b"relu_110", b"relu_1x0", neocog.FormatError, "damaged"),
    ],
)
def test_other_networks_and_damage_are_refused(path, old, new, error, message):
    with pytest.raises(error, match=message):
        neocog.load_graph(path.read_bytes().replace(old, new, 1))


def test_a_wrong_length_is_refused(path):
    whole = path.read_bytes()
    for length in (9, 200, 5000, len(whole) - 1):
        with pytest.raises(neocog.FormatError, match="cut short"):
            neocog.load_graph(whole[:length])
    with pytest.raises(neocog.FormatError, match="more after"):
        neocog.load_graph(whole + b"\0")
