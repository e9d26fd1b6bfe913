"""neocog's side, through the C functions themselves so that Python adds as little as it can."""

import ctypes
from ctypes import byref
from functools import partial

import numpy as np

import neocog
from comparison.timing import Timed
from neocog import _library as c
from neocog._context import Context, Handle
from neocog._library import decoded, lib
from neocog._pictures import Bytes, Floats

BATCHES = {"cuda": (16384, 65536), "cpu": (64, 256)}


def repeated(crops: Bytes, count: int) -> Bytes:
    return np.resize(crops, (count, *crops.shape[1:]))


class Ours:
    """A model on one back end."""

    def __init__(self, model: neocog.Model, device: str, threads: int) -> None:
        self.model, self.people = model._handle, len(model.people)
        self.stages = model.layers[-1].stage
        self.context = Context({"backend": "cuda" if device == "cuda" else "cpu"})
        self.context.call(lib.neocog_set, b"threads", str(threads).encode())
        self.memory = c.DEVICE if device == "cuda" else c.HOST

    def place(self, crops: Bytes, memory: int | None = None) -> c.Crops:
        """A copy of the crops, by default where the back end computes."""
        kind = self.memory if memory is None else memory
        pixels = Handle(partial(lib.neocog_memory_free, self.context.handle, kind))
        self.context.call(lib.neocog_memory_new, kind, crops.nbytes, byref(pixels))
        self.context.call(lib.neocog_memory_copy, pixels, crops.ctypes.data, crops.nbytes)
        placed = c.Crops(pixels.value, len(crops), kind)
        placed.owner = pixels
        return placed

    def scores(self, crops: Bytes) -> Floats:
        scores = np.full((len(crops), self.people), np.nan, np.float32)
        self.context.call(lib.neocog_scores, self.model, self.place(crops), scores.ctypes.data)
        return scores

    def naming(self, crops: c.Crops) -> Timed:
        """From the crops to each one's person and score in host memory."""
        people, best = (ctypes.c_int32 * crops.count)(), (c.Candidate * crops.count)()
        arguments = (self.model, crops, None, people, best)
        recognize = partial(lib.neocog_recognize, self.context.handle, *arguments)

        def call() -> None:
            if recognize():
                raise neocog.Error(decoded(lib.neocog_error(self.context.handle)))

        call()
        return Timed(call, crops.count)

    def operations(self, crops: Bytes) -> float:
        """Multiplications and additions that the back end does for one face."""
        costs = (c.StageCost * (self.stages + 1))(c.StageCost())
        self.context.call(lib.neocog_profile, self.model, self.place(crops), costs, len(costs))
        return float(sum(cost.operations - cost.saved for cost in costs))

    def kernels(self) -> str:
        return decoded(lib.neocog_kernels_used(self.context.handle))
