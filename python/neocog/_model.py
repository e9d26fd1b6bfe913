"""Trained models."""

from __future__ import annotations

import math
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from neocog import _library as c
from neocog._batches import Matches, Verdict, match_options, matches_of, run_batch
from neocog._checks import StrPath, chosen, encoded, encoded_path, in_range
from neocog._context import Context, Contexts, Handle, Settings
from neocog._errors import ArgumentError, UnsupportedError
from neocog._faces import (
    Enrolled,
    Face,
    all_faces,
    held,
    is_face_network,
    labelled_faces,
    largest_faces,
    one_each,
    scan,
    takes_crops,
)
from neocog._layers import Layer, as_c_picture, layers_of, padded_maps, weights_of
from neocog._library import decoded, lib
from neocog._pictures import Bytes, Floats, Images, Picture, Pictures, Reading, gather, read_options

if TYPE_CHECKING:
    import onnx
    from typing_extensions import Self, Unpack


@contextmanager
def _nameless_file() -> Iterator[Path]:
    """A model holds faces, so not even a killed process may leave a copy of it behind."""
    with tempfile.TemporaryFile() as file:
        yield Path(f"/proc/self/fd/{file.fileno()}")


def _only(faces: Any) -> Any:
    if len(faces) != 1:
        raise ArgumentError(f"expected one picture, and got {len(faces)}")
    return faces[0]


