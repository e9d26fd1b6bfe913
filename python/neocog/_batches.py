"""Running a model on batches of crops, and the forms that its answers take."""

import math
import time
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neocog import _library as c
from neocog._checks import in_range
from neocog._context import Context, Handle
from neocog._errors import ArgumentError
from neocog._faces import Face
from neocog._library import lib
from neocog._pictures import Bytes, Floats

_PART_SECONDS = 0.25


class Verdict(NamedTuple):
    """Whether two pictures show one person. It is true exactly when `same` is."""

    same: bool
    score: float
    threshold: float

    def __bool__(self) -> bool:
        return self.same


class Matches(NamedTuple):
    """A batch's answers. People are indices into Model.people, with -1 for nobody."""

    people: NDArray[np.int32]  #: (n,): -1 for an unknown face
    candidates: NDArray[np.int32]  #: (n, top): the nearest people, best first
    scores: Floats  #: (n, top): theirs


def matches_of(faces: list[Face], people: list[str], top: int) -> Matches:
    """The same answers from faces that a scan has named."""
    places: dict[str | None, int] = {name: place for place, name in enumerate(people)}
    nearest = [[places[candidate.person] for candidate in face.candidates] for face in faces]
    scores = [[candidate.score for candidate in face.candidates] for face in faces]
    return Matches(
        np.array([places.get(face.person, c.NOBODY) for face in faces], np.int32),
        np.array(nearest, np.int32).reshape(-1, top),
        np.array(scores, np.float32).reshape(-1, top),
    )


def match_options(model: Handle, top: int, threshold: float | None) -> c.MatchOptions:
    if threshold is not None and math.isnan(threshold):
        raise ArgumentError("the threshold is NaN; give a number")
    top = min(in_range("top", top, 1), max(lib.neocog_model_people(model), 1))
    return c.MatchOptions(top=top, has_threshold=threshold is not None, threshold=threshold or 0)


def run_batch(context: Context, function: Any, model: Handle, crops: Bytes, *rest: Any) -> None:
    """Runs in parts that are short enough for Ctrl-C. Each array in `rest` has a row a crop."""
    lib.neocog_expect(context.handle, len(crops))
    first = 0
    while len(part := crops[first : first + context.batch]):
        outputs = (x[first:].ctypes.data if isinstance(x, np.ndarray) else x for x in rest)
        began = time.monotonic()
        context.call(function, model, c.Crops(part.ctypes.data, len(part), c.HOST), *outputs)
        if len(part) == context.batch and time.monotonic() - began < _PART_SECONDS:
            context.batch *= 2
        first += len(part)
