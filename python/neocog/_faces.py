"""Finding and cropping faces."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Iterable
from ctypes import byref
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from neocog import _library as c
from neocog._checks import StrPath, encoded, encoded_path
from neocog._context import Context, Handle, Progress, warn
from neocog._errors import ArgumentError, DataError, Error, error_for
from neocog._library import decoded, lib
from neocog._pictures import (
    Bytes,
    Floats,
    Images,
    Pictures,
    Reading,
    Source,
    gather,
    read_options,
    texts,
)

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


def _no_points() -> Floats:
    return np.zeros((c.POINTS, 2), np.float32)


def _no_pixels() -> Bytes:
    return np.zeros((0, 0), np.uint8)


@dataclass(frozen=True)
class Face:
    """One face of a picture."""

    picture: int  #: which of the pictures it is in, from 0
    file: str | None  #: None for a picture in memory
    box: Box
    person: str | None  #: None for an unknown face
    score: float | None  #: the best candidate's
    candidates: tuple[Candidate, ...]  #: the nearest people, best first, even for an unknown face
    crop: Bytes = field(repr=False, compare=False)  #: 57×57 and grey, as a Neocognitron sees it
    #: (5, 2): x and y of the eyes, the nose and the mouth's corners, each pair from the left
    points: Floats = field(default_factory=_no_points, repr=False, compare=False)
    confidence: float = 1.0  #: the detector's, from 0 to 1
    quality: float = 1.0  #: from 0 to 1: low for a small, blurred or turned face
    #: what the network sees: (h, w, 3) in RGB, or (h, w)
    aligned: Bytes = field(default_factory=_no_pixels, repr=False, compare=False)
    #: as Model.features() gives it; None without a model, and for one that takes 57×57 crops
    #: unless `vectors` is asked for
    vector: Floats | None = field(default=None, repr=False, compare=False)
    #: in a video, from 1. A track's faces share their name, `crop`, `aligned` and `vector`.
    track: int | None = None
    time: float | None = None  #: of this box, in seconds from the video's beginning
    start: float | None = None  #: of the track
    end: float | None = None


class Enrolled(NamedTuple):
    """A face that the model holds."""

    person: str
    id: int
    crop: Bytes  #: as the network takes it; for a face network, a small portrait


def picture_shape(picture: c.Picture) -> tuple[int, ...]:
    return (picture.height, picture.width, 3)[: 3 if picture.channels == 3 else 2]


def _copy(address: int | None, shape: tuple[int, ...], kind: type[Any]) -> Any:
    array = np.empty(shape, kind)
    if address:
        ctypes.memmove(array.ctypes.data, address, array.nbytes)
    return array


def _copy_picture(picture: c.Picture) -> Bytes:
    return cast(Bytes, _copy(picture.pixels, picture_shape(picture), np.uint8))


def _copy_crops(address: int | None, count: int) -> Bytes:
    return cast(Bytes, _copy(address, (count, c.SIDE, c.SIDE), np.uint8))


def is_face_network(model: Handle) -> bool:
    return lib.neocog_model_weights(model) is not None


def takes_crops(model: Handle) -> bool:
    return bool(lib.neocog_model_takes_crops(model))


def takes_own_pictures(model: Handle) -> bool:
    """Whether it needs pictures read for it, and not as 57×57 crops."""
    return is_face_network(model) or bool(lib.neocog_model_takes_whole(model))


def _face(picture: int, result: c.Result, face: c.Face, model: Handle | None) -> Face:
    def name(person: int) -> str:
        return decoded(lib.neocog_model_name(model, person))

    nearest = face.candidates[: face.candidate_count] if face.candidates else []
    candidates = tuple(Candidate(name(x.person), x.score) for x in nearest if x.person != c.NOBODY)
    crop = _copy_crops(face.crop, 1)[0]
    return Face(
        picture=picture,
        file=None if result.file is None else os.fsdecode(result.file),
        box=Box(face.box.x, face.box.y, face.box.width, face.box.height),
        person=name(face.person) if model and face.person != c.NOBODY else None,
        score=candidates[0].score if candidates else None,
        candidates=candidates,
        crop=crop,
        points=np.frombuffer(face.points, np.float32).reshape(c.POINTS, 2).copy(),
        confidence=face.confidence,
        quality=face.quality,
        aligned=crop if face.aligned.pixels == face.crop else _copy_picture(face.aligned),
        vector=_copy(face.vector, (face.vector_length,), np.float32) if face.vector else None,
        **{key: getattr(face, key) for key in ("track", "time", "start", "end") if face.track},
    )


def scan(
    context: Context,
    model: Handle | None,
    sources: list[Source],
    read: c.ReadOptions,
    match: c.MatchOptions | None = None,
    **settings: int,
) -> list[list[Face] | Error]:
    """Each picture's faces, the largest first, or why it failed. `settings` are scan options."""
    outcomes: list[list[Face] | Error] = []
    so_far: list[Face] = []  # of a video, which gives a result for each frame

    def keep(result: Any) -> None:
        if result.error is None:
            faces = result.faces[: result.face_count] if result.faces else []
            so_far.extend(_face(len(outcomes), result, face.contents, model) for face in faces)
        if not result.continues:
            failed = result.error is not None
            outcomes.append(
                error_for(result.status, decoded(result.error)) if failed else [*so_far]
            )
            so_far.clear()

    callback = c.ResultFunction(lambda _, result: context.listener.guarded(keep, result.contents))
    options = c.ScanOptions(
        read=ctypes.pointer(read), match=match and ctypes.pointer(match), **settings
    )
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
    return _copy_crops(crops.pixels, crops.count)


