"""Exported networks: running them on arrays, and classifying pictures."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from ctypes import byref
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, takewhile
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from neocog import _graph_library as c
from neocog._checks import StrPath, encoded, encoded_path, in_range
from neocog._context import Context, Contexts, Handle, Settings, warn
from neocog._errors import ArgumentError, Error, error_for
from neocog._library import decoded, lib
from neocog._pictures import Files, Floats, Pictures, gather

if TYPE_CHECKING:
    from typing_extensions import Unpack

Inputs: TypeAlias = "ArrayLike | Mapping[str, ArrayLike]"


class Value(NamedTuple):
    """A named tensor of a graph."""

    name: str
    operator: str  #: of the node that makes it; "" for an input or a constant
    shape: tuple[int | None, ...] | None  #: as far as it is known at loading; None is open


class TimedLayer(NamedTuple):
    """Nodes that run as one. Their names and operators are joined by "+"."""

    name: str
    operator: str
    shape: tuple[int, ...]  #: of its output, for one picture
    seconds: float  #: for the whole batch
    operations: float  #: multiplications and additions, for the whole batch
    kernel: str


class Prediction(NamedTuple):
    index: int  # type: ignore[assignment]  # it hides the tuple's method
    label: str | None
    score: float  #: a probability


@dataclass(frozen=True)
class Classified:
    """One picture's outcome."""

    file: str | None  #: None for a picture in memory
    candidates: tuple[Prediction, ...]  #: best first; none if the picture failed
    scores: Floats = field(repr=False, compare=False)  #: of every class
    layers: tuple[TimedLayer, ...] = field(default=(), repr=False, compare=False)
    error: Error | None = None


class Preprocessing(TypedDict, total=False):
    """How a picture becomes the network's input, as the options of `neocog classify` say it.

    What is left out follows `inputs`, or else the file's metadata, or else "imagenet". `channels`
    is the network's order: pictures that you give as arrays are RGB.
    """

    inputs: Literal["imagenet", "caffe", "unit"]
    mean: float | Sequence[float]
    std: float | Sequence[float]
    channels: Literal["rgb", "bgr"]
    fit: Literal["stretch", "crop"]
    crop: float
    filter: Literal["bilinear", "bicubic"]
    sides: int | tuple[int, int]


def _each(function: Callable[[Handle, int], Any], owner: Handle) -> Iterator[Any]:
    """What a function of the library gives for each index, until it gives NULL."""
    return (x.contents for x in takewhile(bool, (function(owner, index) for index in count())))


def _dims(shape: c.Shape) -> tuple[int, ...]:
    return tuple(shape.dims[: shape.rank])


def _value(value: c.Value) -> Value:
    dims = tuple(None if x == c.OPEN else x for x in _dims(value.shape))
    known = value.shape.rank != c.OPEN
    return Value(decoded(value.name), decoded(value.operator_name), dims if known else None)


def timed_layers(context: Context) -> Iterator[TimedLayer]:
    for x in _each(lib.neocog_graph_timed_layer, context.handle):
        name, operators, kernel = map(decoded, (x.name, x.operators, x.kernel))
        yield TimedLayer(name, operators, _dims(x.shape), x.seconds, x.operations, kernel)


def describe_array(name: str | None, array: Floats) -> c.Array:
    """The library's view of a row-major array, which must outlive it."""
    in_range("an array's rank", array.ndim, 0, c.MAX_RANK)
    in_range("an array's longest axis", max(array.shape, default=0), 0)
    shape = c.Shape(array.ndim, array.shape)
    return c.Array(None if name is None else encoded(name), shape, array.ctypes.data)


def make_call(inputs: Sequence[c.Array], outputs: Sequence[str]) -> c.GraphCall:
    return c.GraphCall(
        inputs=(c.Array * len(inputs))(*inputs),
        input_count=len(inputs),
        outputs=(c.Array * len(outputs))(*(c.Array(encoded(name)) for name in outputs)),
        output_count=len(outputs),
    )


