"""A model's layers and their numbers."""

from dataclasses import dataclass

import numpy as np

from neocog._context import Handle
from neocog._library import READOUT, decoded, lib
from neocog._pictures import Floats


@dataclass(frozen=True)
class Layer:
    """One layer: `planes` square planes of `side` × `side` cells."""

    name: str  #: "input", "contrast", "V1", "S1", "C1", "V2", ..., "mix"
    kind: str  #: "input", "contrast", "inhibition", "filter", "pool" or "mix"
    output: str  #: the output function, as the description names it; else ""
    input: int  #: the index of the layer that it reads; -1 for the first
    stage: int
    planes: int
    side: int
    window: int
    needed: range  #: the rows, and equally the columns, that reach the scores


def layers_of(model: Handle) -> tuple[Layer, ...]:
    found = (lib.neocog_model_layer(model, i)[0] for i in range(lib.neocog_model_layers(model)))
    return tuple(
        Layer(
            decoded(x.name),
            decoded(x.kind),
            decoded(x.output),
            x.input,
            x.stage,
            x.planes,
            x.side,
            x.window,
            range(x.needed_first, x.needed_first + x.needed_count),
        )
        for x in found
    )


def _shapes(model: Handle, index: int) -> dict[str, tuple[int, ...]]:
    if index == READOUT:
        rows = (-1, lib.neocog_model_features(model))
        return {"owner": (-1,), "mean": (-1,), "basis": rows, "templates": rows}
    layer = layers_of(model)[index]
    window = (layer.window, layer.window)
    vectors = "start gamma floor surround spread b theta inhibition softness"
    return dict.fromkeys(vectors.split(), (-1,)) | {
        "a": (layer.planes, -1, *window),
        "c": window,
        "d": window,
        "axis": (layer.side, layer.window),
        "m": (layer.planes, -1),
    }


def weights_of(model: Handle, index: int) -> dict[str, Floats]:
    """Copies of all the arrays that a layer, or the read-out, has."""
    arrays = {}
    for name, shape in _shapes(model, index).items():
        if count := lib.neocog_model_array(model, index, name.encode(), None, 0):
            values = np.empty(count, np.float32)
            lib.neocog_model_array(model, index, name.encode(), values.ctypes.data, count)
            arrays[name] = values.reshape(shape)
    return arrays
