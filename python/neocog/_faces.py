"""Finding and cropping faces."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Iterable
from ctypes import byref
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from neocog import _library as c
from neocog._checks import StrPath, encoded, encoded_path
from neocog._context import Context, Handle, Progress, warn
from neocog._errors import ArgumentError, DataError, Error, error_for
from neocog._library import decoded, lib
from neocog._pictures import Bytes, Images, Pictures, Reading, Source, gather, read_options, texts

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Box(NamedTuple):
    """A face's place, in the pixels of the upright picture."""

    x: int
    y: int
    width: int
    height: int


class Candidate(NamedTuple):
    person: str
    score: float


@dataclass(frozen=True)
class Face:
    """One face of a picture."""

    picture: int  #: which of the pictures it is in, from 0
    file: str | None  #: None for a picture in memory
    box: Box
    person: str | None  #: None for an unknown face
    score: float | None  #: the best candidate's
    candidates: tuple[Candidate, ...]  #: the nearest people, best first, even for an unknown face
    crop: Bytes = field(repr=False, compare=False)  #: the 57×57 pixels that the network sees


class Enrolled(NamedTuple):
    """A crop that the model holds."""

    person: str
    id: int
    crop: Bytes


def copy_crops(address: int | None, count: int) -> Bytes:
    crops = np.empty((count, c.SIDE, c.SIDE), np.uint8)
    if address:
        ctypes.memmove(crops.ctypes.data, address, crops.nbytes)
    return crops


def _face(picture: int, result: c.Result, face: c.Face, model: Handle | None) -> Face:
    def name(person: int) -> str:
        return decoded(lib.neocog_model_name(model, person))

    nearest = face.candidates[: face.candidate_count] if face.candidates else []
    candidates = tuple(Candidate(name(x.person), x.score) for x in nearest if x.person != c.NOBODY)
    return Face(
        picture=picture,
        file=None if result.file is None else os.fsdecode(result.file),
        box=Box(face.box.x, face.box.y, face.box.width, face.box.height),
        person=name(face.person) if model and face.person != c.NOBODY else None,
        score=candidates[0].score if candidates else None,
        candidates=candidates,
        crop=copy_crops(face.crop, 1)[0],
    )


def scan(
    context: Context,
    model: Handle | None,
    sources: list[Source],
    read: c.ReadOptions,
    match: c.MatchOptions | None = None,
) -> list[list[Face] | Error]:
    """Each picture's faces, the largest first, or why it failed."""
    outcomes: list[list[Face] | Error] = []

    def keep(result: Any) -> None:
        if result.error is None:
            faces = result.faces[: result.face_count] if result.faces else []
            outcomes.append([_face(len(outcomes), result, face.contents, model) for face in faces])
        else:
            outcomes.append(error_for(result.status, decoded(result.error)))

    callback = c.ResultFunction(lambda _, result: context.listener.guarded(keep, result.contents))
    options = c.ScanOptions(read=ctypes.pointer(read), match=match and ctypes.pointer(match))
    for source in sources:
        context.run(
            source.scan, model, source.pointer, source.count, byref(options), callback, None
        )
    return outcomes


def all_faces(outcomes: list[list[Face] | Error]) -> list[Face]:
    """A picture that failed costs only itself, unless there was no other."""
    errors = [outcome for outcome in outcomes if isinstance(outcome, Error)]
    if errors and len(errors) == len(outcomes):
        raise errors[0]
    for error in errors:
        warn(str(error))
    return [face for outcome in outcomes if not isinstance(outcome, Error) for face in outcome]


def _collect(
    context: Context, source: Source, names: list[bytes], read: c.ReadOptions, **how: Any
) -> Handle:
    faces = Handle(lib.neocog_faces_free)
    arguments = (source.pointer, texts(names), source.count, byref(read), byref(faces))
    context.run(source.collect, *arguments, **how)
    return faces


