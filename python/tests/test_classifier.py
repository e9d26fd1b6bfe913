import pickle
import unicodedata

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
from neocog._labels import classes_of, labels_of, names_for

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


@pytest.mark.parametrize("method", ["predict", "predict_proba", "decision_function", "transform"])
def test_the_order_of_the_pictures_does_not_matter(fitted, crops, method):
    answer = getattr(fitted, method)
    np.testing.assert_allclose(answer(crops[:7][::-1])[::-1], answer(crops[:7]), atol=1e-6)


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
        [1.0, 2.0, 1.0],
        ["Zo\u00eb", "Zoe\u0308", "a", "a ", " "],
        ["", "a\0b", "x" * 999],
        [b"\xff", b"a", b"a"],
        np.array([1, "1", None], object),
        np.array(["2020", "1999", "2020"], "datetime64[Y]"),
    ],
)
def test_labels_of_any_type_get_distinct_names(y):
    classes, places = classes_of(labels_of(y))
    assert classes[places].tolist() == np.asarray(y).tolist()
    names = {unicodedata.normalize("NFC", name).strip() for name in names_for(classes, ["0"])}
    assert len({name for name in names - {"", "0"} if name.isprintable()}) == len(classes)


@pytest.mark.parametrize("y", [[0.5, 2.0], np.array([1, 0.5], object), np.float32([[0.1], [1]])])
@pytest.mark.filterwarnings("ignore:A column-vector")
def test_a_continuous_y_is_refused(crops, y):
    with pytest.raises(ValueError, match="continuous"):
        NeocogClassifier().fit(crops[:2], y)


def test_probabilities_follow_the_scores(fitted, chapter, crops):
    for classifier in (NeocogClassifier.from_model(chapter), fitted):
        shares, scores = classifier.predict_proba(crops), classifier.decision_function(crops)
        np.testing.assert_allclose(shares.sum(axis=1), 1)
        np.testing.assert_array_equal(shares.argsort(axis=1), scores.argsort(axis=1))
    assert shares.max(axis=1).min() > 0.9


def test_partial_fit_adds_pictures_and_classes(gallery, crops):
    X, y = gallery[0], np.repeat(LABELS, 3)
    classifier = NeocogClassifier().partial_fit(X[:5], y[:5], classes=[30, -1, 7])
    assert classifier.classes_.tolist() == [-1, 7, 30] and 7 not in classifier.predict(crops)
    assert (classifier.predict_proba(crops)[:, 1] == 0).all()
    assert (classifier.decision_function(crops)[:, 1] == -1).all()
    first = classifier.model_
    with pytest.raises(ValueError, match="`classes` lacks"):
        classifier.partial_fit(X[5:], y[5:], classes=[30, -1, 7])
    classifier.partial_fit(X[5:9], y[5:9]).partial_fit(X[9:], ["7"] * 3)
    assert classifier.predict(crops).tolist() == [30, 30, -1, -1, 7, 7, "7", "7"]
    assert (len(first.enrolled), len(classifier.model_.enrolled)) == (5, 12)
    np.testing.assert_array_equal(classifier.model_.weights("S1")["a"], first.weights("S1")["a"])


def test_set_output_gives_a_data_frame(model, crops):
    pandas = pytest.importorskip("pandas")
    classifier = NeocogClassifier.from_model(model).set_output(transform="pandas")
    table = classifier.transform(pandas.DataFrame(crops.reshape(8, -1), index=list("abcdefgh")))
    assert list(table.index) == list("abcdefgh") and table.columns[-1] == "neocogclassifier4799"
    np.testing.assert_array_equal(table, model.features(crops))
    np.testing.assert_array_equal(classifier.transform(crops), table)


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