class _Call(NamedTuple):
    """A call of the library for arrays of known shapes. Only their addresses are left to set."""

    pointer: Any
    inputs: list[c.Array]
    outputs: list[tuple[str, c.Array, tuple[int, ...]]]


def _row_major(values: ArrayLike) -> Floats:
    array = np.asarray(values, np.float32, order="C")
    return array if array.flags.aligned else array.copy()


def _classify_options(top: int, layers: bool, settings: Preprocessing) -> c.ClassifyOptions:
    if unknown := settings.keys() - Preprocessing.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    texts = {
        name: encoded(",".join(map(str, np.ravel(np.array(value)))))
        for name, value in settings.items()
        if value is not None
    }
    return c.ClassifyOptions(top=in_range("top", top, 1), layers=bool(layers), **texts)


def _classified(context: Context, result: c.Classification, layers: bool) -> Classified:
    file = None if result.file is None else os.fsdecode(result.file)
    if result.error is not None:
        error = error_for(result.status, decoded(result.error))
        return Classified(file, (), np.empty(0, np.float32), error=error)
    candidates = tuple(
        Prediction(x.index, None if x.label is None else decoded(x.label), x.score)
        for x in result.candidates[: result.candidate_count]
    )
    scores = np.ctypeslib.as_array(result.scores, (result.class_count,)).copy()
    return Classified(file, candidates, scores, tuple(timed_layers(context)) if layers else ())


def _relabelled(outcome: Classified, labels: Sequence[str]) -> Classified:
    if outcome.error is None and len(labels) != len(outcome.scores):
        raise ArgumentError(
            f"there are {len(labels)} labels and {len(outcome.scores)} classes; give one for each"
        )
    candidates = tuple(x._replace(label=labels[x.index]) for x in outcome.candidates)
    return replace(outcome, candidates=candidates)


