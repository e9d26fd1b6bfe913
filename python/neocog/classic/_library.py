"""What all networks share of neocog_classic.h, in ctypes. Each declares its own functions."""

from ctypes import POINTER, c_char, c_char_p, c_double, c_float, c_int, c_size_t, c_void_p
from typing import Any

from neocog._library import Sized, lib

# _P is any pointer but text, and _S a status.
_P, _S, _TEXT = c_void_p, c_int, c_char_p

#: Each declared function's result, then its arguments.
SIGNATURES: dict[str, tuple[Any, ...]] = {}


def declare(**signatures: tuple[Any, ...]) -> None:
    SIGNATURES.update(signatures)
    for name, (result, *arguments) in signatures.items():
        function = getattr(lib, f"neocog_{name}")
        function.restype, function.argtypes = result, arguments


class TableOptions(Sized):
    _fields_ = (("size", c_size_t), ("header", c_int), ("decimal", c_char))


declare(
    table_read=(_S, _P, _TEXT, _P, _P),
    table_of_floats=(_S, _P, _P, c_size_t, c_int, _P),
    table_of_doubles=(_S, _P, _P, c_size_t, c_int, _P),
    table_free=(None, _P),
    table_rows=(c_size_t, _P),
    table_columns=(c_int, _P),
    table_heading=(_TEXT, _P, c_int),
    table_text=(_TEXT, _P, c_size_t, c_int),
    table_numbers=(None, _P, _P),
    classic_free=(None, _P),
    classic_kind=(_TEXT, _P),
    classic_figure=(c_double, _P, _TEXT),
    classic_array=(POINTER(c_float), _P, _TEXT, _P, _P),
    classic_apply=(_S, _P, _P, _P, _P),
    classic_plot=(_S, _P, _P, _TEXT),
    classic_save=(_S, _P, _P, _TEXT),
    classic_load=(_S, _P, _TEXT, _P),
    classic_to_bytes=(c_size_t, _P, _P, c_size_t),
    classic_from_bytes=(_S, _P, _P, c_size_t, _P),
)
