"""From paths, files' bytes, arrays and PIL images to what the library takes."""

from __future__ import annotations

import contextlib
import ctypes
import io
import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import IO, TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, cast

import numpy as np
from numpy.typing import NDArray

from neocog import _library as c
from neocog._checks import (
    INT_MAX,
    PATH_MAX,
    StrPath,
    brief,
    chosen,
    encoded,
    encoded_path,
    in_range,
)
from neocog._errors import ArgumentError

if TYPE_CHECKING:
    import PIL.Image

Bytes: TypeAlias = NDArray[np.uint8]
Floats: TypeAlias = NDArray[np.float32]
Picture: TypeAlias = "StrPath | bytearray | memoryview | IO[bytes] | NDArray[Any] | PIL.Image.Image"
Pictures: TypeAlias = "Picture | Iterable[Picture]"

# The one format whose files may lack a NUL, and so could pass for a path.
_PNM_START = re.compile(rb"P[1-7]\s+[\d#W]")
# Floats that are no brighter than this are too bright for 0 to 1, and too dark for 0 to 255.
_DIM = 16


class Reading(TypedDict, total=False):
    """How pictures are taken in. What is left out follows the model, or else the pictures.

    faces     "whole": each picture is a face; "detect": search it for faces; "auto"
    detector  "yunet", a cascade's XML or YuNet's ONNX, in place of the network's own choice
    min_face  the smallest face to look for, in pixels
    label     in a flat folder, a POSIX regex whose group captures the person
    column    in a list, the person's column: its heading, or its number from 1
    channels  the order of a colour array's last axis: "rgb" (the default) or OpenCV's "bgr"
    white     the value of white in an array that is not uint8, such as 1.0, 255 or 65535
    """

    faces: Literal["auto", "whole", "detect"]
    detector: StrPath | None
    min_face: int
    label: str
    column: str | int | None
    channels: Literal["rgb", "bgr"]
    white: float | None


def read_options(
    reading: Reading, like: ctypes.c_void_p | None, network: StrPath | None = None
) -> c.ReadOptions:
    if unknown := reading.keys() - Reading.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {brief(min(unknown))}")
    detector, label, column = reading.get("detector"), reading.get("label"), reading.get("column")
    return c.ReadOptions(
        faces=chosen("faces", reading.get("faces", "auto"), c.FACE_MODES),
        min_face=in_range("min_face", reading.get("min_face", 0), 0),
        detector=None if detector is None else encoded_path(detector),
        label_pattern=None if label is None else encoded(label),
        column=None if column is None else encoded(str(column)),
        like=like.value if like else None,
        network=None if network is None else encoded_path(network),
    )


def _guess_white(array: NDArray[Any], low: float, high: float) -> float:
    if low >= 0 and high <= 255:
        if array.dtype.kind != "f" or high >= _DIM or high == 0:
            return 255
        whole = np.array_equal(array, np.rint(array))
        if high <= 1 and not whole:
            return 1
        if high > 1 and whole:
            return 255
    raise ArgumentError(
        f"the range of these {array.dtype} pixels, {low:g} to {high:g}, is ambiguous; "
        "give uint8 pixels, or say which value is white, as in white=1.0 or white=255"
    )


def as_bytes(array: NDArray[Any], white: float | None) -> Bytes:
    """Pixels from 0 to 255. Overshoot, as from resampling, is clipped once `white` is stated."""
    if array.dtype == np.uint8 or array.size == 0:
        return array.astype(np.uint8, copy=False)
    if array.dtype.kind not in "fiu":
        raise ArgumentError(f"pixels cannot be of type {array.dtype.name}; give uint8 pixels")
    low, high = float(array.min()), float(array.max())
    if not np.isfinite([low, high]).all():
        raise ArgumentError("the pixels hold NaN or infinity; give finite values")
    if white is None:
        white = _guess_white(array, low, high)
    elif not (0 < white < np.inf and -0.5 * white <= low and high <= 1.5 * white):
        raise ArgumentError(
            f"the pixels run from {low:g} to {high:g}, not from 0 to white={brief(white)}"
        )
    scaled = np.multiply(array, 255 / white, dtype=np.float32)
    return np.asarray(np.rint(scaled.clip(0, 255, out=scaled), out=scaled), np.uint8)


@dataclass
class Stack:
    """Pictures of one size: pixels[picture, row, column, channel], with packed rows."""

    pixels: Bytes
    format: int

    @staticmethod
    def of_array(source: object, reading: Reading) -> Stack:
        array = np.asarray(source)
        if array.ndim in (1, 2) and array.shape[-1] == c.CROP_BYTES:
            array = array.reshape(-1, c.SIDE, c.SIDE)
        if array.ndim == 2 or (array.ndim == 3 and array.shape[-1] > 4):
            array = array[..., None]
        if array.ndim == 3:
            array = array[None]
        if array.ndim != 4 or array.shape[-1] not in (1, 3, 4) or 0 in array.shape[1:]:
            raise ArgumentError(
                f"an array of shape {np.shape(np.asarray(source))} is not a picture; give (h, w), "
                f"(h, w, 3 or 4), a stack of either, or (n, {c.CROP_BYTES})"
            )
        in_range("a picture's side", max(array.shape[1:]), 1)
        orders = {"rgb": {3: c.RGB, 4: c.RGBA}, "bgr": {3: c.BGR, 4: c.BGRA}}
        formats = chosen("channels", reading.get("channels", "rgb"), orders)
        pixels = np.ascontiguousarray(as_bytes(array, reading.get("white")))
        return Stack(pixels, formats.get(array.shape[-1], c.GREY))

    @staticmethod
    def of_pil(image: PIL.Image.Image, reading: Reading) -> Stack:
        from PIL import ImageOps

        image = ImageOps.exif_transpose(image) or image
        white = 65535 if image.mode.startswith("I;16") else reading.get("white")
        if image.mode not in ("L", "RGB", "RGBA", "F") and not image.mode.startswith("I"):
            image = image.convert("RGBA")
        return Stack.of_array(np.atleast_3d(np.asarray(image)), {"white": white})


