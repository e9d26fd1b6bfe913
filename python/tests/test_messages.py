"""Whatever argument is wrong, and however large, the message stays short."""

import inspect

import numpy as np
import pytest

import neocog

pytestmark = pytest.mark.filterwarnings("ignore")

HUGE = [
    bytes(range(256)) * 400,
    "x" * 100_000,
    "x\0" * 2000,
    10**4000,
    [["x" * 5000] * 9] * 9,
    np.full((2, 3249), "x" * 5000, object),
]
READING = list(neocog.Reading.__annotations__)
SETTINGS = list(neocog.Settings.__annotations__)


def assert_short_messages(function, given, keywords=()):
    parameters = inspect.signature(function).parameters.values()
    names = [x.name for x in parameters if x.kind != x.VAR_KEYWORD]
    refusals = 0
    for name in [*names, *keywords]:
        for value in HUGE:
            try:
                function(**{**given, name: value})
            except (neocog.Error, TypeError, ValueError, AttributeError, OverflowError) as error:
                assert len(str(error)) < 500, f"{name}: {str(error)[:500]}"
                refusals += 1
    assert refusals >= len(HUGE) - 1


def test_a_models_methods(model, crops, tmp_path):
    path, pictures = tmp_path / "out", {"pictures": crops[0] / 255}
    assert_short_messages(model.recognize, pictures, READING)
    assert_short_messages(model.activity, {**pictures, "layer": 0})
    assert_short_messages(model.verify, {"first": crops[0], "second": crops[1]})
    assert_short_messages(model.enroll, {**pictures, "person": "s1"})
    assert_short_messages(model.remove, {"person": "s1"})
    assert_short_messages(model.export, {"folder": path})
    assert_short_messages(model.inspect, {"path": path})
    assert_short_messages(model.using, {}, SETTINGS)
    for method in (model.save, model.remove_strangers):
        assert_short_messages(method, {})


def test_the_packages_functions(crops):
    given = {"data": crops[:1], "people": ["a"], "network": "absent.txt"}
    assert_short_messages(neocog.train, given)
    for function in (neocog.load, neocog.read, neocog.parts):
        assert_short_messages(function, {})


def test_the_classifier(crops):
    pytest.importorskip("sklearn")
    classifier = neocog.NeocogClassifier("absent.txt")
    assert_short_messages(classifier.partial_fit, {"X": crops[:2], "y": [0, 1]})
