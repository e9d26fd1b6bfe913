"""Any build's shared library, through functions that every release has.

The Python package cannot serve: it binds one library, and needs all of today's functions in it.
"""

import ctypes
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_void_p
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from comparison import ROOT
from comparison.timing import Timed

CROP_BYTES = 57 * 57
HOST, PINNED, DEVICE = range(3)


class LibraryError(Exception):
    """A library did not load, or a call failed."""


class Crops(ctypes.Structure):
    _fields_ = (("pixels", c_void_p), ("count", c_size_t), ("memory", c_int))


class Part(ctypes.Structure):
    _fields_ = (("kind", c_char_p), ("name", c_char_p), ("available", c_int))


class TrainOptions(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("network", c_char_p))


@dataclass(frozen=True)
class Case:
    """What to time."""

    model: Path
    settings: dict[str, str]  # for neocog_set()
    faces: int

    def __str__(self) -> str:
        backend, threads = self.settings["backend"], self.settings["threads"]
        where = f"cpu × {threads.replace('0', 'all')}" if backend == "cpu" else backend
        batch = "one face" if self.faces == 1 else f"batch {self.faces}"
        return f"{self.model.stem}, {where}, {batch}"


class Library:
    def __init__(self, path: Path) -> None:
        self.path = (path / "libneocog.so" if path.is_dir() else path).resolve()
        try:
            self.c = ctypes.CDLL(str(self.path))
        except OSError as error:
            raise LibraryError(f"{error}; give a folder in which make has run") from error
        self.c.neocog_context_new.restype = c_void_p
        self.c.neocog_error.restype = c_char_p
        self.c.neocog_faces_crops.restype = Crops
        with self._context({}) as (context, stack):
            crops = self.c.neocog_faces_crops(self._read(context, stack, "test.csv"))
            pixels = ctypes.string_at(crops.pixels, crops.count * CROP_BYTES)
        self.pixels = np.frombuffer(pixels, np.uint8)

    def _call(self, name: str, context: c_void_p, *arguments: Any) -> None:
        if getattr(self.c, f"neocog_{name}")(context, *arguments):
            why = self.c.neocog_error(context).decode(errors="replace")
            raise LibraryError(f"{self.path}: {why}")

    @contextmanager
    def _context(self, settings: dict[str, str]) -> Iterator[tuple[c_void_p, ExitStack]]:
        """A context, and a stack for whatever must be freed before it."""
        with ExitStack() as stack:
            context = c_void_p(self.c.neocog_context_new())
            stack.callback(self.c.neocog_context_free, context)
            for name, value in settings.items():
                self._call("set", context, name.encode(), value.encode())
            yield context, stack

    def _read(self, context: c_void_p, stack: ExitStack, orl_list: str) -> c_void_p:
        faces, path = c_void_p(), ROOT / "datasets/orl" / orl_list
        self._call("faces_read", context, bytes(path), None, byref(faces))
        stack.callback(self.c.neocog_faces_free, faces)
        return faces

    def _allocate(self, context: c_void_p, stack: ExitStack, kind: int, size: int) -> c_void_p:
        memory = c_void_p()
        self._call("memory_new", context, kind, c_size_t(size), byref(memory))
        stack.callback(self.c.neocog_memory_free, context, kind, memory)
        return memory

    def backends(self) -> list[str]:
        """Those that can run here."""
        found = []

        def keep(_user: None, part: Any) -> None:
            if part.contents.available:
                found.append(part.contents.name.decode())

        callback = ctypes.CFUNCTYPE(None, c_void_p, POINTER(Part))(keep)
        self.c.neocog_list_parts(b"backend", callback, None)
        return found

    def train(self, network: str, path: Path) -> None:
        """Saves a model of ORL's 40 people."""
        with self._context({"backend": "cpu"}) as (context, stack):
            faces, model = self._read(context, stack, "train.csv"), c_void_p()
            options = TrainOptions(ctypes.sizeof(TrainOptions), network.encode())
            self._call("train", context, faces, byref(options), byref(model))
            stack.callback(self.c.neocog_model_free, model)
            self._call("model_save", context, model, bytes(path))

    @contextmanager
    def scoring(self, case: Case) -> Iterator[Timed]:
        """From crops to scores in host memory. A GPU's batch starts on the GPU."""
        on_gpu = case.settings["backend"].startswith("cuda") and case.faces > 1
        with self._context(case.settings) as (context, stack):
            model = c_void_p()
            self._call("model_load", context, bytes(case.model), byref(model))
            stack.callback(self.c.neocog_model_free, model)
            size, kind = case.faces * CROP_BYTES, DEVICE if on_gpu else HOST
            pixels = self._allocate(context, stack, kind, size)
            for first in range(0, size, len(self.pixels)):
                part = c_size_t(min(size - first, len(self.pixels)))
                to = c_void_p((pixels.value or 0) + first)
                self._call("memory_copy", context, to, self.pixels.ctypes, part)
            size = 4 * case.faces * self.c.neocog_model_people(model)
            scores = self._allocate(context, stack, PINNED if on_gpu else HOST, size)
            # The first call prepares the network.
            self._call("scores", context, model, Crops(pixels.value, 1, kind), scores)
            arguments = (model, Crops(pixels.value, case.faces, kind), scores)
            call = partial(self.c.neocog_scores, context, *arguments)
            yield Timed(call, case.faces)
            self._call("scores", context, *arguments)  # a call that fails is never fast
