"""A model's constants, laid out for other runtimes. kernels/neocognitron/plan.h has the equations.

Like the library's fast paths, a plan holds only the cells that reach the scores: each layer's
planes are cut down to its `needed` rows and columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from neocog._errors import DataError
from neocog._layers import Layer
from neocog._pictures import Floats

CONTRAST_EPSILON = 1e-6
LENGTH_FLOOR = 1e-4
LEAST_LENGTH = 1e-20

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Windows:
    """Where a layer's windows lie along either axis of its input."""

    size: int
    kept: slice  # the input's rows that some window covers
    before: int  # rows of zeros to put before those,
    after: int  # and after them
    starts: Indices  # in the rows so padded, from 0

    @property
    def stride(self) -> int | None:
        """None where the steps are uneven."""
        steps = set(np.diff(self.starts).tolist()) or {1}
        return (steps.pop() or None) if len(steps) == 1 else None

    @property
    def rows(self) -> Indices:
        """Each window's rows, one window after another."""
        return (self.starts[:, None] + np.arange(self.size)).ravel()

    @property
    def dense(self) -> bool:
        """Is it cheaper to compute every position and drop some, than to gather the windows?"""
        return bool(self.starts[-1] + 1 <= 1.5 * len(self.starts))


@dataclass(frozen=True)
class Step:
    """A layer with its numbers and the layer that it reads."""

    layer: Layer
    source: Layer
    weights: dict[str, Floats]

    def windows(self) -> Windows:
        size, held = self.layer.window, len(self.source.needed)
        starts = self.weights["start"].astype(np.int64)[self.layer.needed] - self.source.needed[0]
        first, end = int(starts[0]), int(starts[-1]) + size
        kept = slice(max(first, 0), min(end, held))
        return Windows(size, kept, kept.start - first, end - kept.stop, starts - first)

    def blur(self, name: str) -> Floats:
        """The contrast's blur along one axis as a matrix, the edge repeated."""
        taps, side = self.weights[name], self.layer.side
        rows = np.arange(side)[:, None]
        columns = np.clip(rows + np.arange(len(taps)) - len(taps) // 2, 0, side - 1)
        matrix = np.zeros((side, side), np.float32)
        np.add.at(matrix, (rows, columns), taps)
        return matrix

    def pooling(self) -> Floats:
        """A separable pool along one axis, as a [cell][input cell] matrix."""
        return self.window_sums(self.weights["axis"][self.layer.needed])

    def window_sums(self, weights: Floats) -> Floats:
        """The [cell][input cell] matrix that sums each window along one axis, so weighted."""
        windows = self.windows()
        matrix = np.zeros((len(windows.starts), windows.starts[-1] + windows.size), np.float32)
        rows = windows.rows.reshape(-1, windows.size)
        np.put_along_axis(matrix, rows, weights, axis=1)
        whole = np.zeros((len(matrix), len(self.source.needed)), np.float32)
        whole[:, windows.kept] = matrix[:, windows.before : matrix.shape[1] - windows.after]
        return whole

    def filter(self) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """Either kind of S-cell as gain·φ(Σ a·x − inhibition·v) / (softness + slope·v).

        Returns a, and for each plane gain, inhibition, softness and slope. A divisive plane is
        divided through by its b, which is too large for fp16.
        """
        weights: dict[str, Any] = self.weights
        ones = np.ones(self.layer.planes, np.float32)
        if "b" not in weights:
            return (
                weights["a"],
                ones,
                weights["inhibition"] * ones,
                weights["softness"] * ones,
                ones,
            )
        theta, scale = weights["theta"], np.maximum(weights["b"], ones)
        slope = theta * weights["b"] / scale
        a = weights["a"] / scale[:, None, None, None]
        return a, theta / (1 - theta), slope, 1 / scale, slope


def _grown(array: Floats, *sizes: int, fill: float = 0) -> Floats:
    """The array with its leading axes filled out to those sizes."""
    grown = np.full(sizes + array.shape[len(sizes) :], fill, np.float32)
    grown[tuple(map(slice, array.shape))] = array
    return grown


class Trained(Protocol):
    """What exporting needs of a Model."""

    @property
    def network(self) -> str: ...
    @property
    def people(self) -> list[str]: ...
    @property
    def threshold(self) -> float: ...
    @property
    def layers(self) -> Sequence[Layer]: ...
    def weights(self, layer: int | Literal["readout"], /) -> dict[str, Floats]: ...


@dataclass(frozen=True)
class Plan:
    steps: list[Step]
    readout: dict[str, Floats]
    people: list[str]

    @staticmethod
    def of(model: Trained) -> "Plan":
        if not model.people:
            raise DataError("the model knows nobody; train on from it first")
        layers = model.layers
        steps = [Step(x, layers[max(x.input, 0)], model.weights(i)) for i, x in enumerate(layers)]
        return Plan(steps, model.weights("readout"), model.people)

    def padded(self, multiple: int) -> "Plan":
        """With silent planes up to a multiple, which the runtimes' fastest kernels ask for."""
        steps: list[Step] = []
        for step in self.steps:
            layer, weights = step.layer, dict(step.weights)
            if layer.stage and layer.kind != "inhibition":
                layer = replace(layer, planes=-(-layer.planes // multiple) * multiple)
            source = steps[layer.input].layer if steps else layer
            for name in weights.keys() & {"a", "m"}:
                weights[name] = _grown(weights[name], layer.planes, source.planes)
            for name in weights.keys() & {"b", "theta"}:
                weights[name] = _grown(weights[name], layer.planes, fill=0.5)
            steps.append(Step(layer, source, weights))
        readout, cells = dict(self.readout), layer.planes * layer.side**2
        if "mean" in readout:
            readout["mean"] = _grown(readout["mean"], cells)
        else:
            readout["owner"] = _grown(readout["owner"], cells, fill=-1)
        for name in readout.keys() & {"basis", "templates"}:
            readout[name] = _grown(readout[name], len(readout[name]), cells)
        return Plan(steps, readout, self.people)

    def products(self) -> Floats:
        """The cosine read-out's rows: the templates, then the basis."""
        parts = [self.readout[name] for name in ("templates", "basis") if name in self.readout]
        return np.concatenate(parts)

    def owned(self) -> Indices | None:
        """[person][k]: the answers whose largest is the score; None if answer i is person i's.

        Short rows repeat themselves. One who owns none has the index past the last: put 0 there.
        """
        owner = self.readout["owner"].astype(np.int64)
        if np.array_equal(owner, np.arange(len(self.people))):
            return None
        rows: list[list[int]] = [[] for _ in self.people]
        for answer in np.flatnonzero(owner >= 0):
            rows[owner[answer]].append(int(answer))
        width = max(1, *map(len, rows))
        return np.array([np.resize(row or [len(owner)], width) for row in rows], np.int64)