def one_each(outcomes: list[list[Face] | Error]) -> list[Face]:
    """Each picture's largest face. A picture that failed, or shows none, raises."""
    faces = []
    for index, outcome in enumerate(outcomes):
        if isinstance(outcome, Error):
            raise outcome
        if not outcome:
            raise DataError(
                f"no face was found in picture {index}; if it is a face already, say faces='whole'"
            )
        faces.append(outcome[0])
    return faces


def _largest(
    context: Context, sources: list[Source], read: c.ReadOptions, like: Handle
) -> Bytes | list[Bytes]:
    at_once = len(sources) == 1 and not takes_own_pictures(like)
    if at_once and (crops := _largest_at_once(context, sources[0], read)) is not None:
        return crops
    aligned = [face.aligned for face in one_each(scan(context, None, sources, read))]
    if len({picture.shape for picture in aligned}) > 1:
        return aligned
    shape = aligned[0].shape if aligned else picture_shape(lib.neocog_model_input(like))
    return np.array(aligned, np.uint8).reshape(len(aligned), *shape)


def largest_faces(
    context: Context, pictures: Pictures, reading: Reading, like: Handle
) -> Bytes | list[Bytes]:
    """Exactly one face for each picture, as the network takes it; a list if their widths differ."""
    return _largest(context, gather(pictures, reading), read_options(reading, like), like)


def labelled_faces(
    context: Context,
    pictures: Pictures,
    people: str | Iterable[str | int],
    reading: Reading,
    like: Handle | None,
    progress: Progress | None = None,
    network: StrPath | None = None,
) -> Handle:
    """A neocog_faces from pictures of one person, or of one each."""
    read, sources = read_options(reading, like, network), gather(pictures, reading)
    if len(sources) > 1 and like:
        sources = gather(_largest(context, sources, read, like), {})
        read.faces = c.FACE_MODES["whole"] if is_face_network(like) else read.faces
    if len(sources) > 1:
        raise ArgumentError("paths and pictures in memory are mixed; train on one kind")
    if not sources:
        raise DataError("there are no pictures; give at least one")
    (source,) = sources
    labels = [people] * source.count if isinstance(people, str) else people
    names = [encoded(str(x) if isinstance(x, (int, np.integer)) else x) for x in labels]
    if len(names) != source.count:
        raise ArgumentError(f"{source.count} pictures have {len(names)} names; give one for each")
    faces = _collect(context, source, names, read, progress=progress)
    if lib.neocog_faces_count(faces) == 0:
        one_each(scan(context, None, sources, read))  # raises the first picture's own error
    return faces


def read_faces(
    context: Context,
    data: StrPath,
    reading: Reading,
    progress: Progress | None = None,
    labels: int = c.LABELS_NEEDED,
    like: Handle | None = None,
    network: StrPath | None = None,
) -> Handle:
    """A neocog_faces from a folder or a list."""
    faces, read = Handle(lib.neocog_faces_free), read_options(reading, like, network)
    read.labels = labels
    arguments = (encoded_path(data), byref(read), byref(faces))
    context.run(lib.neocog_faces_read, *arguments, progress=progress)
    return faces


def _names(faces: Handle | int) -> list[str]:
    """The person in each face of a neocog_faces."""
    people = (lib.neocog_faces_person(faces, i) for i in range(lib.neocog_faces_count(faces)))
    return [decoded(lib.neocog_faces_name(faces, person)) for person in people]


def held(model: Handle, faces: int | None, id_of: Callable[[Handle, int], int]) -> list[Enrolled]:
    """A set of faces that a model owns, each with its ID."""
    return [
        Enrolled(name, id_of(model, index), _copy_picture(lib.neocog_faces_picture(faces, index)))
        for index, name in enumerate(_names(faces) if faces else ())
    ]


def find_faces(
    pictures: Pictures, *, network: StrPath | None = None, **reading: Unpack[Reading]
) -> list[Face]:
    """Finds every face in photos, without naming any; aligned for a face `network`, if given."""
    searching: Reading = {"faces": "detect", **reading}
    read = read_options(searching, None, network)
    return all_faces(scan(Context({}), None, gather(pictures, searching), read))


def read(data: StrPath, **reading: Unpack[Reading]) -> tuple[Bytes, list[str]]:
    """Reads a folder of people's folders, a flat folder or a list.

    Returns the (n, 57, 57) crops and the n names: scikit-learn's X and y.
    """
    faces = read_faces(Context({}), data, reading)
    crops = lib.neocog_faces_crops(faces)
    return _copy_crops(crops.pixels, crops.count), _names(faces)
