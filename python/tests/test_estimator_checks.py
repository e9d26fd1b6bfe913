"""scikit-learn's own checks of an estimator.

They give tables of a few arbitrary columns, which are no pictures. So they run on a subclass that
first draws each row as a picture, and passes on whatever is wrong with the table.
"""

from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("sklearn", "1.6")

from sklearn.utils import estimator_checks

from neocog import NeocogClassifier

pytestmark = pytest.mark.filterwarnings("ignore::neocog.NeocogWarning")

NOT_APPLICABLE = {
    "check_n_features_in_after_fitting": "the refusal names a crop's 3249 columns, not the table's",
    "check_estimators_empty_data_messages": "the refusal names a crop's 3249 columns, no minimum",
    "check_methods_sample_order_invariance": "it allows less than float32's last bit; "
    "test_classifier.py checks the same to float32's precision",
}

# For each column, a pattern of 3×3 blocks.
PATTERNS = np.kron(np.random.default_rng(0).normal(size=(32, 19, 19)), np.ones((3, 3)))


class DrawnRows(NeocogClassifier):
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = True
        return tags

    def fit(self, X, y):
        vars(self).pop("_width", None)
        return super().fit(X, y)

    def _pictures(self, X):
        table = X if hasattr(X, "toarray") else np.asarray(X)
        dense = isinstance(table, np.ndarray) and table.ndim == 2 and table.dtype.kind != "c"
        if dense and 0 < table.shape[1] == vars(self).setdefault("_width", table.shape[1]):
            waves = np.tensordot(table.astype(float), PATTERNS[: table.shape[1]], 1)
            with np.errstate(invalid="ignore"):
                table = (128 + 100 * np.sin(waves / 4 + PATTERNS[-1])).reshape(len(table), 57 * 57)
        return super()._pictures(table)


@estimator_checks.parametrize_with_checks(
    [DrawnRows("tiny.txt", threads=1)], expected_failed_checks=lambda _: NOT_APPLICABLE
)
def test_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.chdir(Path(__file__).parent)
    check(estimator)