class Graph:
    """A network from an ONNX file. Get one from load_graph(); any number of threads may share it.

    Wherever a method takes `inputs`, that is an array, or a dictionary of arrays by their inputs'
    names. Their first axis is a batch of any length, even if the file says 1.
    """

    def __init__(self, handle: Handle, contexts: Contexts) -> None:
        self._handle = handle
        self._contexts = contexts
        self._last_call: dict[tuple[object, ...], _Call] = {}

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(x.name for x in side) for side in (self.inputs, self.outputs))
        return f"<neocog.Graph {inputs} -> {outputs}>"

    def using(self, **settings: Unpack[Settings]) -> Graph:
        """The same graph with other Settings, such as backend="cuda" or threads=1."""
        return Graph(self._handle, Contexts(self._contexts.settings | settings))

    @cached_property
    def inputs(self) -> tuple[Value, ...]:
        return tuple(map(_value, _each(lib.neocog_graph_input, self._handle)))

    @cached_property
    def outputs(self) -> tuple[Value, ...]:
        return tuple(map(_value, _each(lib.neocog_graph_output, self._handle)))

    @cached_property
    def values(self) -> tuple[Value, ...]:
        """Every tensor that run() can give."""
        return tuple(map(_value, _each(lib.neocog_graph_value, self._handle)))

    @property
    def metadata(self) -> dict[str, str]:
        keys = (lib.neocog_graph_metadata_key(self._handle, index) for index in count())
        return {
            decoded(key): decoded(lib.neocog_graph_metadata(self._handle, key))
            for key in takewhile(lambda key: key is not None, keys)
        }

    @property
    def backend_used(self) -> str:
        """The back end that ran the last batch; "" before the first."""
        return self._contexts.backend_used

    def _run(
        self, context: Context, function: Any, inputs: Inputs, outputs: Sequence[str]
    ) -> dict[str, Floats]:
        named: Any = inputs.items() if isinstance(inputs, Mapping) else [(None, inputs)]
        arrays = {name: _row_major(array) for name, array in named}
        key = (*outputs, *[(name, array.shape) for name, array in arrays.items()])
        # Describing a call takes longer than a small network does, so the last one is used again.
        # It is taken out meanwhile, since another thread may want the same.
        call = self._last_call.pop(key, None) or self._describe_call(context, arrays, outputs)
        for described, array in zip(call.inputs, arrays.values(), strict=True):
            described.values = array.ctypes.data
        results = {}
        for name, described, shape in call.outputs:
            results[name] = np.empty(shape, np.float32)
            described.values = results[name].ctypes.data
        context.call(function, self._handle, call.pointer)
        self._last_call = {key: call}
        return results

    def _describe_call(
        self, context: Context, arrays: Mapping[str | None, Floats], outputs: Sequence[str]
    ) -> _Call:
        call = make_call([describe_array(*item) for item in arrays.items()], outputs)
        context.call(lib.neocog_graph_shapes, self._handle, byref(call))
        results = zip(outputs, call.outputs[: len(outputs)], strict=True)
        return _Call(
            byref(call), call.inputs[: len(arrays)], [(n, x, _dims(x.shape)) for n, x in results]
        )

    def run(self, inputs: Inputs, outputs: str | Sequence[str] | None = None) -> dict[str, Floats]:
        """The graph's outputs by name, or those of its values that `outputs` names."""
        if outputs is None:
            outputs = [x.name for x in self.outputs]
        names = [outputs] if isinstance(outputs, str) else list(outputs)
        results: dict[str, Floats] = {}
        with self._contexts.borrow() as context:
            for first in range(0, len(names), c.MAX_OUTPUTS):
                some = names[first : first + c.MAX_OUTPUTS]
                results |= self._run(context, lib.neocog_graph_run, inputs, some)
        return results

    def __call__(self, inputs: Inputs, output: str | None = None) -> Floats:
        """The first output, or the value of that name."""
        name = self.outputs[0].name if output is None else output
        return self.run(inputs, name)[name]

    def profile(self, inputs: Inputs) -> list[TimedLayer]:
        """Runs the graph once, and times each layer. A first run also pays for touching memory."""
        with self._contexts.borrow() as context:
            self._run(context, lib.neocog_graph_profile, inputs, [x.name for x in self.outputs])
            return list(timed_layers(context))

    def classify(
        self,
        pictures: Pictures,
        *,
        top: int = 5,
        labels: StrPath | Sequence[str] | None = None,
        layers: bool = False,
        white: float | None = None,
        **preprocessing: Unpack[Preprocessing],
    ) -> list[Classified]:
        """An outcome for each picture, in order. Paths may name folders and lists too.

        `labels` is a file or a list of names. With `layers`, each picture runs alone and is timed.
        `white` is as in Reading. A picture that fails is warned of, unless there was no other.
        """
        options = _classify_options(top, layers, preprocessing)
        if isinstance(labels, str | bytes | os.PathLike):
            options.labels, labels = encoded_path(labels), None
        outcomes: list[Classified] = []
        with self._contexts.borrow() as context:

            def keep(result: Any) -> None:
                outcome = _classified(context, result.contents, layers)
                outcomes.append(outcome if labels is None else _relabelled(outcome, labels))

            callback = c.ClassificationFunction(lambda _, x: context.listener.guarded(keep, x))
            for source in gather(pictures, {"white": white}):
                files = isinstance(source, Files)
                function = lib.neocog_classify_files if files else lib.neocog_classify_images
                given = (source.pointer, source.count, byref(options))
                context.run(function, self._handle, *given, callback, None)
        for error in (errors := [x.error for x in outcomes if x.error]):
            if len(errors) == len(outcomes):
                raise error
            warn(str(error))
        return outcomes


def load_graph(network: str | os.PathLike[str] | bytes, **settings: Unpack[Settings]) -> Graph:
    """Loads an ONNX file, from its path or from its bytes."""
    contexts, handle = Contexts(settings), Handle(lib.neocog_graph_free)
    with contexts.borrow() as context:
        if isinstance(network, bytes):
            context.call(lib.neocog_graph_from_bytes, network, len(network), byref(handle))
        else:
            context.call(lib.neocog_graph_load, encoded_path(network), byref(handle))
    return Graph(handle, contexts)
