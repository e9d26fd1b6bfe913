"""An album's arguments, checked, in the forms that the library takes."""

from __future__ import annotations

import ctypes
import datetime
from collections.abc import Iterable
from ctypes import byref
from typing import Any, TypeAlias

from neocog import _album_library as c
from neocog import _library
from neocog._checks import INT_MAX, StrPath, encoded, encoded_path, in_range

Date: TypeAlias = str | datetime.date
Numbers: TypeAlias = int | Iterable[int]


def as_text(text: str | None) -> bytes | None:
    return None if text is None else encoded(text)


def as_path(path: StrPath | None) -> bytes | None:
    return None if path is None else encoded_path(path)


def as_date(date: Date | None) -> bytes | None:
    return as_text(date.isoformat()[:19] if isinstance(date, datetime.date) else date)


def as_number(name: str, number: int | None) -> int:
    return 0 if number is None else in_range(name, number, 1, 2**63 - 1)


def as_numbers(name: str, numbers: Numbers) -> ctypes.Array[ctypes.c_int64]:
    listed = [as_number(name, x) for x in (numbers if isinstance(numbers, Iterable) else [numbers])]
    return (ctypes.c_int64 * len(listed))(*listed)


def as_texts(texts: Iterable[bytes]) -> ctypes.Array[ctypes.c_char_p]:
    listed = list(texts)
    return (ctypes.c_char_p * len(listed))(*listed)


def each(texts: str | Iterable[str]) -> Iterable[str]:
    return [texts] if isinstance(texts, str) else texts


def as_range(offset: int, limit: int | None) -> c.AlbumRange:
    return c.AlbumRange(in_range("offset", offset, 0), as_number("limit", limit))


def as_box(box: Iterable[int]) -> _library.Box:
    x, y, width, height = (in_range("a box's number", value, -INT_MAX) for value in box)
    return _library.Box(x, y, width, height)


def as_selection(faces: Numbers | None, group: int | None, person: str | None) -> Any:
    numbers = as_numbers("a face", () if faces is None else faces)
    return byref(
        c.AlbumSelection(
            faces=numbers,
            face_count=len(numbers),
            group=as_number("group", group),
            person=as_text(person),
        )
    )
