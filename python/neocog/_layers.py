"""A model's layers and their numbers."""

import math
from ctypes import byref
from dataclasses import dataclass

import numpy as np

from neocog import _library as c
from neocog._context import Context, Handle
from neocog._library import READOUT, decoded, lib
from neocog._pictures import Bytes, Floats


@dataclass(frozen=True)
class Layer:
    """One layer: `planes` planes, `side` cells high, at the first of its `scales`."""

    name: str  #: "input", "contrast", "V1", "S1", "C1", "V2", ..., "mix"
    kind: str  #: "input", "contrast", "inhibition", "filter", "pool" or "mix"
    output: str  #: the output function, as the description names it; else ""
    input: int  #: the index of the layer that it reads; -1 for the first
    stage: int
    planes: int
    side: int
    window: int
    needed: range  #: the rows, and equally the columns, that reach the scores
    scales: int = 1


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
            x.scales,
        )
        for x in found
    )


def _level_shapes(model: Handle, index: int) -> dict[str, tuple[int, ...]]:
    """Each further scale, or size of window, has its own arrays: a2, a3 and so on."""
    layers = layers_of(model)
    shapes = dict.fromkeys(["gamma", "floor", "surround", "spread", "b", "theta"], (-1,))
    tables: dict[str, tuple[int, ...]] = {}
    for number in ["", *range(2, 33)]:
        window = int(_array(model, index, f"w{number}").sum())
        tables[f"a{number}"] = (-1, layers[index - 1].planes, window, window)
        tables[f"c{number}"] = tables[f"d{number}"] = (window, window)
    return shapes | tables


def _array(model: Handle, index: int, name: str) -> Floats:
    values = np.empty(lib.neocog_model_array(model, index, name.encode(), None, 0), np.float32)
    lib.neocog_model_array(model, index, name.encode(), values.ctypes.data, len(values))
    return values


def _shapes(model: Handle, index: int) -> dict[str, tuple[int, ...]]:
    if index == READOUT:
        rows = (-1, lib.neocog_model_features(model))
        flat = dict.fromkeys(("owner", "mean", "deviation", "bias"), (-1,))
        return flat | {"basis": rows, "templates": rows, "weights": rows}
    layer = layers_of(model)[index]
    window = (layer.window, layer.window)
    if not lib.neocog_model_takes_crops(model):
        return _level_shapes(model, index)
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
    shapes = _shapes(model, index)
    arrays = {name: _array(model, index, name) for name in shapes}
    return {name: values.reshape(shapes[name]) for name, values in arrays.items() if len(values)}


def map_shapes(model: Handle, index: int, width: int) -> list[tuple[int, int, int]]:
    """The planes, height and width of each of a layer's maps, for a picture of that width."""
    maps = (c.Map * c.MAX_MAPS)()
    count = lib.neocog_layer_maps(model, index, width, maps, len(maps))
    return [(x.planes, x.height, x.width) for x in maps[:count]]


def as_c_picture(picture: Bytes) -> c.Picture:
    """It points into the array, which must be contiguous."""
    height, width = picture.shape[:2]
    return c.Picture(picture.ctypes.data, width, height, picture.size // (height * width))


def maps_of(context: Context, model: Handle, index: int, picture: Bytes) -> list[Floats]:
    """A layer's answer to a picture that is as the network takes it."""
    shapes = map_shapes(model, index, picture.shape[1])
    ends = np.cumsum([math.prod(shape) for shape in shapes])
    cells = np.empty(ends[-1], np.float32)
    given = as_c_picture(picture)
    context.call(lib.neocog_picture_activity, model, byref(given), 1, index, cells.ctypes.data)
    return [x.reshape(shape) for x, shape in zip(np.split(cells, ends[:-1]), shapes, strict=True)]


def padded_maps(
    context: Context, model: Handle, index: int, pictures: Bytes | list[Bytes]
) -> list[Floats]:
    """Each map as (n, planes, height, width), with zeros to the right of narrower pictures'."""
    widest = max((picture.shape[1] for picture in pictures), default=1)
    stacks = [np.zeros((len(pictures), *x), np.float32) for x in map_shapes(model, index, widest)]
    lib.neocog_expect(context.handle, len(pictures))
    for row, picture in enumerate(pictures):
        for stack, cells in zip(stacks, maps_of(context, model, index, picture), strict=True):
            if cells.size:
                stack[row, :, :, : cells.shape[2]] = cells
    return stacks
