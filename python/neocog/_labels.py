"""From the classifier's labels, which may be of any type, to a model's names."""

import unicodedata
from itertools import count, islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neocog._errors import ArgumentError

Labels: TypeAlias = NDArray[Any]

_LONGEST_NAME = 60


def labels_of(y: ArrayLike | None) -> Labels:
    """Checks scikit-learn's y, in the words that its own estimators use."""
    from sklearn.utils.validation import column_or_1d

    if y is None:
        raise ArgumentError("NeocogClassifier requires y to be passed, but the target y is None")
    labels = np.asarray(y)
    if labels.ndim != 1:
        if labels.shape[1:] != (1,):
            raise ArgumentError(f"y should be a 1d array, not of shape {labels.shape}")
        labels = column_or_1d(labels, warn=True)
    if labels.dtype.kind in "fO":
        floats = np.array([x for x in labels if isinstance(x, float | np.floating)])
        if not np.isfinite(floats).all():
            raise ArgumentError("Input y contains NaN or infinity; give every picture a label")
        if (floats != np.rint(floats)).any():
            raise ArgumentError("Unknown label type: y is continuous; give each picture's class")
    return labels


def joined(first: Labels, *others: Labels) -> Labels:
    """One after another. NumPy alone would turn numbers into text, where there is both."""
    parts = [first, *(part for part in others if len(part))]
    kinds = {part.dtype.kind for part in parts}
    alike = len(kinds) == 1 or kinds <= set("iuf")
    return np.concatenate(parts, dtype=None if alike else object)


def classes_of(labels: Labels) -> tuple[Labels, NDArray[np.intp]]:
    """The distinct labels, sorted if they can be, and each label's place among them."""
    try:
        return np.unique(labels, return_inverse=True)
    except TypeError:
        places = {label: i for i, label in enumerate(dict.fromkeys(labels))}
        return np.fromiter(places, object), np.array([places[label] for label in labels])


def _plain(name: str) -> str:
    """The library takes names that differ only in Unicode form or in spaces for one person."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def names_for(classes: Labels, taken: list[str]) -> list[str]:
    """A name for each class that is not yet taken: the labels' text if that will do, or numbers."""
    names, used = [str(label) for label in classes], {_plain(name) for name in taken}
    usable = all(len(name) <= _LONGEST_NAME and name.isprintable() for name in names)
    if usable and len({_plain(name) for name in names} - used - {""}) == len(names):
        return names
    return list(islice((name for name in map(str, count()) if name not in used), len(names)))