def is_path(picture: object) -> bool:
    """Bytes are a path if they can be one, and otherwise a file's content."""
    if isinstance(picture, bytes):
        possible = 0 < len(picture) < PATH_MAX and b"\0" not in picture
        return possible and (not _PNM_START.match(picture) or os.path.lexists(picture))
    return isinstance(picture, str | os.PathLike)


def _is_content(picture: object) -> bool:
    return isinstance(picture, bytes | bytearray | memoryview) or hasattr(picture, "read")


def _content(picture: Any) -> bytes:
    """A picture file's bytes. A file object is read from its start if it can be, as Pillow does."""
    if not hasattr(picture, "read"):
        return bytes(picture)
    if isinstance(picture, io.TextIOBase):
        raise TypeError("the picture's file is open as text; open it with mode 'rb'")
    with contextlib.suppress(AttributeError, OSError):
        picture.seek(0)
    return memoryview(picture.read()).tobytes()


def _is_pil(picture: object) -> bool:
    module = sys.modules.get("PIL.Image")
    return module is not None and isinstance(picture, module.Image)


def _is_array(picture: object) -> bool:
    """True for NumPy's arrays and their like, unless they hold paths or other pictures."""
    kind = getattr(getattr(picture, "dtype", None), "kind", "f")
    return hasattr(picture, "__array__") and kind not in "OUS"


def in_memory(picture: Any, reading: Reading) -> Stack | bytes:
    if _is_content(picture):
        return _content(picture)
    if _is_pil(picture):
        return Stack.of_pil(picture, reading)
    if _is_array(picture) or isinstance(picture, list):
        return Stack.of_array(picture, reading)
    raise TypeError(
        "a picture is a path, bytes, a binary file, an array or a PIL image, "
        f"not {type(picture).__name__}"
    )


def texts(strings: Sequence[bytes]) -> ctypes.Array[ctypes.c_char_p]:
    array = (ctypes.c_char_p * len(strings))()
    array[:] = list(strings)
    return array


class Files:
    """Paths, ready for the library."""

    def __init__(self, paths: Sequence[StrPath]) -> None:
        self.count = len(paths)
        self.pointer: Any = texts([encoded_path(path) for path in paths])
        self.scan, self.collect = c.lib.neocog_scan_files, c.lib.neocog_faces_from_files


class Images:
    """Pictures in memory, ready for the library. It reads them where they lie."""

    def __init__(self, items: list[Stack | bytes]) -> None:
        self.items = items  # pixels, and picture files
        self.count = sum(len(item.pixels) if isinstance(item, Stack) else 1 for item in items)
        self.scan, self.collect = c.lib.neocog_scan_images, c.lib.neocog_faces_from_images

    @cached_property
    def pointer(self) -> Any:
        images = cast(Any, c.Image * self.count)()
        images.owned = [self.items]  # they must last as long as a call that has the pointer
        records = np.frombuffer(images, np.dtype(c.Image))
        records["size"] = ctypes.sizeof(c.Image)
        for item in self.items:
            if isinstance(item, bytes):
                own, records = records[:1], records[1:]
                own["file"] = ctypes.cast(ctypes.c_char_p(item), ctypes.c_void_p).value
                own["file_size"] = len(item)
                continue
            count, height, width, channels = item.pixels.shape
            own, records = records[:count], records[count:]
            own["pixels"] = item.pixels.ctypes.data + np.arange(count) * height * width * channels
            own["width"], own["height"], own["format"] = width, height, item.format
        return images

    def as_crops(self) -> Bytes | None:
        """The pixels, if every picture is 57×57 and grey already."""
        arrays = [item.pixels for item in self.items if isinstance(item, Stack)]
        if len(arrays) < len(self.items) or any(x.shape[1:] != (c.SIDE, c.SIDE, 1) for x in arrays):
            return None
        return (arrays[0] if len(arrays) == 1 else np.concatenate(arrays))[..., 0]

    def set_boxes(self, boxes: Iterable[Sequence[int]]) -> None:
        """Says where the faces of the one picture are."""
        table = np.asarray(list(boxes))
        if table.ndim != 2 or table.shape[1] != 4 or not (abs(table) <= INT_MAX).all():
            raise ArgumentError("boxes must be one or more of (x, y, width, height)")
        table = np.ascontiguousarray(np.rint(table), np.int32)
        self.pointer.owned.append(table)
        self.pointer[0].boxes, self.pointer[0].box_count = table.ctypes.data, len(table)


Source: TypeAlias = Files | Images


def gather(pictures: Pictures, reading: Reading) -> list[Source]:
    """Takes one picture, a stack or an iterable, and gives its runs of files and of images."""
    alone = any(is_one(pictures) for is_one in (is_path, _is_content, _is_pil, _is_array))
    items: Iterable[Any] = pictures if isinstance(pictures, Iterable) and not alone else [pictures]
    return [
        Files(list(run)) if paths else Images([in_memory(picture, reading) for picture in run])
        for paths, run in groupby(items, is_path)
    ]