def _largest_at_once(context: Context, source: Source, read: c.ReadOptions) -> Bytes | None:
    """With no Python for each picture; None unless each one gave a crop."""
    if isinstance(source, Images) and (ready := source.as_crops()) is not None:
        return ready
    warnings: list[str] = []
    try:
        faces = _collect(context, source, [b"anyone"] * source.count, read, held=warnings)
    except Error:
        return None
    crops = lib.neocog_faces_crops(faces)
    if crops.count != source.count:
        return None
    for text in warnings:
        if "of which the largest is taken" not in text:  # which is what the caller asked for
            warn(text)
    return copy_crops(crops.pixels, crops.count)


def _largest(context: Context, sources: list[Source], read: c.ReadOptions) -> Bytes:
    if len(sources) == 1 and (all_crops := _largest_at_once(context, sources[0], read)) is not None:
        return all_crops
    crops = []
    for index, outcome in enumerate(scan(context, None, sources, read)):
        if isinstance(outcome, Error):
            raise outcome
        if not outcome:
            raise DataError(
                f"no face was found in picture {index}; if it is a face already, say faces='whole'"
            )
        crops.append(outcome[0].crop)
    return np.array(crops, np.uint8).reshape(-1, c.SIDE, c.SIDE)


def largest_faces(context: Context, pictures: Pictures, reading: Reading, like: Handle) -> Bytes:
    """Exactly one crop for each picture."""
    return _largest(context, gather(pictures, reading), read_options(reading, like))


def labelled_faces(
    context: Context,
    pictures: Pictures,
    people: str | Iterable[str],
    reading: Reading,
    like: Handle | None,
    progress: Progress | None = None,
) -> Handle:
    """A neocog_faces from pictures of one person, or of one each."""
    read, sources = read_options(reading, like), gather(pictures, reading)
    if len(sources) > 1 and like:
        sources = gather(_largest(context, sources, read), {})
    if len(sources) > 1:
        raise ArgumentError("paths and pictures in memory are mixed; train on one kind")
    if not sources:
        raise DataError("there are no pictures; give at least one")
    (source,) = sources
    names = [encoded(people)] * source.count if isinstance(people, str) else [*map(encoded, people)]
    if len(names) != source.count:
        raise ArgumentError(f"{source.count} pictures have {len(names)} names; give one for each")
    faces = _collect(context, source, names, read, progress=progress)
    if lib.neocog_faces_crops(faces).count == 0:
        _largest(context, sources, read)  # raises the first picture's own error
    return faces


def read_faces(
    context: Context,
    data: StrPath,
    reading: Reading,
    progress: Progress | None = None,
    labels: int = c.LABELS_NEEDED,
) -> Handle:
    """A neocog_faces from a folder or a list."""
    faces, read = Handle(lib.neocog_faces_free), read_options(reading, None)
    read.labels = labels
    arguments = (encoded_path(data), byref(read), byref(faces))
    context.run(lib.neocog_faces_read, *arguments, progress=progress)
    return faces


def contents(faces: Handle | int) -> tuple[Bytes, list[str]]:
    """A neocog_faces' crops, and the person in each."""
    crops = lib.neocog_faces_crops(faces)
    people = (lib.neocog_faces_person(faces, index) for index in range(crops.count))
    names = [decoded(lib.neocog_faces_name(faces, person)) for person in people]
    return copy_crops(crops.pixels, crops.count), names


def held(model: Handle, faces: int | None, id_of: Callable[[Handle, int], int]) -> list[Enrolled]:
    """A set of faces that a model owns, each with its ID."""
    pairs = enumerate(zip(*contents(faces), strict=True)) if faces else ()
    return [Enrolled(name, id_of(model, index), crop) for index, (crop, name) in pairs]


def find_faces(pictures: Pictures, **reading: Unpack[Reading]) -> list[Face]:
    """Finds every face in photos, without naming any."""
    searching: Reading = {"faces": "detect", **reading}
    read = read_options(searching, None)
    return all_faces(scan(Context({}), None, gather(pictures, searching), read))


def read(data: StrPath, **reading: Unpack[Reading]) -> tuple[Bytes, list[str]]:
    """Reads a folder of people's folders, a flat folder or a list.

    Returns the (n, 57, 57) crops and the n names: scikit-learn's X and y.
    """
    return contents(read_faces(Context({}), data, reading))
