"""The scikit-learn classifier."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
    from sklearn.utils.validation import check_is_fitted, column_or_1d
except ImportError as error:
    raise ImportError("NeocogClassifier needs scikit-learn: pip install scikit-learn") from error

from neocog._context import StrPath
from neocog._errors import ArgumentError
from neocog._library import CROP_BYTES
from neocog._model import Model
from neocog._pictures import Floats, Pictures, Reading
from neocog._train import TrainKeywords, train

if TYPE_CHECKING:
    from typing_extensions import Self

_LONGEST_NAME = 60


def _classes(y: ArrayLike) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The distinct labels, sorted if they can be, and each label's place among them."""
    labels = np.asarray(y)
    if labels.ndim != 1:
        labels = column_or_1d(labels, warn=True)
    if labels.dtype.kind == "f" and np.isnan(labels).any():
        raise ArgumentError("y holds NaN; give every picture a label")
    try:
        return np.unique(labels, return_inverse=True)
    except TypeError:
        places = {label: i for i, label in enumerate(dict.fromkeys(labels))}
        return np.fromiter(places, object), np.array([places[label] for label in labels])


def _names(classes: NDArray[Any]) -> list[str]:
    """The model's name for each class: the label's text where that will do, else its place."""
    names = [str(label) for label in classes]
    usable = all(0 < len(name) <= _LONGEST_NAME and name.isprintable() for name in names)
    return names if usable and len(set(names)) == len(names) else [*map(str, range(len(names)))]


def _pictures(X: Any) -> Pictures:
    """Refuses what Model would take for one picture: here the first axis counts pictures."""
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if (len(shape) == 2 and shape[1] != CROP_BYTES) or hasattr(X, "toarray"):
        raise ArgumentError(
            f"X has shape {shape}; give a dense (n, h, w), (n, h, w, 3) or (n, {CROP_BYTES}) array"
        )
    return cast(Pictures, np.asarray(X)[..., None] if len(shape) == 3 else X)


class NeocogClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Names faces, as a scikit-learn estimator.

    X is an (n, h, w), (n, h, w, channels) or (n, 3249) array, or a list of paths, arrays or PIL
    images. The labels may be of any type. The parameters are train()'s, except that each picture
    is taken for a face unless faces="detect".

    After fit(), `classes_` holds the labels and `model_` the Model, which can also say "unknown".
    """

    def __init__(
        self,
        network: StrPath = "robust",
        *,
        seed: int = 0,
        faces: str = "whole",
        channels: str = "rgb",
        white: float | None = None,
        backend: str = "auto",
        threads: int = 0,
    ) -> None:
        self.network = network
        self.seed = seed
        self.faces = faces
        self.channels = channels
        self.white = white
        self.backend = backend
        self.threads = threads

    @classmethod
    def from_model(cls, model: Model) -> Self:
        """A fitted classifier, whose classes are a trained model's people."""
        classifier, people = cls(), np.array(model.people)
        classifier.model_, classifier._columns = model.using(), np.argsort(people)
        classifier.classes_ = people[classifier._columns]
        return classifier

    def _reading(self) -> Reading:
        return cast(Reading, {"faces": self.faces, "channels": self.channels, "white": self.white})

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Learns the stages from X, and enrols the classes."""
        classes, places = _classes(y)
        names = _names(classes)
        keywords = {**self._reading(), "backend": self.backend, "threads": self.threads}
        model = train(
            _pictures(X),
            [names[place] for place in places],
            network=self.network,
            seed=self.seed,
            **cast(TrainKeywords, keywords),
        )
        columns = {name: column for column, name in enumerate(model.people)}
        if lost := [
            label for label, name in zip(classes, names, strict=True) if name not in columns
        ]:
            raise ArgumentError(f"no picture of class {lost[0]} gave a face; give it others")
        self.classes_, self.model_ = classes, model
        self._columns = np.array([columns[name] for name in names])
        if shape := getattr(X, "shape", ())[1:]:
            self.n_features_in_ = int(np.prod(shape))
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of the highest score: always one of `classes_`, even for a stranger."""
        check_is_fitted(self)
        best = self.model_.identify(_pictures(X), **self._reading())
        # Where no one scores at all, argmax over decision_function() gives the first class.
        people = np.where(best.scores[:, 0] == 0, self._columns[0], best.candidates[:, 0])
        return self.classes_[np.argsort(self._columns)].take(people)

    def decision_function(self, X: Any) -> Floats:
        """(n, classes) scores; for two classes, the second's less the first's, of shape (n,)."""
        check_is_fitted(self)
        scores = self.model_.scores(_pictures(X), **self._reading())[:, self._columns]
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def transform(self, X: Any) -> Floats:
        """(n, features): vectors of length 1, in which one person's faces lie close together."""
        check_is_fitted(self)
        return self.model_.features(_pictures(X), **self._reading())
