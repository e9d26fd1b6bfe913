"""The perceptron's estimators."""

import pickle

import numpy as np
import pytest

pytest.importorskip("sklearn", "1.6")

from sklearn.utils.estimator_checks import check_estimator

import neocog
from neocog import classic

ROWS = np.random.default_rng(0).normal(size=(60, 4))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", [classic.PerceptronClassifier, classic.PerceptronRegressor])
def test_scikit_learn_accepts_it(kind):
    check_estimator(kind(passes=15, threads=1))


def test_the_arrays_are_the_network(tmp_path):
    model = classic.PerceptronRegressor("4-6-2", passes=5).fit(ROWS, 50 + ROWS[:, :2])
    network = model.network_
    (shift, factor), first, second = map(network.array, ["input scale", "link 1", "link 2"])
    hidden = np.tanh((ROWS - shift) * factor @ first[:, :-1].T + first[:, -1])
    shift, factor = network.array("output scale")
    expected = (hidden @ second[:, :-1].T + second[:, -1]) / factor + shift
    np.testing.assert_allclose(model.predict(ROWS), expected, rtol=1e-6)
    network.save(tmp_path / "n.net")
    for copy in classic.load(tmp_path / "n.net"), pickle.loads(pickle.dumps(network)):
        np.testing.assert_array_equal(copy.apply(ROWS).numbers(), model.predict(ROWS))


def test_weights_that_are_not_listed_stay_zero(request):
    model = classic.Forecaster(
        request.config.rootpath / "examples/topologies/sparse.txt", passes=20
    )
    series = np.sin(np.arange(500) / 3)
    assert model.fit(series, levels=True).mae_ < model.naive_mae_
    linked = [np.flatnonzero(row[:-1]).tolist() for row in model.network_.array("link 1")]
    assert linked == [[0, 1, 2, 3], [2, 3, 4, 5], [4, 5, 6, 7]]
    assert np.isnan(model.predict(series)).sum() == 7


def test_divergence_raises():
    with pytest.raises(neocog.DataError, match="diverged"):
        classic.PerceptronRegressor(optimiser="sgd", rate=100).fit(ROWS, ROWS[:, 0])
