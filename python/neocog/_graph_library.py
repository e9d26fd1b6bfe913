"""neocog_graph.h in ctypes."""

import ctypes
from ctypes import (
    CFUNCTYPE,
    POINTER,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int32,
    c_size_t,
    c_void_p,
)
from typing import Any

from neocog._library import Sized, _all, lib

MAX_RANK = 6
MAX_OUTPUTS = 64
OPEN = -1


class Shape(ctypes.Structure):
    _fields_ = (("rank", c_int), ("dims", c_int * MAX_RANK))


class Value(ctypes.Structure):
    _fields_ = (*_all(c_char_p, "name operator_name"), ("shape", Shape))


class Array(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("shape", Shape), ("values", c_void_p))


class GraphCall(Sized):
    _fields_ = (
        ("size", c_size_t),
        ("inputs", POINTER(Array)),
        ("input_count", c_int),
        ("outputs", POINTER(Array)),
        *_all(c_int, "output_count memory"),
    )


class GraphLayer(ctypes.Structure):
    _fields_ = (
        *_all(c_char_p, "name operators kernel"),
        ("shape", Shape),
        *_all(c_double, "seconds operations"),
    )


class ClassifyOptions(Sized):
    _fields_ = (
        ("size", c_size_t),
        *_all(c_int, "top layers"),
        *_all(c_char_p, "labels inputs mean std channels fit crop filter sides"),
    )


class Class(ctypes.Structure):
    _fields_ = (("index", c_int32), ("score", c_float), ("label", c_char_p))


class Classification(ctypes.Structure):
    _fields_ = (
        ("index", c_size_t),
        ("file", c_char_p),
        ("status", c_int),
        ("error", c_char_p),
        ("candidate_count", c_int),
        ("candidates", POINTER(Class)),
        ("class_count", c_int),
        ("scores", POINTER(c_float)),
    )


ClassificationFunction = CFUNCTYPE(c_int, c_void_p, POINTER(Classification))

# Each function's result, then its arguments. _P is any pointer but text, and _S a status.
_P, _S, _TEXT = c_void_p, c_int, c_char_p
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "graph_load": (_S, _P, _TEXT, _P),
    "graph_from_bytes": (_S, _P, _P, c_size_t, _P),
    "graph_free": (None, _P),
    "graph_input": (POINTER(Value), _P, c_int),
    "graph_output": (POINTER(Value), _P, c_int),
    "graph_value": (POINTER(Value), _P, c_int),
    "graph_metadata_key": (_TEXT, _P, c_int),
    "graph_metadata": (_TEXT, _P, _TEXT),
    "graph_shapes": (_S, _P, _P, _P),
    "graph_run": (_S, _P, _P, _P),
    "graph_profile": (_S, _P, _P, _P),
    "graph_timed_layer": (POINTER(GraphLayer), _P, c_int),
    "classify_files": (_S, _P, _P, _P, c_size_t, _P, ClassificationFunction, _P),
    "classify_images": (_S, _P, _P, _P, c_size_t, _P, ClassificationFunction, _P),
}

for _name, (_result, *_arguments) in SIGNATURES.items():
    _function = getattr(lib, f"neocog_{_name}")
    _function.restype, _function.argtypes = _result, _arguments
