"""Kohonen's map, Fuzzy ART and Hopfield's network, against their definitions and their peers."""

import pickle
import zlib

import numpy as np
import pytest

pytest.importorskip("sklearn", "1.6")

from sklearn.datasets import load_digits
from sklearn.utils.estimator_checks import check_estimator

import neocog
from neocog.classic import FuzzyART, HopfieldNetwork, SelfOrganizingMap

DIGITS = load_digits().data
ROWS = np.random.default_rng(0).normal(size=(200, 3))


def signs(count, neurons):
    return np.random.default_rng(1).choice([-1, 1], (count, neurons))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "model", [SelfOrganizingMap((3, 1), last_radius=0.3), FuzzyART(0.6), HopfieldNetwork()]
)
def test_scikit_learn_accepts_it(model):
    check_estimator(model.set_params(threads=1))


@pytest.mark.parametrize("online", [False, True])
def test_the_map_of_digits_is_as_good_as_minisoms(online):
    som = SelfOrganizingMap(online=online, threads=1).fit(DIGITS)
    assert som.quantization_error_ <= 18.0 * 1.03 and som.topographic_error_ <= 0.03 + 0.03


@pytest.mark.parametrize("scale", [False, True])
def test_the_maps_figures_are_those_of_its_weights(scale):
    rows = ROWS * [1, 3, 0] + 1000
    som = SelfOrganizingMap((7, 5), scale=scale, passes=3).fit(rows)
    unit = [*rows.std(0)[:2], 1] if scale else 1
    distances = np.linalg.norm((rows[:, None] - som.weights_.reshape(35, 3)) / unit, axis=2)
    first, second = np.argsort(distances)[:, :2].T
    apart = np.maximum(abs(first % 7 - second % 7), abs(first // 7 - second // 7))
    assert som.quantization_error_ == pytest.approx(distances.min(1).mean(), 1e-4)
    assert som.topographic_error_ == np.mean(apart > 1)
    assert som.score(rows) == pytest.approx(-som.quantization_error_)
    np.testing.assert_array_equal(som.labels_, first)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(som)).transform(rows) @ [1, 7], first)
    corner = np.linalg.norm((som.weights_[:2, :2] - som.weights_[0, 0]) / unit, axis=2)
    assert som.u_matrix_[0, 0] == pytest.approx(corner.sum() / 3, 1e-3)


@pytest.mark.parametrize("factor", [2.0**-100, 2.0**120])
def test_the_size_of_the_numbers_changes_no_map(factor):
    plain, scaled = (SelfOrganizingMap((4, 4)).fit(ROWS * x) for x in (1, factor))
    np.testing.assert_array_equal(scaled.labels_, plain.labels_)


def test_the_categories_of_digits_are_artlibs():
    art = FuzzyART(0.6).fit(DIGITS / 16)
    # The checksum of artlib 0.1.12's labels.
    assert art.n_categories_ == 335 and zlib.crc32(art.labels_.astype("<i4")) == 4122414830


def test_categories_follow_the_definition_on_scaled_columns():
    rows = np.column_stack([ROWS * 50, np.full(200, 7), np.linspace(0.25, 0.5, 200)])
    a = np.column_stack([(ROWS - ROWS.min(0)) / np.ptp(ROWS, 0), np.zeros(200), rows[:, 4]])
    weights, labels = np.empty((0, 10)), []
    for x in np.hstack([a, 1 - a]):
        overlaps = np.minimum(x, weights).sum(1)
        choices = np.where(overlaps / 5 >= 0.85, overlaps / (0.001 + weights.sum(1)), -1)
        labels.append(np.argmax([*choices, 0]))
        weights = np.vstack([weights, x][: 1 + (labels[-1] == len(weights))])
        weights[labels[-1]] = np.minimum(x, weights[labels[-1]])
    art = pickle.loads(pickle.dumps(FuzzyART(0.85).fit(rows)))
    np.testing.assert_array_equal(art.labels_, labels)
    np.testing.assert_allclose(art.weights_, weights, atol=1e-6)
    assert art.score_samples(rows).min() >= 0.85 > art.score_samples([[999, 999, 999, 9, 1]])


def test_a_match_equal_to_the_vigilance_is_enough():
    rows = [[0] * 10, [0] * 7 + [1] * 3]
    assert [FuzzyART(x).fit(rows).n_categories_ for x in (0.7, 0.7 + 1e-12)] == [1, 2]


@pytest.mark.parametrize("rule", ["hebb", "pseudo-inverse"])
def test_a_step_is_that_of_the_weights(rule):
    patterns, probes = np.split(signs(40, 101), [9])
    patterns[8] = -patterns[0]
    hebb = patterns.T @ patterns - 9 * np.eye(101)
    fields = probes @ (hebb if rule == "hebb" else np.linalg.pinv(patterns) @ patterns)
    stepped = HopfieldNetwork(rule, steps=1).fit(patterns).transform(probes)
    np.testing.assert_array_equal(stepped, np.where(fields == 0, probes, np.sign(fields)))


def test_the_capacity_curve():
    def held(rule, load):
        patterns = signs(round(load * 3000), 3000)
        states = HopfieldNetwork(rule, steps=60, threads=1).fit(patterns).transform(patterns[:16])
        return np.mean((states * patterns[:16]).mean(1) > 0.9)

    # In a network of finite size, the fall is spread out, and comes a little past 0.138.
    curve = [held("hebb", load) for load in (0.05, 0.12, 0.138, 0.17, 0.2)]
    assert curve[:2] == [1, 1] and curve[2] > 0.6 and curve[3] < 0.25 and curve[4] == 0
    assert held("pseudo-inverse", 0.2) == 1


@pytest.mark.parametrize(
    ("model", "rows", "words"),
    [
        (SelfOrganizingMap((1, 1)), ROWS, "2 units or more"),
        (SelfOrganizingMap(5), ROWS, "a width and a height"),
        (SelfOrganizingMap(first_radius=1, last_radius=2), ROWS, "not the smaller"),
        (SelfOrganizingMap((1000, 1000)), np.zeros((2, 99)), "smaller grid"),
        (FuzzyART(np.nan), ROWS, "from 0 to 1"),
        (HopfieldNetwork(), np.zeros((4097, 1)), "limit of 4096 patterns"),
    ],
)
def test_limits_are_stated(model, rows, words):
    with pytest.raises(neocog.Error, match=words):
        model.fit(rows)
