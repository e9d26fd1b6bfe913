"""Kohonen's map, Fuzzy ART and Hopfield's network."""

from __future__ import annotations

from ctypes import byref, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neocog._checks import chosen, in_range
from neocog._errors import ArgumentError
from neocog._library import Sized, _all, lib
from neocog.classic._estimator import Estimator, seed_of
from neocog.classic._library import declare
from neocog.classic._network import Network

# isort: split
# By now a missing scikit-learn has been reported.
from sklearn.base import ClusterMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted

if TYPE_CHECKING:
    from typing_extensions import Self


class SomOptions(Sized):
    _fields_ = (
        ("size", c_size_t),
        *_all(c_int, "width height"),
        ("columns", c_char_p),
        *_all(c_int, "scale online passes"),
        *_all(c_double, "first_radius last_radius rate"),
        ("seed", c_uint64),
    )


class ArtOptions(Sized):
    _fields_ = (("size", c_size_t), ("vigilance", c_double), ("columns", c_char_p))


class HopfieldOptions(Sized):
    _fields_ = (("size", c_size_t), *_all(c_int, "hebb most_steps"))


_LEARN = (c_int, *[c_void_p] * 4)
declare(
    som_learn=_LEARN,
    art_learn=_LEARN,
    hopfield_learn=_LEARN,
    hopfield_recall=(c_int, *[c_void_p] * 3, c_size_t, c_void_p),
)


class _Learner(Estimator):
    def _learn(self, function: Any, X: ArrayLike, options: Sized) -> Network:
        table = self._table(self._validate(X))
        self.network_ = Network.made_by(function, self._settings(), table.handle, byref(options))
        return self.network_

    def predict(self, X: ArrayLike) -> NDArray[np.intp]:
        """Each row's unit, category or nearest pattern, from 0."""
        return self._answers(X)[:, 0].astype(np.intp)


class SelfOrganizingMap(ClusterMixin, TransformerMixin, _Learner):  # type: ignore[misc]
    """`neocog classic som`. The parameters are its options, and None their defaults.

    After fit() it has `labels_`, `quantization_error_`, `topographic_error_` and `network_`, and
    `weights_` and `u_matrix_`, which are indexed by y and then x. The grid is (width, height).
    """

    def __init__(
        self,
        grid: tuple[int, int] = (20, 20),
        *,
        scale: bool = False,
        online: bool = False,
        passes: int = 20,
        first_radius: float | None = None,
        last_radius: float | None = None,
        rate: float | None = None,
        random_state: Any = 0,
        backend: str = "auto",
        threads: int = 0,
    ) -> None:
        self.grid = grid
        self.scale = scale
        self.online = online
        self.passes = passes
        self.first_radius = first_radius
        self.last_radius = last_radius
        self.rate = rate
        self.random_state = random_state
        self.backend = backend
        self.threads = threads

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        if np.shape(self.grid) != (2,):
            raise ArgumentError(f"the grid is {self.grid!r}; give a width and a height")
        width, height = (in_range("a side of the grid", side, 1) for side in self.grid)
        options = SomOptions(
            width=width,
            height=height,
            scale=bool(self.scale),
            online=bool(self.online),
            passes=in_range("passes", self.passes, 1),
            seed=seed_of(self.random_state),
            **{x: getattr(self, x) or 0 for x in ("first_radius", "last_radius", "rate")},
        )
        network = self._learn(lib.neocog_som_learn, X, options)
        self.labels_ = network.array("labels")[0].astype(np.intp)
        self.weights_ = network.array("weights").reshape(height, width, -1)
        self.u_matrix_ = network.array("u_matrix")
        self.quantization_error_ = network.figure("quantization_error")
        self.topographic_error_ = network.figure("topographic_error")
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.float64]:
        """The x and y of each row's unit."""
        return self._answers(X)[:, 1:3]

    def score(self, X: ArrayLike, y: None = None) -> float:
        """The negative of the quantization error."""
        return -float(self._answers(X)[:, 3].mean())


class FuzzyART(ClusterMixin, _Learner):  # type: ignore[misc]
    """`neocog classic art`. fit() leaves `labels_`, `n_categories_`, `weights_` and `network_`.

    `labels_` are as the rows chose while learning. predict() chooses among the finished categories.
    """

    def __init__(self, vigilance: float = 0.75, *, backend: str = "auto", threads: int = 0) -> None:
        self.vigilance = vigilance
        self.backend = backend
        self.threads = threads

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        network = self._learn(lib.neocog_art_learn, X, ArtOptions(vigilance=self.vigilance))
        self.labels_ = network.array("labels")[0].astype(np.intp)
        self.weights_ = network.array("weights")
        self.n_categories_ = len(self.weights_)
        return self

    def score_samples(self, X: ArrayLike) -> NDArray[np.float64]:
        """Each row's match with its category. One below the vigilance is unlike any learned."""
        return self._answers(X)[:, 1]


class HopfieldNetwork(TransformerMixin, _Learner):  # type: ignore[misc]
    """`neocog classic hopfield`, with a row for each pattern. A neuron is on above 0."""

    def __init__(
        self,
        rule: Literal["pseudo-inverse", "hebb"] = "pseudo-inverse",
        *,
        steps: int = 100,
        backend: str = "auto",
        threads: int = 0,
    ) -> None:
        self.rule = rule
        self.steps = steps
        self.backend = backend
        self.threads = threads

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        hebb = chosen("rule", self.rule, {"pseudo-inverse": 0, "hebb": 1})
        options = HopfieldOptions(hebb=hebb, most_steps=in_range("steps", self.steps, 1))
        self._learn(lib.neocog_hopfield_learn, X, options)
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.int8]:
        """The state that each row settles in, as 1 and -1."""
        check_is_fitted(self)
        rows = check_array(X)
        self._validate(X[:1] if isinstance(X, np.ndarray) else X, reset=False)
        states: NDArray[np.int8] = np.greater(rows, 0, order="C").view(np.int8)
        results = np.empty((len(states), 4), np.int32)
        with self.network_.contexts.borrow() as context:
            arguments = states.ctypes.data, len(states), results.ctypes.data
            context.run(lib.neocog_hopfield_recall, self.network_.handle, *arguments)
        return states

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags
