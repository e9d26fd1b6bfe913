"""neocog.h in ctypes. Every call through it releases the GIL."""

import ctypes
import os
from ctypes import (
    CFUNCTYPE,
    POINTER,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int32,
    c_size_t,
    c_ssize_t,
    c_uint32,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from typing import Any

SONAME = "libneocog.so.1"
SIDE = 57
CROP_BYTES = SIDE * SIDE
POINTS = 5
NOBODY = -1
READOUT = -1
MAX_MAPS = 256
HOST, PINNED, DEVICE = range(3)
GREY, RGB, BGR, RGBA, BGRA = range(5)
WARNING = 1
FACE_MODES = {"auto": 0, "whole": 1, "detect": 2}
VIDEOS_NAMED, VIDEOS_ALL = 1, 2
LABELS_NEEDED, LABELS_OPTIONAL = 1, 2
REALS = {"single": 4, "real48": 6, "double": 8, "extended": 10}


class Sized(ctypes.Structure):
    """A structure that the caller fills: it begins with its own size, as NEOCOG_INIT sets it."""

    def __init__(self, **members: Any) -> None:
        super().__init__(size=ctypes.sizeof(self), **members)


def _all(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Part(ctypes.Structure):
    _fields_ = (*_all(c_char_p, "kind name"), ("available", c_int), ("detail", c_char_p))


class Crops(ctypes.Structure):
    _fields_ = (("pixels", c_void_p), ("count", c_size_t), ("memory", c_int))


class Picture(ctypes.Structure):
    _fields_ = (("pixels", c_void_p), *_all(c_int, "width height channels"))


class ReadOptions(Sized):
    _fields_ = (
        ("size", c_size_t),
        *_all(c_int, "faces min_face"),
        *_all(c_char_p, "detector label_pattern"),
        ("like", c_void_p),
        ("labels", c_int),
        *_all(c_char_p, "column network"),
    )


class Box(ctypes.Structure):
    _fields_ = _all(c_int32, "x y width height")


class Image(Sized):
    _fields_ = (
        ("size", c_size_t),
        ("pixels", c_void_p),
        *_all(c_int, "width height"),
        ("stride", c_ssize_t),
        *_all(c_int, "format memory"),
        ("boxes", c_void_p),
        ("box_count", c_size_t),
        ("file", c_void_p),
        ("file_size", c_size_t),
    )


class TrainOptions(Sized):
    _fields_ = (
        ("size", c_size_t),
        ("network", c_char_p),
        ("from_", c_void_p),
        ("seed", c_uint64),
        ("false_accept", c_double),
        ("strangers", c_void_p),
    )


class Layer(ctypes.Structure):
    _fields_ = (
        *_all(c_char_p, "name kind output"),
        *_all(c_int, "input stage planes side window needed_first needed_count scales"),
    )


class Map(ctypes.Structure):
    _fields_ = _all(c_int, "planes height width")


class Candidate(ctypes.Structure):
    _fields_ = (("person", c_int32), ("score", c_float))


class MatchOptions(Sized):
    _fields_ = (("size", c_size_t), *_all(c_int, "top has_threshold"), ("threshold", c_float))


class Verdict(ctypes.Structure):
    _fields_ = (("same", c_int), *_all(c_float, "score threshold"))


class Face(ctypes.Structure):
    _fields_ = (
        ("box", Box),
        ("crop", c_void_p),
        ("person", c_int32),
        ("candidate_count", c_int),
        ("candidates", POINTER(Candidate)),
        ("points", c_float * 2 * POINTS),
        *_all(c_float, "confidence quality"),
        ("aligned", Picture),
        ("vector", c_void_p),
        ("vector_length", c_size_t),
        *_all(c_int32, "track is_best"),
        *_all(c_double, "time start end"),
    )


class Result(ctypes.Structure):
    _fields_ = (
        ("index", c_size_t),
        *_all(c_char_p, "file label"),
        ("status", c_int),
        ("error", c_char_p),
        *_all(c_int, "width height"),
        ("face_count", c_size_t),
        ("faces", POINTER(POINTER(Face))),
        ("source", c_void_p),
        *_all(c_int, "is_video continues"),
        ("time", c_double),
    )


class ScanOptions(Sized):
    _fields_ = (
        ("size", c_size_t),
        ("read", POINTER(ReadOptions)),
        ("match", POINTER(MatchOptions)),
        *_all(c_size_t, "share shares"),
        ("live", c_int),
        ("vectors", c_size_t),
        *_all(c_int, "videos tracks tagged"),
    )


class StageCost(Sized):
    _fields_ = (
        ("size", c_size_t),
        *_all(c_double, "seconds operations"),
        ("bytes", c_size_t),
        *_all(c_int, "block_x block_y blocks"),
        ("saved", c_double),
    )


NoticeFunction = CFUNCTYPE(None, c_void_p, c_int, c_char_p)
ProgressFunction = CFUNCTYPE(c_int, c_void_p, c_char_p, c_size_t, c_size_t)
PartFunction = CFUNCTYPE(None, c_void_p, POINTER(Part))
ResultFunction = CFUNCTYPE(c_int, c_void_p, POINTER(Result))

# Each function's result, then its arguments. _P is any pointer but text, and _S a status.
_P, _S, _TEXT = c_void_p, c_int, c_char_p
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "version": (_TEXT,),
    "context_new": (_P,),
    "context_free": (None, _P),
    "error": (_TEXT, _P),
    "set": (_S, _P, _TEXT, _TEXT),
    "on_notice": (None, _P, _P, _P),
    "on_progress": (None, _P, _P, _P),
    "backend_used": (_TEXT, _P),
    "kernels_used": (_TEXT, _P),
    "list_parts": (None, _TEXT, PartFunction, _P),
    "memory_new": (_S, _P, c_int, c_size_t, _P),
    "memory_free": (None, _P, c_int, _P),
    "memory_copy": (_S, _P, _P, _P, c_size_t),
    "faces_free": (None, _P),
    "faces_read": (_S, _P, _TEXT, _P, _P),
    "faces_from_files": (_S, _P, _P, _P, c_size_t, _P, _P),
    "faces_from_images": (_S, _P, _P, _P, c_size_t, _P, _P),
    "faces_count": (c_size_t, _P),
    "faces_crops": (Crops, _P),
    "faces_picture": (Picture, _P, c_size_t),
    "faces_person": (c_int32, _P, c_size_t),
    "faces_name": (_TEXT, _P, c_int32),
    "train": (_S, _P, _P, _P, _P),
    "enroll": (_S, _P, _P, _P, _P),
    "remove": (_S, _P, _P, _TEXT, _P),
    "remove_picture": (_S, _P, _P, _TEXT, c_uint32, _P),
    "remove_strangers": (_S, _P, _P, _TEXT, _P),
    "remove_stranger_picture": (_S, _P, _P, c_uint32, _P),
    "model_load": (_S, _P, _TEXT, _P),
    "model_save": (_S, _P, _P, _TEXT),
    "model_free": (None, _P),
    "lock_new": (_S, _P, _TEXT, _P),
    "lock_free": (None, _P),
    "model_export": (_S, _P, _P, _TEXT, c_int),
    "model_network": (_TEXT, _P),
    "model_description": (_TEXT, _P),
    "model_people": (c_int32, _P),
    "model_name": (_TEXT, _P, c_int32),
    "model_threshold": (c_float, _P),
    "model_threshold_method": (_TEXT, _P),
    "model_features": (c_size_t, _P),
    "model_weights": (_TEXT, _P),
    "model_input": (Picture, _P),
    "model_takes_crops": (c_int, _P),
    "model_takes_whole": (c_int, _P),
    "model_readout": (_TEXT, _P),
    "model_pictures": (_P, _P),
    "model_picture_id": (c_uint32, _P, c_size_t),
    "model_strangers": (_P, _P),
    "model_stranger_id": (c_uint32, _P, c_size_t),
    "model_layers": (c_int, _P),
    "model_layer": (POINTER(Layer), _P, c_int),
    "model_find_layer": (c_int, _P, _TEXT),
    "layer_maps": (c_int, _P, c_int, c_int, _P, c_int),
    "model_array": (c_size_t, _P, c_int, _TEXT, _P, c_size_t),
    "recognize": (_S, _P, _P, Crops, _P, _P, _P),
    "scores": (_S, _P, _P, Crops, _P),
    "features": (_S, _P, _P, Crops, _P),
    "activity": (_S, _P, _P, Crops, c_int, _P),
    "picture_activity": (_S, _P, _P, _P, c_size_t, c_int, _P),
    "verify": (_S, _P, _P, _P, _P, _P, _P),
    "verify_vectors": (_S, _P, _P, _P, _P, _P, _P),
    "expect": (None, _P, c_size_t),
    "scan_files": (_S, _P, _P, _P, c_size_t, _P, ResultFunction, _P),
    "scan_images": (_S, _P, _P, _P, c_size_t, _P, ResultFunction, _P),
    "inspect": (_S, _P, _P, _P, _TEXT),
    "inspect_picture": (_S, _P, _P, _P, _TEXT),
    "profile": (_S, _P, _P, Crops, _P, c_int),
}


def _locate() -> str:
    """$NEOCOG_LIBRARY, the wheel's copy, a checkout's build, or else the system's."""
    package = Path(__file__).resolve().parent
    near = (package / SONAME, package.parent.parent / "build" / SONAME)
    return os.environ.get("NEOCOG_LIBRARY") or next((str(p) for p in near if p.exists()), SONAME)


def _open() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(_locate())
        for name, (result, *arguments) in SIGNATURES.items():
            function = getattr(library, f"neocog_{name}")
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError) as error:
        raise ImportError(
            f"neocog's C library does not load ({error}); in a checkout run make, and elsewhere "
            "install the system's libjpeg-turbo and libpng"
        ) from error
    return library


lib = _open()


def decoded(text: bytes | None) -> str:
    """A name or message as text. Bytes of a path that are not UTF-8 are shown as escapes."""
    return (text or b"").decode(errors="backslashreplace")
