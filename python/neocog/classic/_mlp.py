"""Perceptrons."""

from __future__ import annotations

from ctypes import byref, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neocog._checks import StrPath, chosen, encoded, encoded_path, in_range
from neocog._errors import ArgumentError
from neocog._library import Sized, _all, lib
from neocog.classic._estimator import FLOATS, Estimator, seed_of
from neocog.classic._library import declare
from neocog.classic._network import Network

# isort: split
# By now a missing scikit-learn has been reported.
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted

if TYPE_CHECKING:
    from typing_extensions import Self

_CLASSIFY, _REGRESS = 1, 2


class MlpOptions(Sized):
    _fields_ = (
        ("size", c_size_t),
        *_all(c_char_p, "topology activation target"),
        ("targets", c_void_p),
        ("columns", c_char_p),
        *_all(c_int, "task unscaled levels"),
        *_all(c_double, "test validation"),
        *_all(c_int, "passes batch steps sgd"),
        *_all(c_double, "rate decay"),
        ("seed", c_uint64),
    )


declare(mlp_learn=(c_int, *[c_void_p] * 4), forecast_learn=(c_int, *[c_void_p] * 4))


class _Perceptron(Estimator):
    def __init__(
        self,
        topology: StrPath | None = None,
        *,
        activation: Literal["relu", "tanh", "sigmoid", "linear"] | None = None,
        scale: bool = True,
        validation: float | None = None,
        passes: int | None = None,
        batch: int | None = None,
        steps: int | None = None,
        optimiser: Literal["adam", "sgd"] = "adam",
        rate: float | None = None,
        decay: float = 0.0,
        random_state: Any = 0,
        backend: str = "auto",
        threads: int = 0,
    ) -> None:
        self.topology = topology
        self.activation = activation
        self.scale = scale
        self.validation = validation
        self.passes = passes
        self.batch = batch
        self.steps = steps
        self.optimiser = optimiser
        self.rate = rate
        self.decay = decay
        self.random_state = random_state
        self.backend = backend
        self.threads = threads

    def _learn(self, function: Any, rows: ArrayLike, usual: str, **members: Any) -> Self:
        options = MlpOptions(
            topology=encoded_path(usual if self.topology is None else self.topology),
            activation=encoded(self.activation) if self.activation else None,
            unscaled=not self.scale,
            validation=0 if self.validation is None else self.validation or -1,
            sgd=chosen("optimiser", self.optimiser, {"adam": 0, "sgd": 1}),
            rate=self.rate or 0,
            decay=self.decay,
            seed=seed_of(self.random_state),
            **{x: in_range(x, getattr(self, x) or 0, 0) for x in ("passes", "batch", "steps")},
            **members,
        )
        table = self._table(rows)
        self.network_ = Network.made_by(function, self._settings(), table.handle, byref(options))
        self.loss_curve_ = self.network_.array("losses")[0]
        return self

    def _fit(self, X: NDArray[Any], y: NDArray[Any], outputs: int, task: int) -> Self:
        targets = self._table(y)
        usual = f"{X.shape[1]}-100-{outputs}"
        return self._learn(
            lib.neocog_mlp_learn, X, usual, targets=targets.handle, task=task, test=-1
        )


class PerceptronClassifier(ClassifierMixin, _Perceptron):  # type: ignore[misc]
    """`neocog classic mlp` for classes. The parameters are its options, and None their defaults.

    Without a topology it has one hidden layer of 100. With delays, the rows are steps in time.
    After fit() it has `classes_`, `loss_curve_` and `network_`, which can be saved and plotted.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = self._validate(X, y)
        check_classification_targets(labels)
        self.classes_, places = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ArgumentError("y has only 1 class; give rows of at least two")
        return self._fit(rows, places, len(self.classes_), _CLASSIFY)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        places = self._answers(X)[:, 0].astype(np.intp)
        return np.asarray(self.classes_[places])

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        return self._answers(X)[:, 1:]


class PerceptronRegressor(RegressorMixin, _Perceptron):  # type: ignore[misc]
    """As PerceptronClassifier, for one number a row or several."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, targets = self._validate(X, y, multi_output=True, y_numeric=True)
        self._one_axis = targets.ndim == 1
        return self._fit(rows, targets, 1 if self._one_axis else targets.shape[1], _REGRESS)

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        answers = self._answers(X)
        return answers[:, 0] if self._one_axis else answers

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class Forecaster(_Perceptron):
    """`neocog classic forecast`, by default with 8-3-1. Its parameters are the others'."""

    def fit(self, X: ArrayLike, y: None = None, *, test: float = 0.2, levels: bool = False) -> Self:
        """Learns the series X. `mae_` and `naive_mae_` are the errors on its last `test` share."""
        series = check_array(X, dtype=FLOATS, ensure_2d=False)
        self._learn(lib.neocog_forecast_learn, series, "8-3-1", test=test, levels=levels)
        self.mae_, self.naive_mae_ = map(self.network_.figure, ["mae", "naive_mae"])
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """For each value, the forecast of the next; NaN until the window is full."""
        check_is_fitted(self)
        return self.network_.apply(check_array(X, dtype=FLOATS, ensure_2d=False)).numbers()[:, 0]
