"""What an album's methods take and return. neocog_album.h says more of each field."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from numpy.typing import ArrayLike

from neocog._checks import StrPath
from neocog._faces import Box
from neocog._library import decoded, lib

State = Literal["unnamed", "suggested", "confirmed", "ignored"]


class Scanned(NamedTuple):
    """What a scan did, in files."""

    files: int  #: the sum of the next five
    unchanged: int
    added: int
    changed: int
    moved: int
    failed: int
    removed: int
    missing_folders: int
    faces: int  #: found in the files that were decoded
    tags: int  #: names taken from tags
    grouping_seconds: float


class Summary(NamedTuple):
    photos: int
    videos: int
    failed_files: int
    people: int
    groups: int
    confirmed: int  #: this and the next four count faces
    suggested: int
    unnamed: int
    alone: int
    ignored: int
    answers: int  #: that undo() can take back
    network: str


class Person(NamedTuple):
    name: str
    faces: int  #: confirmed
    suggested: int
    cover: int | None  #: a good face to show
    born: str | None


class Group(NamedTuple):
    group: int
    faces: int  #: not confirmed
    suggested: int  #: of those
    cover: int | None


class AlbumFace(NamedTuple):
    """A face in a photo, or a track in a video."""

    face: int
    photo: int
    file: Path
    width: int  #: of the upright photo
    height: int
    date: str
    box: Box  #: all zeros for a name that belongs to the whole photo
    group: int | None
    person: str | None
    state: State
    score: float
    quality: float
    detected: bool  #: False if a user or a tag gave the box
    start: float | None  #: this and the next two are seconds in a video
    end: float | None
    time: float | None  #: of the frame that the box is from


class Photo(NamedTuple):
    photo: int
    file: Path
    width: int
    height: int
    date: str
    is_video: bool
    face: int | None  #: the best of those that matched
    score: float
    start: float | None  #: of that face's track, in a video
    end: float | None


class Place(NamedTuple):
    """A folder or a file, and why the last scan could not read it."""

    path: Path
    problem: str | None


class Change(NamedTuple):
    """What an answer did."""

    answer: str  #: after undo(), the one that was taken back
    faces: int
    suggested: int  #: faces that are now suggested as the person whom it named
    groups: int  #: that a split left, or that were merged
    face: int | None  #: that tag() made or named
    group: int | None  #: that merge() left


class Exported(NamedTuple):
    """Counts of sidecars or links."""

    written: int
    unchanged: int
    removed: int
    failed: int


class GivenFace(NamedTuple):
    """A face that was found and embedded elsewhere. Those in a row with one file share a photo."""

    file: StrPath
    width: int
    height: int
    box: tuple[int, int, int, int]
    vector: ArrayLike
    quality: float = 1.0
    date: str | None = None
    thumbnail: bytes | None = None  #: a JPEG


def path_of(text: bytes) -> Path:
    return Path(os.fsdecode(text))


_CONVERSIONS: dict[str, Callable[[Any], object]] = {
    "file": path_of,
    "box": lambda box: Box(box.x, box.y, box.width, box.height),
    "state": lambda state: decoded(lib.neocog_album_state_name(state)),
    **dict.fromkeys(("detected", "is_video"), bool),
    **dict.fromkeys(("face", "group", "cover"), lambda number: number or None),
}

Record = TypeVar("Record", bound=tuple[Any, ...])


def record_of(kind: type[Record], struct: Any) -> Record:
    """Copies the library's structure, whose members have the record's names."""

    def field(name: str) -> Any:
        value = getattr(struct, name)
        if name in ("start", "end", "time"):
            timed = struct.in_video if kind is AlbumFace else struct.is_video and struct.face
            return value if timed else None
        if name in _CONVERSIONS:
            return _CONVERSIONS[name](value)
        return decoded(value) if isinstance(value, bytes) else value

    return kind(*map(field, kind._fields))  # type: ignore[attr-defined]
