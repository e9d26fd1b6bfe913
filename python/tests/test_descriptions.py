"""Descriptions on the graph, against their equations in NumPy and against scikit-learn."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

import neocog

NETWORKS = Path(__file__).resolve().parents[2] / "tests/networks"
HMAX = NETWORKS / "small-hmax.txt"


def edited(tmp_path, path, old, new):
    text = path.read_text()
    assert old in text
    (tmp_path / "edited.txt").write_text(text.replace(old, new))
    return tmp_path / "edited.txt"


def windows(x, side, stride=1):
    """(planes, rows, columns, side, side)"""
    return sliding_window_view(x, (side, side), axis=(1, 2))[:, ::stride, ::stride]


def gabor(side, wavelength, angle):
    y, x = np.mgrid[:side, :side] - (side - 1) / 2
    u, w = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    inside = np.hypot(x, y) <= side / 2
    envelope = np.exp(-(u**2 + 0.09 * w**2) / (2 * (0.8 * wavelength) ** 2))
    weights = envelope * np.cos(2 * np.pi * u / wavelength)
    weights = (weights - weights[inside].mean()) * inside
    return weights / np.linalg.norm(weights)


def c1_bands(picture):
    scales = []
    for side, wavelength in zip((5, 7, 9, 11), (3, 4, 5, 6), strict=True):
        x = windows(np.pad(picture / 255, side // 2, "edge")[None], side)[0]
        bank = np.stack([gabor(side, wavelength, k * np.pi / 4) for k in range(4)])
        scales.append(abs(np.einsum("ijkl,pkl->pij", x, bank)) / np.sqrt((x**2).sum((2, 3)) + 1e-4))
    pairs = (np.maximum(*scales[:2]), 4, 3), (np.maximum(*scales[2:]), 6, 4)
    return [windows(*x).max((3, 4)) for x in pairs if x[0].shape[2] >= x[1]]


def least_distances(bands, patches, softness=None):
    side = patches.shape[-1]
    fitting = [band for band in bands if min(band.shape[1:]) >= side]
    short = [(0, 0), *((0, max(side - length, 0)) for length in bands[0].shape[1:])]
    x = [windows(band, side) for band in fitting or [np.pad(bands[0], short)]]
    x = np.concatenate([np.moveaxis(one, 0, 2).reshape(-1, 1, patches[0].size) for one in x])
    if softness:
        x = (x - x.mean(2, keepdims=True)) / np.sqrt(x.var(2, keepdims=True) + softness**2)
    return np.sqrt(((x - patches.reshape(len(patches), -1)) ** 2).mean(2).min(0))


@pytest.fixture(scope="module")
def hmax(gallery):
    return neocog.train(*gallery, network=HMAX, backend="cpu")


@pytest.mark.parametrize("width", [5, 13, 24, 90])
def test_hmax_follows_its_equations_at_any_width(hmax, probes, width):
    picture = np.asarray(Image.fromarray(probes[0][0]).resize((width, 24)))
    bands = c1_bands(picture)
    for got, wanted in zip(hmax.maps(picture, "C1"), bands, strict=False):
        np.testing.assert_allclose(got[0], wanted, atol=2e-4)
    patches = hmax.weights("S2b")
    wanted = np.concatenate([least_distances(bands, patches[x]) for x in ("a", "a2", "a3")])
    np.testing.assert_allclose(hmax.features(picture)[0], wanted, atol=5e-4)


def test_standardised_patches_match_their_own_windows(gallery, probes, tmp_path):
    keys = "output = distance\nstandardise = yes\nsoftness = 0.003"
    model = neocog.train(*gallery, network=edited(tmp_path, HMAX, "output = distance", keys))
    assert model.features(gallery[0]).min(0).max() < 1e-2
    bands, patches = c1_bands(model.crop(probes[0][0])[0]), model.weights("S2")
    wanted = np.concatenate([least_distances(bands, patches[x], 0.003) for x in ("a", "a2", "a3")])
    np.testing.assert_allclose(model.features(probes[0][0])[0], wanted, atol=2e-3)


def test_the_built_in_hmax_has_serres_filters(gallery):
    model = neocog.train(gallery[0][[0, 3], :, :8], ["a", "b"], network="hmax", backend="cpu")
    banks = model.weights("S1")
    for i in range(16):
        side = 7 + 2 * i
        wanted = gabor(side, 2 * side / (4 - 0.05 * i), np.pi / 4)
        np.testing.assert_allclose(banks[f"a{i + 1}" if i else "a"][1, 0], wanted, atol=1e-4)
    assert [len(model.weights("S2")[x]) for x in ("a", "a2", "a3", "a4")] == [500] * 4


def test_patches_are_windows_of_the_training_pictures(hmax, gallery):
    assert hmax.features(gallery[0]).min(0)[:16].max() < 1e-3


def test_narrow_pictures_cells_end_in_zeros(hmax, probes):
    narrow, wide = probes[0][0][:, :50], probes[0][1]
    (alone, _), (both, other) = hmax.maps(narrow, "C1"), hmax.maps([narrow, wide], "C1")
    np.testing.assert_array_equal(both[0, ..., : alone.shape[3]], alone[0])
    assert not both[0, ..., alone.shape[3] :].any()
    assert hmax.features([narrow, wide], "C1").shape == (2, both[0].size + other[0].size)
    with pytest.raises(neocog.ArgumentError, match="maps"):
        hmax.activity(wide, "C1")


def test_fixed_filters_a_surround_and_a_fixed_theta(gallery):
    model = neocog.train(*gallery, network=NETWORKS / "colour.txt", backend="cpu")
    picture = np.random.default_rng(0).integers(0, 256, (20, 17, 3), np.uint8)
    cells = {x.name: model.activity(picture, x.name)[0] for x in model.layers}
    np.testing.assert_allclose(cells["input"], picture.transpose(2, 0, 1) / 255, atol=1e-6)

    def around(x, side, stride, mode="constant"):
        return windows(np.pad(x, [(0, 0), *[(side // 2,) * 2] * 2], mode), side, stride)

    centre, surround = (np.exp(-(np.arange(-2, 3) ** 2) / (2 * x**2)) for x in (0.7, 2))
    on = sum(sign * np.outer(x, x) / x.sum() ** 2 for sign, x in ((1, centre), (-1, surround)))
    contrast = (around(cells["input"], 5, 1, "edge") * on).sum((3, 4)).mean(0)
    np.testing.assert_allclose(cells["S1"], np.maximum([contrast, -contrast], 0), atol=1e-5)

    inner, outer = (around(cells["S2"], side, 2).sum((3, 4)) for side in (3, 5))
    z = np.maximum(inner - 0.5 * 9 * (outer - inner) / 16, 0)
    np.testing.assert_allclose(cells["C2"], z / (1 + z), atol=1e-5)

    x = around(cells["C2"], 3, 2)
    excess = np.einsum("qijkl,pqkl->pij", x, model.weights("S3")["a"])
    excess -= 0.6 * np.sqrt((x**2).sum((0, 3, 4)))
    assert (excess > 0).any()
    np.testing.assert_allclose(cells["S3"], np.maximum(excess, 0) / 0.4, atol=1e-5)


def standardised(model, pictures):
    readout = model.weights("readout")
    return (model.features(pictures) - readout["mean"]) / readout["deviation"]


@pytest.mark.parametrize("planes", [23, 6])
def test_ridge_regression_is_scikit_learns(gallery, probes, tmp_path, planes):
    linear = pytest.importorskip("sklearn.linear_model")
    network = edited(tmp_path, HMAX, "kind = ridge", "kind = ridge\nclip = 1.5")
    network = edited(tmp_path, network, "planes = 23", f"planes = {planes}")
    hmax = neocog.train(*gallery, network=network, backend="cpu")
    x = standardised(hmax, gallery[0]).clip(-1.5, 1.5)
    targets = np.array(gallery[1])[:, None] == np.array(hmax.people)
    strengths = 1e-3 * 2.0 ** np.arange(21) * x.var(0).sum()
    oracle = linear.RidgeCV(strengths).fit(x, targets * 1.0)
    wanted = oracle.predict(standardised(hmax, probes[0]).clip(-1.5, 1.5))
    np.testing.assert_allclose(hmax.scores(probes[0]), wanted, atol=2e-3)


def test_the_svm_is_scikit_learns(gallery, probes, tmp_path):
    svm = pytest.importorskip("sklearn.svm")
    if not any(x.name == "liblinear" and x.available for x in neocog.parts("library")):
        pytest.skip("this build has no LIBLINEAR")
    network = edited(tmp_path, HMAX, "kind = ridge", "kind = svm\ncost = 0.1")
    model = neocog.train(*gallery, network=network, backend="cpu")
    oracle = svm.LinearSVC(C=0.1, tol=1e-6).fit(standardised(model, gallery[0]), gallery[1])
    margins = oracle.decision_function(standardised(model, probes[0]))
    wanted = 0.5 + 0.5 * margins / (1 + abs(margins))
    np.testing.assert_allclose(model.scores(probes[0]), wanted, atol=2e-3)


def test_boosting_adds_the_best_weighted_stumps(gallery, tmp_path):
    tree = pytest.importorskip("sklearn.tree")
    network = edited(tmp_path, HMAX, "kind = ridge", "kind = boosting\nrounds = 2")
    rng = np.random.default_rng(0)
    pictures, people = rng.integers(0, 256, (60, 24, 24), np.uint8), ["a", "b"] * 30
    model = neocog.train(pictures, people, network=network, backend="cpu")
    x, y, margins = model.features(pictures), np.array([1.0, -1.0] * 30), np.zeros(60)
    for _ in range(2):
        stump = tree.DecisionTreeRegressor(max_depth=1)
        margins += stump.fit(x, y, sample_weight=np.exp(-y * margins)).predict(x)
    wanted = 0.5 + 0.5 * margins / (1 + abs(margins))
    np.testing.assert_allclose(model.scores(pictures)[:, 0], wanted, atol=1e-4)


def test_a_model_changes_and_survives_pickling(hmax, probes, orl):
    model = hmax.using().enroll("s9", [orl / "s9/1.png", probes[0][0][:, :60], orl / "s9/2.png"])
    model = pickle.loads(pickle.dumps(model.remove("s1")))
    assert model.people == ["s2", "s3", "s4", "s9"]
    assert model.recognize(orl / "s9/2.png")[0].person == "s9"
    assert [x.crop.shape for x in model.enrolled[-3:]] == [(24, 20), (24, 13), (24, 20)]
    np.testing.assert_array_equal(model.features(probes[0]), hmax.features(probes[0]))
    for refused in (lambda: model.verify(*probes[0][:2]), model.to_onnx):
        with pytest.raises(neocog.UnsupportedError):
            refused()


def test_the_classifier_takes_a_description(gallery):
    pytest.importorskip("sklearn")
    assert neocog.NeocogClassifier(HMAX).fit(*gallery).score(*gallery) == 1


def test_classes_may_be_numbers_and_one_word_turns_a_rule_off(tmp_path):
    pictures = np.random.default_rng(0).integers(0, 256, (4, 40, 40), np.uint8)
    network = edited(tmp_path, HMAX, "learning = imprint", "learning = none")
    text = network.read_text().replace("learning =", "standardise = no\nsoftness = 1\nlearning =")
    network.write_text(text)
    model = neocog.train(pictures, np.array([7, 3, 7, 3]), network=network)
    assert sorted(model.people) == ["3", "7"] and "scale = " in model.description
