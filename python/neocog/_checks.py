"""Checks of arguments. A wrong one may be a whole photo, so no message quotes one in full."""

import os
import reprlib
from typing import Any

from neocog._errors import ArgumentError

StrPath = str | bytes | os.PathLike[str] | os.PathLike[bytes]

INT_MAX = 2**31 - 1
PATH_MAX = 4096
_LONGEST_QUOTE = 80


def brief(value: object) -> str:
    """repr(), cut short."""
    quoter = reprlib.Repr()
    quoter.maxlevel, quoter.maxstring, quoter.maxother = 1, _LONGEST_QUOTE, _LONGEST_QUOTE
    text = quoter.repr(value)
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."


def chosen(name: str, value: str, choices: dict[str, Any]) -> Any:
    """What `value` stands for among the choices of argument `name`."""
    if not isinstance(value, str) or value not in choices:
        raise ArgumentError(f"{name} is {brief(value)}; choose one of {', '.join(choices)}")
    return choices[value]


def in_range(name: str, value: int, lowest: int, highest: int = INT_MAX) -> int:
    """ctypes wraps an integer that does not fit, so each is checked first."""
    if not lowest <= value <= highest:
        raise ArgumentError(f"{name} is {brief(value)}; give one from {lowest} to {highest}")
    return value


def _for_c(text: bytes) -> bytes:
    if len(text) >= PATH_MAX:
        raise ArgumentError(
            f"{brief(text)} has {len(text):,} bytes, too many for a path or a name; check the "
            "arguments, and give a picture's content as bytes"
        )
    if b"\0" in text:
        raise ArgumentError(f"{brief(text)} holds a NUL character; remove it")
    return text


def encoded(name: str) -> bytes:
    """Text for the library, which refuses what is not UTF-8."""
    if not isinstance(name, str):
        raise TypeError(f"expected a str, not {type(name).__name__}")
    return _for_c(name.encode(errors="surrogatepass"))


def encoded_path(path: StrPath) -> bytes:
    return _for_c(os.fsencode(path))