class Model:
    """A trained network and the people it knows. Get one from train() or load().

    Any number of threads may share a model; it can be pickled, and used after fork(). Wherever a
    method takes `pictures`, that is a path, a file's bytes, a binary file object, an array or a PIL
    image; an iterable of them; or an array of shape (n, h, w), (n, h, w, channels) or (n, 3249).
    Reading lists the keywords that go with them.
    """

    def __init__(self, handle: Handle, contexts: Contexts) -> None:
        self._handle = handle
        self._contexts = contexts
        self._locks: dict[int, threading.Lock] = {}

    def __repr__(self) -> str:
        return f"<neocog.Model {self.network}: {lib.neocog_model_people(self._handle)} people>"

    def __reduce__(self) -> tuple[Any, ...]:
        with _nameless_file() as path:
            self.using(overwrite="yes").save(path)
            return _unpickle, (path.read_bytes(), self._contexts.settings)

    def using(self, **settings: Unpack[Settings]) -> Model:
        """The same model with other Settings, such as backend="cuda" or threads=1."""
        return Model(self._handle, Contexts(self._contexts.settings | settings))

    @property
    def network(self) -> str:
        """The network's name."""
        return decoded(lib.neocog_model_network(self._handle))

    @property
    def description(self) -> str:
        """The network's text description."""
        return decoded(lib.neocog_model_description(self._handle))

    @property
    def weights_sha256(self) -> str | None:
        """Of a face network's weights, which the model does not hold; None for a Neocognitron."""
        return decoded(lib.neocog_model_weights(self._handle)) or None

    @property
    def people(self) -> list[str]:
        """The names, in the order of the scores' columns."""
        model = self._handle
        count = lib.neocog_model_people(model)
        return [decoded(lib.neocog_model_name(model, person)) for person in range(count)]

    @property
    def threshold(self) -> float:
        """A face is named when its best score is above this, and above zero."""
        return float(lib.neocog_model_threshold(self._handle))

    @property
    def threshold_method(self) -> str:
        """How the threshold was set."""
        return decoded(lib.neocog_model_threshold_method(self._handle))

    @property
    def enrolled(self) -> list[Enrolled]:
        """The faces that the model holds; none if it came from a Delphi repository."""
        model = self._handle
        return held(model, lib.neocog_model_pictures(model), lib.neocog_model_picture_id)

    @property
    def strangers(self) -> list[Enrolled]:
        """The faces that the model keeps of train()'s `strangers`."""
        model = self._handle
        return held(model, lib.neocog_model_strangers(model), lib.neocog_model_stranger_id)

    @property
    def layers(self) -> tuple[Layer, ...]:
        """The layers, from the input to the features; none for a face network."""
        return layers_of(self._handle)

    @property
    def backend_used(self) -> str:
        """The back end that ran the last batch; "" before the first."""
        return self._contexts.backend_used

    def save(self, path: StrPath) -> None:
        """Replaces `path` all at once, or leaves it as it was."""
        with self._contexts.borrow() as context:
            context.call(lib.neocog_model_save, self._handle, encoded_path(path))

    def export(
        self, folder: StrPath, real: Literal["single", "double", "real48", "extended"] = "single"
    ) -> None:
        """Writes a `chapter` model as a Delphi repository."""
        size = chosen("real", real, c.REALS)
        with self._contexts.borrow() as context:
            context.call(lib.neocog_model_export, self._handle, encoded_path(folder), size)

    def to_onnx(self, path: StrPath | None = None) -> onnx.ModelProto:
        """The network and its read-out, from uint8 "crops" (n, 57, 57) to "scores" (n, people).

        It is also written to `path`, if one is given. This needs the onnx package.
        """
        self._need_neocognitron("to_onnx()")
        if not takes_crops(self._handle):
            raise UnsupportedError(
                f"to_onnx() takes a chain on 57×57 crops, and {self.network} goes beyond that; "
                "weights() gives each layer's arrays"
            )
        from neocog import _onnx

        return _onnx.export(self.using(), None if path is None else encoded_path(path))

    def _change(self, context: Context, function: Any, *arguments: Any) -> Self:
        updated = Handle(lib.neocog_model_free)
        # A lock for each process: one that was held during fork() is never released in the child.
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            context.run(function, self._handle, *arguments, byref(updated))
            self._handle = updated
        return self

    def enroll(
        self, person: str | Iterable[str], pictures: Pictures, **reading: Unpack[Reading]
    ) -> Self:
        """Adds a person, or pictures of a known one, and returns this model. No file changes.

        `person` may also be a name for each picture.
        """
        with self._contexts.borrow() as context:
            faces = labelled_faces(context, pictures, person, reading, self._handle)
            return self._change(context, lib.neocog_enroll, faces)

    def remove(self, person: str, picture: int | None = None) -> Self:
        """Forgets a person, or their one picture with that Enrolled.id, and returns this model."""
        with self._contexts.borrow() as context:
            if picture is None:
                return self._change(context, lib.neocog_remove, encoded(person))
            picture = in_range("picture", picture, 0, 2**32 - 1)
            return self._change(context, lib.neocog_remove_picture, encoded(person), picture)

    def remove_strangers(self, person: str | None = None, picture: int | None = None) -> Self:
        """Forgets all the `strangers`, one of them, or the one picture with that Enrolled.id."""
        if person is not None and picture is not None:
            raise ArgumentError("give a person or a picture, not both")
        with self._contexts.borrow() as context:
            if picture is None:
                name = None if person is None else encoded(person)
                return self._change(context, lib.neocog_remove_strangers, name)
            picture = in_range("picture", picture, 0, 2**32 - 1)
            return self._change(context, lib.neocog_remove_stranger_picture, picture)

    def recognize(
        self,
        pictures: Pictures,
        *,
        top: int = 1,
        threshold: float | None = None,
        boxes: Iterable[Sequence[int]] | None = None,
        vectors: bool = False,
        videos: bool = False,
        tracks: bool = False,
        **reading: Unpack[Reading],
    ) -> list[Face]:
        """Finds and names every face, in the pictures' order and in each the largest first.

        A path may also be a folder or a list. A picture that fails is warned of, unless all fail,
        which raises. `boxes` are the (x, y, width, height) of the faces in one picture in memory.
        A face network gives every face its vector, and a Neocognitron does with `vectors`.

        A path may be a video; those in folders and lists are read with `videos`. It gives the
        faces of three frames a second, or with `tracks` the best face of each track.
        """
        model = self._handle
        read, sources = read_options(reading, model), gather(pictures, reading)
        if boxes is not None:
            if len(sources) != 1 or not isinstance(sources[0], Images) or sources[0].count != 1:
                raise ArgumentError("boxes go with one picture in memory; give only that")
            if not (boxes := list(boxes)):
                return []
            sources[0].set_boxes(boxes)
        with self._contexts.borrow() as context:
            outcomes = scan(
                context,
                model,
                sources,
                read,
                match_options(model, top, threshold),
                vectors=vectors,
                videos=c.VIDEOS_ALL if videos else c.VIDEOS_NAMED,
                tracks=tracks,
            )
        return all_faces(outcomes)

    def verify(
        self,
        first: Picture,
        second: Picture,
        *,
        threshold: float | None = None,
        **reading: Unpack[Reading],
    ) -> Verdict:
        """Do two pictures show one person? Neither need be enrolled."""
        model, verdict = self._handle, c.Verdict()
        match = match_options(model, 1, threshold)
        by_vectors = not takes_crops(model)
        take: Any = self.features if by_vectors else self.crop
        function = lib.neocog_verify_vectors if by_vectors else lib.neocog_verify
        pair = [_only(take(picture, **reading)).tobytes() for picture in (first, second)]
        with self._contexts.borrow() as context:
            context.call(function, model, *pair, byref(match), byref(verdict))
        return Verdict(bool(verdict.same), verdict.score, verdict.threshold)

    def inspect(
        self, path: StrPath, picture: Picture | None = None, **reading: Unpack[Reading]
    ) -> None:
        """Draws a labelled sheet of the learned features, or of each layer's answer to a face."""
        crop = None if picture is None else _only(self.crop(picture, **reading))
        given = None if crop is None else byref(as_c_picture(crop))
        with self._contexts.borrow() as context:
            context.call(lib.neocog_inspect_picture, self._handle, given, encoded_path(path))

    def crop(self, pictures: Pictures, **reading: Unpack[Reading]) -> Bytes:
        """Each picture's largest face, as the network sees it: (n, 57, 57) for a Neocognitron.

        A picture without one raises DataError.
        """
        aligned = self._aligned(pictures, reading)
        if isinstance(aligned, list):
            raise ArgumentError("the pictures differ in width once scaled; crop one at a time")
        return aligned

    def _aligned(self, pictures: Pictures, reading: Reading) -> Bytes | list[Bytes]:
        with self._contexts.borrow() as context:
            return largest_faces(context, pictures, reading, self._handle)

    def _largest(self, pictures: Pictures, reading: Reading, match: c.MatchOptions) -> list[Face]:
        """For a model that takes no crops."""
        model = self._handle
        read, sources = read_options(reading, model), gather(pictures, reading)
        with self._contexts.borrow() as context:
            return one_each(scan(context, model, sources, read, match))

    def _need_neocognitron(self, method: str) -> None:
        if is_face_network(self._handle):
            raise UnsupportedError(
                f"{method} needs a Neocognitron, and {self.network} is a pretrained face network; "
                "Graph runs its file and reads any of its tensors"
            )

    def identify(
        self,
        pictures: Pictures,
        *,
        top: int = 1,
        threshold: float | None = None,
        **reading: Unpack[Reading],
    ) -> Matches:
        """Names each picture's largest face, as arrays: the fastest way through a batch."""
        model = self._handle
        match = match_options(model, top, threshold)
        if not takes_crops(model):
            return matches_of(self._largest(pictures, reading, match), self.people, match.top)
        crops = self.crop(pictures, **reading)
        people = np.empty(len(crops), np.int32)
        best = np.empty((len(crops), match.top), np.dtype(c.Candidate))
        with self._contexts.borrow() as context:
            run_batch(context, lib.neocog_recognize, model, crops, byref(match), people, best)
        return Matches(people, best["person"], best["score"])

    def scores(self, pictures: Pictures, **reading: Unpack[Reading]) -> Floats:
        """(n, people): every person's score for each picture's largest face."""
        if not takes_crops(self._handle):
            ranked = self.identify(pictures, top=max(len(self.people), 1), **reading)
            return np.take_along_axis(ranked.scores, ranked.candidates.argsort(), axis=1)
        model, crops = self._handle, self.crop(pictures, **reading)
        return self._floats(lib.neocog_scores, model, crops, [lib.neocog_model_people(model)])

    def features(
        self, pictures: Pictures, layer: str | int | None = None, **reading: Unpack[Reading]
    ) -> Floats:
        """(n, features): the last layer's cells, whitened if the read-out whitens, of length 1.

        Their dot products are cosines. verify()'s score is at most that: it discounts what two
        pictures share through their camera and light, so its threshold is not one for these.
        A face network gives its own vectors, and verify()'s score is their cosine. A network
        such as hmax gives its last layer's cells as they are.

        With `layer`, each row is that layer's maps(), one after another.
        """
        if layer is not None:
            maps = self.maps(pictures, layer, **reading)
            return np.hstack([x.reshape(len(x), math.prod(x.shape[1:])) for x in maps])
        if not takes_crops(self._handle):
            vectors = [x.vector for x in self._largest(pictures, reading, c.MatchOptions())]
            length = lib.neocog_model_features(self._handle)
            return np.array(vectors, np.float32).reshape(-1, length)
        model, crops = self._handle, self.crop(pictures, **reading)
        return self._floats(lib.neocog_features, model, crops, [lib.neocog_model_features(model)])

    def activity(self, pictures: Pictures, layer: str | int, **reading: Unpack[Reading]) -> Floats:
        """(n, planes, height, width): all the cells of a layer, given by name or index."""
        self._need_neocognitron("activity()")
        if not takes_crops(self._handle):
            first, *others = self.maps(pictures, layer, **reading)
            if others:
                raise ArgumentError(f"layer {layer} has several scales or sizes; call maps()")
            return first
        model, crops, index = self._handle, self.crop(pictures, **reading), self._index(layer)
        about = self.layers[index]
        shape = [about.planes, about.side, about.side]
        return self._floats(lib.neocog_activity, model, crops, shape, index)

    def maps(
        self, pictures: Pictures, layer: str | int, **reading: Unpack[Reading]
    ) -> list[Floats]:
        """A layer's cells, as (n, planes, height, width) for each scale and each size of window.

        Where pictures keep their own widths, the narrower ones' planes end in zeros.
        """
        self._need_neocognitron("maps()")
        if takes_crops(self._handle):
            return [self.activity(pictures, layer, **reading)]
        aligned, index = self._aligned(pictures, reading), self._index(layer)
        with self._contexts.borrow() as context:
            return padded_maps(context, self._handle, index, aligned)

    def weights(self, layer: str | int) -> dict[str, Floats]:
        """Copies of a layer's arrays by name, or with "readout" of the read-out's."""
        return weights_of(self._handle, c.READOUT if layer == "readout" else self._index(layer))

    def _index(self, layer: str | int) -> int:
        names = [about.name for about in self.layers]
        if isinstance(layer, str):
            found = int(lib.neocog_model_find_layer(self._handle, encoded(layer)))
            places = {name: i for i, name in enumerate(names)}
            return found if found >= 0 else int(chosen("layer", layer, places))
        return in_range("layer", layer, -len(names), len(names) - 1) % len(names)

    def _floats(
        self, function: Any, model: Handle, crops: Bytes, shape: list[int], *rest: int
    ) -> Floats:
        values = np.empty((len(crops), *shape), np.float32)
        with self._contexts.borrow() as context:
            run_batch(context, function, model, crops, *rest, values)
        return values


def load(path: StrPath | None = None, **settings: Unpack[Settings]) -> Model:
    """Reads a model file or a Delphi repository; with no path, the built-in `chapter` weights."""
    model, contexts = Handle(lib.neocog_model_free), Contexts(settings)
    with contexts.borrow() as context:
        where = None if path is None else encoded_path(path)
        context.call(lib.neocog_model_load, where, byref(model))
    return Model(model, contexts)


def _unpickle(file: bytes, settings: Settings) -> Model:
    with _nameless_file() as path:
        path.write_bytes(file)
        return load(path, **settings)


@contextmanager
def edit(path: StrPath, **settings: Unpack[Settings]) -> Iterator[Model]:
    """Loads a model file, and saves it when the block ends without an exception.

    The file is locked meanwhile, so changes that other programs make at the same time land too.
    """
    lock = Handle(lib.neocog_lock_free)
    try:
        Context({}).call(lib.neocog_lock_new, encoded_path(path), byref(lock))
        model = load(path, **settings)
        yield model
        model.save(path)
    finally:
        lock.close()
