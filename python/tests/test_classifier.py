import pickle

import numpy as np
import pytest

pytest.importorskip("sklearn")

from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from neocog import ArgumentError, NeocogClassifier
from neocog._classifier import _classes, _names

pytestmark = pytest.mark.filterwarnings("ignore::neocog.NeocogWarning")
LABELS = np.array([30, -1, 7, 10])


@pytest.fixture(scope="module")
def fitted(gallery):
    return NeocogClassifier().fit(gallery[0], np.repeat(LABELS, 3))


def test_predict_decision_function_and_transform(fitted, probes, crops):
    expected = np.repeat(LABELS, 2)
    for X in (probes[0], crops, crops.reshape(-1, 3249) / 255, list(probes[0])):
        np.testing.assert_array_equal(fitted.predict(X), expected)
    assert fitted.classes_.tolist() == [-1, 7, 10, 30] and fitted.score(crops, expected) == 1
    assert (fitted.classes_[fitted.decision_function(crops).argmax(1)] == expected).all()
    np.testing.assert_allclose(np.linalg.norm(fitted.transform(crops), axis=1), 1, atol=1e-3)


def test_predict_always_gives_a_class(fitted):
    noise = np.random.default_rng(0).integers(256, size=(3, 57, 57), dtype=np.uint8)
    X = np.concatenate([noise, np.zeros_like(noise)])
    assert set(fitted.predict(X)) <= set(fitted.classes_)


def test_two_classes_of_unsortable_labels(gallery, crops):
    y = np.repeat(np.array([None, frozenset()], object), 3)
    classifier = NeocogClassifier().fit(gallery[0][:6], y)
    assert classifier.predict(crops[:4]).tolist() == [None, None, frozenset(), frozenset()]
    assert (classifier.decision_function(crops[:4]) > 0).tolist() == [False, False, True, True]


@pytest.mark.parametrize(
    "y",
    [
        [True, False, True],
        [0.5, 2.0, 0.5],
        ["", "a\0b", "x" * 999],
        [b"\xff", b"a", b"a"],
        np.array([1, "1", None], object),
        np.array(["2020", "1999", "2020"], "datetime64[Y]"),
    ],
)
def test_labels_of_any_type_get_distinct_names(y):
    classes, places = _classes(y)
    assert classes[places].tolist() == np.asarray(y).tolist()
    assert len({name for name in _names(classes) if name.isprintable() and name}) == len(classes)


def test_clone_pickle_and_parameters(fitted, crops):
    assert is_classifier(fitted)
    blank = clone(fitted).set_params(seed=3)
    assert blank.get_params() == {**fitted.get_params(), "seed": 3}
    with pytest.raises(NotFittedError):
        blank.predict(crops)
    twin = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(twin.decision_function(crops), fitted.decision_function(crops))


def test_pipelines_and_cross_validation(crops, probes):
    X, y = crops.reshape(-1, 3249), probes[1]
    scaled = make_pipeline(FunctionTransformer(lambda x: x / 255), NeocogClassifier())
    assert cross_val_score(scaled, X, y, cv=2, error_score="raise").min() >= 0.75
    features = make_pipeline(NeocogClassifier(), KNeighborsClassifier(1)).fit(X[::2], y[::2])
    assert features.score(X[1::2], y[1::2]) >= 0.75


def test_wrong_shapes_are_refused(fitted):
    with pytest.raises(ArgumentError, match="3249"):
        fitted.predict(np.zeros((5, 4096), np.uint8))


def test_a_trained_model_as_a_classifier(model, crops, probes):
    assert NeocogClassifier.from_model(model).predict(crops).tolist() == probes[1]
