"""neocog_album.h and neocog_serve.h in ctypes."""

import ctypes
from ctypes import (
    CFUNCTYPE,
    POINTER,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int64,
    c_size_t,
    c_uint,
    c_void_p,
)
from typing import Any

from neocog._library import Box, ReadOptions, Sized, _all, lib

PEOPLE, GROUPS = 1, 2
STATES = {"unnamed": 1, "suggested": 2, "confirmed": 4, "ignored": 8}
ORDERS = {"number": 0, "surest": 1, "date": 2, "file": 3}
NO_GROUP = -1

SendFunction = CFUNCTYPE(c_int, c_void_p, c_int, c_void_p, c_size_t)
ReceiveFunction = CFUNCTYPE(c_int, c_void_p, c_int, POINTER(c_void_p), POINTER(c_size_t))


class AlbumTeam(Sized):
    _fields_ = (
        ("size", c_size_t),
        *_all(c_int, "rank ranks"),
        ("send", SendFunction),
        ("receive", ReceiveFunction),
        ("user", c_void_p),
    )


class AlbumScanOptions(Sized):
    _fields_ = (
        ("size", c_size_t),
        ("network", c_char_p),
        ("read", POINTER(ReadOptions)),
        ("retry", c_int),
        ("team", POINTER(AlbumTeam)),
    )


class AlbumScanReport(Sized):
    _fields_ = (
        *_all(c_size_t, "size files unchanged added changed moved failed removed"),
        *_all(c_size_t, "missing_folders faces tags"),
        ("grouping_seconds", c_double),
    )


class AlbumGivenFace(ctypes.Structure):
    _fields_ = (
        ("file", c_char_p),
        *_all(c_int, "width height"),
        ("date", c_char_p),
        ("box", Box),
        ("quality", c_float),
        ("vector", c_void_p),
        ("thumbnail", c_char_p),
        ("thumbnail_size", c_size_t),
    )


class AlbumRange(ctypes.Structure):
    _fields_ = _all(c_size_t, "offset limit")


class AlbumSummary(Sized):
    _fields_ = (
        *_all(c_size_t, "size photos videos failed_files people groups"),
        *_all(c_size_t, "confirmed suggested unnamed alone ignored answers"),
        ("network", c_char * 256),
    )


class AlbumPerson(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("group", c_int64),
        *_all(c_size_t, "faces suggested"),
        ("cover", c_int64),
        ("born", c_char_p),
    )


class AlbumFace(ctypes.Structure):
    _fields_ = (
        *_all(c_int64, "face photo"),
        ("file", c_char_p),
        *_all(c_int, "width height"),
        ("date", c_char_p),
        ("box", Box),
        ("group", c_int64),
        ("person", c_char_p),
        ("state", c_int),
        *_all(c_float, "score quality"),
        *_all(c_int, "detected in_video"),
        *_all(c_double, "start end time"),
    )


class AlbumFaceQuery(Sized):
    _fields_ = (
        ("size", c_size_t),
        ("person", c_char_p),
        *_all(c_int64, "group photo face"),
        ("states", c_uint),
        *_all(c_int, "copies order"),
        ("range", AlbumRange),
    )


class AlbumPhoto(ctypes.Structure):
    _fields_ = (
        ("photo", c_int64),
        ("file", c_char_p),
        *_all(c_int, "width height"),
        ("date", c_char_p),
        ("is_video", c_int),
        ("face", c_int64),
        ("score", c_float),
        *_all(c_double, "start end"),
    )


class AlbumSearch(Sized):
    _fields_ = (
        ("size", c_size_t),
        ("names", POINTER(c_char_p)),
        ("name_count", c_size_t),
        *_all(c_int, "any only"),
        ("without", POINTER(c_char_p)),
        ("without_count", c_size_t),
        ("like", c_char_p),
        ("like_face", c_int64),
        *_all(c_char_p, "from_ to"),
        ("confirmed", c_int),
        ("photo", c_int64),
        *_all(c_int, "copies newest_first"),
        ("range", AlbumRange),
    )


class AlbumSelection(Sized):
    _fields_ = (
        ("size", c_size_t),
        ("faces", POINTER(c_int64)),
        ("face_count", c_size_t),
        ("group", c_int64),
        ("person", c_char_p),
    )


class AlbumChange(Sized):
    _fields_ = (
        ("size", c_size_t),
        ("answer", c_char_p),
        *_all(c_size_t, "faces suggested groups"),
        *_all(c_int64, "face group"),
    )


class AlbumExportOptions(Sized):
    _fields_ = (("size", c_size_t), ("suggested", c_int))


class AlbumExportReport(Sized):
    _fields_ = _all(c_size_t, "size written unchanged removed failed")


class ServerOptions(Sized):
    _fields_ = (("size", c_size_t), ("port", c_int))


PersonFunction = CFUNCTYPE(c_int, c_void_p, POINTER(AlbumPerson))
FaceFunction = CFUNCTYPE(c_int, c_void_p, POINTER(AlbumFace))
PhotoFunction = CFUNCTYPE(c_int, c_void_p, POINTER(AlbumPhoto))
PathFunction = CFUNCTYPE(c_int, c_void_p, c_char_p, c_char_p)

# Each function's result, then its arguments. _P is any pointer but text, and _S a status.
_P, _S, _TEXT = c_void_p, c_int, c_char_p
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "album_open": (_S, _P, _TEXT, c_int, _P),
    "album_free": (None, _P),
    "album_scan": (_S, _P, _P, _P, c_size_t, _P, _P),
    "album_assist": (_S, _P, _P),
    "album_drop_folder": (_S, _P, _P, _TEXT),
    "album_add": (_S, _P, _P, _P, c_size_t, c_size_t),
    "album_summarize": (_S, _P, _P, _P),
    "album_people": (_S, _P, _P, c_int, AlbumRange, PersonFunction, _P),
    "album_state_name": (_TEXT, c_int),
    "album_faces": (_S, _P, _P, _P, FaceFunction, _P),
    "album_find": (_S, _P, _P, _P, PhotoFunction, _P),
    "album_thumbnail": (_S, _P, _P, c_int64, _P, _P),
    "album_preview": (_S, _P, _P, c_int64, c_int, c_double, _P, _P),
    "album_folders": (_S, _P, _P, PathFunction, _P),
    "album_failures": (_S, _P, _P, AlbumRange, PathFunction, _P),
    "album_name": (_S, _P, _P, _TEXT, _P, _TEXT, _P),
    "album_tag": (_S, _P, _P, _TEXT, c_int64, _TEXT, Box, _TEXT, _P),
    "album_reject": (_S, _P, _P, _P, _P),
    "album_ignore": (_S, _P, _P, _P, _P),
    "album_split": (_S, _P, _P, _P, _P),
    "album_merge": (_S, _P, _P, _P, c_size_t, _P),
    "album_rename": (_S, _P, _P, _TEXT, _TEXT, _P),
    "album_forget": (_S, _P, _P, _TEXT, _P),
    "album_undo": (_S, _P, _P, _P),
    "album_export_xmp": (_S, _P, _P, _P, _P),
    "album_export_sorted": (_S, _P, _P, _TEXT, _P, _P),
    "album_export_model": (_S, _P, _P, _P, _P),
    "server_start": (_S, _P, _TEXT, _P, _P),
    "server_address": (_TEXT, _P),
    "server_free": (None, _P),
}

for _name, (_result, *_arguments) in SIGNATURES.items():
    _function = getattr(lib, f"neocog_{_name}")
    _function.restype, _function.argtypes = _result, _arguments
