"""The scikit-learn classifier."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

try:
    from sklearn.base import (
        BaseEstimator,
        ClassifierMixin,
        ClassNamePrefixFeaturesOutMixin,
        TransformerMixin,
    )
    from sklearn.utils.validation import check_is_fitted
except ImportError as error:
    raise ImportError("NeocogClassifier needs scikit-learn: pip install scikit-learn") from error

from neocog._checks import StrPath, brief
from neocog._errors import ArgumentError
from neocog._labels import Labels, classes_of, joined, labels_of, names_for
from neocog._library import CROP_BYTES, lib
from neocog._model import Model
from neocog._pictures import Floats, Pictures, Reading
from neocog._train import TrainKeywords, train

if TYPE_CHECKING:
    from typing_extensions import Self

# The column of a class that partial_fit() was told of, but has no picture of; and its score.
_UNSEEN, _LOWEST_SCORE = -1, -1
# Of predict_proba()'s softmax. docs/library.md says how it was chosen.
_TEMPERATURE = 0.02

_SHAPES = f"a dense (n, h, w), (n, h, w, 3) or (n, {CROP_BYTES}) array"


def _as_numbers(array: NDArray[Any]) -> NDArray[Any]:
    try:
        return array.astype(np.float32) if array.dtype == object else array
    except ValueError:
        raise ArgumentError(f"X holds text among its pixels; give {_SHAPES}") from None


class NeocogClassifier(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    ClassifierMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """Names faces, as a scikit-learn estimator.

    X is an (n, h, w), (n, h, w, channels) or (n, 3249) array, or a list of pictures of any kind
    that Model takes. The labels may be of any type, but not continuous. The parameters are
    train()'s, except that each picture is taken for a face unless faces="detect".

    After fit(), `classes_` holds the labels and `model_` the Model, which can also say "unknown".
    """

    classes_: Labels
    model_: Model
    _columns: NDArray[np.intp]  # each class's place among the model's people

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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # A table of arbitrary columns holds no pictures.
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        """For get_feature_names_out(), and so for set_output()."""
        return int(lib.neocog_model_features(self.model_._handle))

    def _reading(self) -> Reading:
        return cast(Reading, {"faces": self.faces, "channels": self.channels, "white": self.white})

    def _pictures(self, X: Any) -> Pictures:
        """Refuses what Model would take for one picture: here the first axis counts pictures."""
        if hasattr(X, "toarray"):
            raise ArgumentError(f"X is sparse; give {_SHAPES}")
        if not hasattr(X, "__array__"):
            return cast(Pictures, X)
        array = np.asarray(X)
        if array.ndim == 1 and array.dtype.kind in "OUS":  # paths, or pictures of several sizes
            return array
        if array.dtype.kind == "c":
            raise ArgumentError(f"Complex data not supported; give {_SHAPES}")
        if array.ndim < 3 and array.shape[-1:] != (CROP_BYTES,):
            raise ArgumentError(f"X has shape {array.shape}. Reshape your data to {_SHAPES}")
        return _as_numbers(array[..., None] if array.ndim == 3 else array)

    def _trained(self, pictures: Pictures, people: list[str]) -> Model:
        keywords = {**self._reading(), "backend": self.backend, "threads": self.threads}
        return train(
            pictures, people, network=self.network, seed=self.seed, **cast(TrainKeywords, keywords)
        )

    def _learn(self, X: Any, labels: Labels, declared: Labels, model: Model | None) -> Self:
        """Trains, or enrols in a copy of `model`. After a failure, nothing has changed."""
        earlier = self.classes_ if model else labels[:0]
        classes, places = classes_of(joined(labels, earlier, declared))
        places, earlier_places = places[: len(labels)], places[len(labels) :][: len(earlier)]
        people, names = model.people if model else [], {}
        if model:
            pairs = zip(earlier_places, self._columns, strict=True)
            names = {place: people[column] for place, column in pairs if column != _UNSEEN}
        new = [place for place in np.unique(places) if place not in names]
        names |= zip(new, names_for(classes[new], people), strict=True)

        pictures, shown = self._pictures(X), [names[place] for place in places]
        if model:
            updated = model.using().enroll(shown, pictures, **self._reading())
        else:
            updated = self._trained(pictures, shown)
        columns = {name: column for column, name in enumerate(updated.people)}
        if lost := [classes[place] for place in new if names[place] not in columns]:
            raise ArgumentError(
                f"no picture of class {brief(str(lost[0]))} gave a face; give it others"
            )
        self.classes_, self.model_ = classes, updated
        self._columns = np.full(len(classes), _UNSEEN)
        self._columns[list(names)] = [columns[name] for name in names.values()]
        if not model:
            self.__dict__.pop("n_features_in_", None)
            if hasattr(X, "__array__") and (shape := np.asarray(X).shape[1:]):
                self.n_features_in_ = int(np.prod(shape))
        return self

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Learns the stages from X, and enrols the classes."""
        labels = labels_of(y)
        return self._learn(X, labels, labels[:0], None)

    def partial_fit(self, X: Any, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """At first as fit(). Later calls keep the stages and enrol X, which `chapter` cannot.

        New classes may come in any call. Those that `classes` names join `classes_` at once, with
        a score of -1 and a probability of 0 until they have a picture.
        """
        labels = labels_of(y)
        declared = labels[:0] if classes is None else labels_of(classes)
        if classes is not None and not set(labels.tolist()) <= set(declared.tolist()):
            raise ArgumentError("y holds a label that `classes` lacks; add it, or give no classes")
        return self._learn(X, labels, declared, getattr(self, "model_", None))

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        scores = self.model_.scores(self._pictures(X), **self._reading())[:, self._columns]
        scores[:, self._columns == _UNSEEN] = _LOWEST_SCORE
        return scores

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of the highest score: always one of `classes_`, even for a stranger."""
        check_is_fitted(self)
        best = self.model_.identify(self._pictures(X), **self._reading())
        (seen,) = np.nonzero(self._columns != _UNSEEN)
        columns = self._columns[seen]
        # Where no one scores at all, argmax over decision_function() gives the first class.
        people = np.where(best.scores[:, 0] == 0, columns[0], best.candidates[:, 0])
        return self.classes_[seen[np.argsort(columns)]].take(people)

    def decision_function(self, X: Any) -> Floats:
        """(n, classes) scores; for two classes, the second's less the first's, of shape (n,)."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """(n, classes): a softmax of the scores, at a fixed temperature.

        It takes each face for one of the classes, so a stranger may get a high probability. To fit
        the probabilities to your own pictures, wrap this in CalibratedClassifierCV.
        """
        scores = self._scores(X).astype(np.float64)
        scores[:, self._columns == _UNSEEN] = -np.inf
        weights = np.exp((scores - scores.max(axis=1, keepdims=True)) / _TEMPERATURE)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def transform(self, X: Any) -> Floats:
        """(n, features): vectors of length 1, in which one person's faces lie close together."""
        check_is_fitted(self)
        return self.model_.features(self._pictures(X), **self._reading())
