"""The pretrained models: neocog_fetch.h."""

import ctypes
import os
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any, Literal, NamedTuple

from neocog._checks import encoded
from neocog._context import Context, Progress
from neocog._library import Sized, _all, decoded, lib


class _Listed(ctypes.Structure):
    _fields_ = (
        *_all(c_char_p, "name purpose licence file"),
        ("bytes", c_size_t),
        *_all(c_char_p, "sha256 address path state"),
    )


class _FetchOptions(Sized):
    _fields_ = (("size", c_size_t), ("mirror", c_char_p))


_ListedFunction = CFUNCTYPE(None, c_void_p, POINTER(_Listed))
lib.neocog_list_pretrained.argtypes = (c_void_p, _ListedFunction, c_void_p)
lib.neocog_list_pretrained.restype = c_int
lib.neocog_fetch.argtypes = (c_void_p, c_char_p, POINTER(_FetchOptions))
lib.neocog_fetch.restype = c_int


class Pretrained(NamedTuple):
    name: str
    purpose: str
    licence: str
    bytes: int
    sha256: str
    address: str  #: the first that `fetch` tries
    path: Path  #: where it lies, or belongs
    state: Literal["ready", "missing", "damaged"]


def pretrained() -> dict[str, Pretrained]:
    """The pretrained models by name, as `neocog fetch` lists them. This downloads nothing."""
    found = {}

    def keep(_user: None, pointer: Any) -> None:
        x = pointer.contents
        found[decoded(x.name)] = Pretrained(
            decoded(x.name),
            decoded(x.purpose),
            decoded(x.licence),
            x.bytes,
            decoded(x.sha256),
            decoded(x.address),
            Path(os.fsdecode(x.path)),
            x.state.decode(),
        )

    Context({}).call(lib.neocog_list_pretrained, _ListedFunction(keep), None)
    return found


def fetch(name: str, *, mirror: str | None = None, progress: Progress | None = None) -> Path:
    """Downloads a pretrained model unless it is there, and returns the path of its file.

    `mirror` is a URL that serves URL/FILE, in the makers' place. `progress` counts kilobytes.
    """
    options = _FetchOptions(mirror=None if mirror is None else encoded(mirror))
    Context({}).run(lib.neocog_fetch, encoded(name), options, progress=progress)
    return pretrained()[name].path
