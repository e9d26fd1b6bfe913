"""An album: from a pile of photos and videos to named people."""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from ctypes import byref
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from neocog import _album_library as c
from neocog._album_arguments import (
    Date,
    Numbers,
    as_box,
    as_date,
    as_number,
    as_numbers,
    as_path,
    as_range,
    as_selection,
    as_text,
    as_texts,
    each,
)
from neocog._album_records import (
    AlbumFace,
    Change,
    Exported,
    GivenFace,
    Group,
    Person,
    Photo,
    Place,
    Record,
    Scanned,
    State,
    Summary,
    path_of,
    record_of,
)
from neocog._album_team import Team, team_for
from neocog._checks import StrPath, chosen, encoded, encoded_path, in_range
from neocog._context import Context, Contexts, Handle, Progress, Settings
from neocog._errors import ArgumentError
from neocog._library import decoded, lib
from neocog._model import Model
from neocog._pictures import Reading, read_options

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Page:
    """A review page that is being served. Whoever has `address` may read and change the album."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self.address = decoded(lib.neocog_server_address(handle))

    def close(self) -> None:
        """Finishes the requests that have begun, and stops."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()


class Album:
    """One album file, which `create` makes if it does not exist.

    Threads take turns at an Album, so open another to read during a scan. Open it again after
    fork(). A date is a date, a datetime, or text such as "2019-07" or "2019-07-21T14:03:59".
    An answer is about `faces`, by their numbers, or a `group`, or a `person`'s confirmed faces.
    """

    def __init__(
        self, path: StrPath, *, create: bool = False, **settings: Unpack[Settings]
    ) -> None:
        self.path = Path(os.fsdecode(path)).absolute()
        self._contexts = Contexts(settings)
        self._lock = threading.Lock()
        self._process = process = os.getpid()
        current, free = os.getpid, lib.neocog_album_free
        self._handle = Handle(lambda handle: free(handle) if current() == process else None)
        with self._contexts.borrow() as context:
            context.call(lib.neocog_album_open, encoded_path(path), create, byref(self._handle))

    def __repr__(self) -> str:
        return f"<neocog.Album {self.path}>"

    def close(self) -> None:
        with self._lock:
            self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    @contextmanager
    def _turn(self) -> Iterator[Context]:
        if self._process != os.getpid():
            raise ArgumentError(f"{self.path}: it was opened before fork(); open it again")
        if threading.current_thread().name == "neocog" and self._lock.locked():
            raise ArgumentError(f"{self.path}: a callback cannot use it; open it a second time")
        with self._lock, self._contexts.borrow() as context:
            if not self._handle:
                raise ArgumentError(f"{self.path}: it is closed; open it again")
            yield context

    def _fill(
        self,
        kind: type[Record],
        struct: Any,
        function: Any,
        *arguments: Any,
        progress: Progress | None = None,
    ) -> Record:
        """Calls a function whose last argument is a structure to fill."""
        with self._turn() as context:
            context.run(function, self._handle, *arguments, byref(struct), progress=progress)
            return record_of(kind, struct)

    def _list(
        self, convert: Callable[..., Record], callback: Any, function: Any, *arguments: Any
    ) -> list[Record]:
        """Calls a function that calls back for each record."""
        records: list[Record] = []
        with self._turn() as context:

            def keep(_user: None, *given: Any) -> bool:
                return context.listener.guarded(lambda: records.append(convert(*given)))

            context.run(function, self._handle, *arguments, callback(keep), None)
        return records

    def _jpeg(self, function: Any, *arguments: Any) -> bytes:
        address, size = ctypes.c_void_p(), ctypes.c_size_t()
        with self._turn() as context:
            context.call(function, self._handle, *arguments, byref(address), byref(size))
            return ctypes.string_at(address, size.value)

    def _answer(self, function: Any, *arguments: Any) -> Change:
        return self._fill(Change, c.AlbumChange(), function, *arguments)

    # Scanning

    def scan(
        self,
        *folders: StrPath,
        network: StrPath | None = None,
        retry: bool = False,
        progress: Progress | None = None,
        team: Team | None = None,
        **reading: Unpack[Reading],
    ) -> Scanned:
        """Remembers the folders, and brings the album up to date with all that it remembers.

        Another `network` than the album's embeds every face again, and keeps every answer. `retry`
        tries failed files again. Of Reading, `faces`, `min_face` and `detector` apply.
        """
        paths, report = as_texts(map(encoded_path, folders)), c.AlbumScanReport()
        with self._turn() as context:
            options = c.AlbumScanOptions(
                network=as_path(network),
                read=ctypes.pointer(read_options(reading, None)) if reading else None,
                retry=retry,
                team=None if team is None else ctypes.pointer(team_for(context, team)),
            )
            arguments = (self._handle, paths, len(paths), byref(options), byref(report))
            context.run(lib.neocog_album_scan, *arguments, progress=progress)
        return record_of(Scanned, report)

    def drop_folder(self, folder: StrPath) -> None:
        """Stops scanning a folder, and takes its files out as if they had been deleted."""
        with self._turn() as context:
            context.run(lib.neocog_album_drop_folder, self._handle, encoded_path(folder))

    def add(self, faces: Iterable[GivenFace]) -> None:
        """Adds faces that the album's network embedded elsewhere. The next scan() groups them."""
        listed = list(faces)
        vectors = [np.ascontiguousarray(face.vector, np.float32) for face in listed]
        if len({vector.shape for vector in vectors}) > 1 or any(x.ndim != 1 for x in vectors):
            raise ArgumentError("the faces' vectors differ in shape; give each one row of numbers")
        given = (c.AlbumGivenFace * len(listed))()
        for index, (face, vector) in enumerate(zip(listed, vectors, strict=True)):
            given[index] = c.AlbumGivenFace(
                file=encoded_path(face.file),
                width=in_range("width", face.width, 1),
                height=in_range("height", face.height, 1),
                date=as_date(face.date),
                box=as_box(face.box),
                quality=face.quality,
                vector=vector.ctypes.data,
                thumbnail=face.thumbnail,
                thumbnail_size=len(face.thumbnail or b""),
            )
        if listed:
            with self._turn() as context:
                context.run(lib.neocog_album_add, self._handle, given, len(given), len(vectors[0]))

    # Reading

    def summary(self) -> Summary:
        return self._fill(Summary, c.AlbumSummary(), lib.neocog_album_summarize)

    def people(self, *, offset: int = 0, limit: int | None = None) -> list[Person]:
        """The named people, the largest first."""
        arguments = (c.PersonFunction, lib.neocog_album_people, c.PEOPLE, as_range(offset, limit))
        return self._list(lambda x: record_of(Person, x.contents), *arguments)

    def groups(self, *, offset: int = 0, limit: int | None = None) -> list[Group]:
        """The groups that have unnamed faces, the largest first."""
        arguments = (c.PersonFunction, lib.neocog_album_people, c.GROUPS, as_range(offset, limit))
        return self._list(lambda x: record_of(Group, x.contents), *arguments)

    def faces(
        self,
        *,
        person: str | None = None,
        group: int | Literal["none"] | None = None,
        photo: int | None = None,
        face: int | None = None,
        states: State | Iterable[State] = (),
        copies: bool = False,
        order: Literal["number", "surest", "date", "file"] = "number",
        offset: int = 0,
        limit: int | None = None,
    ) -> list[AlbumFace]:
        """The faces that meet all that is given; by default, all but the ignored.

        `copies` gives a record for each file that holds the photo, and not just for the first.
        """
        query = c.AlbumFaceQuery(
            person=as_text(person),
            group=c.NO_GROUP if group == "none" else as_number("group", group),
            photo=as_number("photo", photo),
            face=as_number("face", face),
            states=sum({chosen("a state", state, c.STATES) for state in each(states)}),
            copies=copies,
            order=chosen("order", order, c.ORDERS),
            range=as_range(offset, limit),
        )
        arguments = (c.FaceFunction, lib.neocog_album_faces, byref(query))
        return self._list(lambda x: record_of(AlbumFace, x.contents), *arguments)

    def find(
        self,
        *names: str,
        any: bool = False,
        only: bool = False,
        without: str | Iterable[str] = (),
        like: StrPath | None = None,
        like_face: int | None = None,
        since: Date | None = None,
        until: Date | None = None,
        confirmed: bool = False,
        photo: int | None = None,
        copies: bool = False,
        newest_first: bool = False,
        offset: int = 0,
        limit: int | None = None,
    ) -> list[Photo]:
        """The photos that show all of those people, or `any`, or `only` them; the oldest first.

        The largest face of the picture `like` counts as one more person, and so does `like_face`.
        Both dates are included. With `confirmed`, suggestions do not count.
        """
        wanted, unwanted = as_texts(map(encoded, names)), as_texts(map(encoded, each(without)))
        search = c.AlbumSearch(
            names=wanted,
            name_count=len(wanted),
            any=any,
            only=only,
            without=unwanted,
            without_count=len(unwanted),
            like=as_path(like),
            like_face=as_number("like_face", like_face),
            from_=as_date(since),
            to=as_date(until),
            confirmed=confirmed,
            photo=as_number("photo", photo),
            copies=copies,
            newest_first=newest_first,
            range=as_range(offset, limit),
        )
        arguments = (c.PhotoFunction, lib.neocog_album_find, byref(search))
        return self._list(lambda x: record_of(Photo, x.contents), *arguments)

    def thumbnail(self, face: int) -> bytes:
        """A small JPEG of a face."""
        return self._jpeg(lib.neocog_album_thumbnail, as_number("face", face))

    def preview(self, photo: int, side: int = 1024, time: float = 0) -> bytes:
        """A JPEG of the upright photo, or of a video's frame at `time`, that fits a square."""
        arguments = (as_number("photo", photo), in_range("side", side, 1), time)
        return self._jpeg(lib.neocog_album_preview, *arguments)

    def _places(self, function: Any, *arguments: Any) -> list[Place]:
        def place(path: bytes, problem: bytes | None) -> Place:
            return Place(path_of(path), decoded(problem) or None)

        return self._list(place, c.PathFunction, function, *arguments)

    def folders(self) -> list[Place]:
        """The folders that it remembers."""
        return self._places(lib.neocog_album_folders)

    def failures(self, *, offset: int = 0, limit: int | None = None) -> list[Place]:
        """The files that could not be read."""
        return self._places(lib.neocog_album_failures, as_range(offset, limit))

    # Answers

    def name(
        self,
        name: str,
        *,
        faces: Numbers | None = None,
        group: int | None = None,
        person: str | None = None,
        born: Date | None = None,
    ) -> Change:
        """Confirms faces as a person's. No face from before `born` is suggested; "" clears it."""
        nobody = faces is None and group is None and person is None
        selection = None if nobody else as_selection(faces, group, person)
        return self._answer(lib.neocog_album_name, encoded(name), selection, as_date(born))

    def tag(
        self,
        name: str,
        photo: int | StrPath,
        box: tuple[int, int, int, int] = (0, 0, 0, 0),
        *,
        born: Date | None = None,
    ) -> Change:
        """Names what the detector missed: a box in a photo, by its number or path, or all of it."""
        where = (as_number("photo", photo), None) if isinstance(photo, int) else (0, as_path(photo))
        return self._answer(lib.neocog_album_tag, encoded(name), *where, as_box(box), as_date(born))

    def reject(
        self, *, faces: Numbers | None = None, group: int | None = None, person: str | None = None
    ) -> Change:
        """They are not that person, or not of that group."""
        return self._answer(lib.neocog_album_reject, as_selection(faces, group, person))

    def ignore(
        self, *, faces: Numbers | None = None, group: int | None = None, person: str | None = None
    ) -> Change:
        """They are not faces, or nobody of interest."""
        return self._answer(lib.neocog_album_ignore, as_selection(faces, group, person))

    def split(
        self, *, faces: Numbers | None = None, group: int | None = None, person: str | None = None
    ) -> Change:
        """Regroups a group or a person more strictly. Given `faces`, it makes a group of them."""
        return self._answer(lib.neocog_album_split, as_selection(faces, group, person))

    def merge(self, *groups: int) -> Change:
        """Makes one group of several, with the first one's number."""
        return self._answer(lib.neocog_album_merge, as_numbers("a group", groups), len(groups))

    def rename(self, name: str, new_name: str) -> Change:
        """To a name that exists, it merges the two people."""
        return self._answer(lib.neocog_album_rename, encoded(name), encoded(new_name))

    def forget(self, name: str) -> Change:
        """Erases a name, and the vectors and thumbnails of its faces. It cannot be undone."""
        return self._answer(lib.neocog_album_forget, encoded(name))

    def undo(self) -> Change:
        """Takes back the last answer that is left."""
        return self._answer(lib.neocog_album_undo)

    # Exports. Each gives the confirmed names, and with `suggested` those too.

    def export_xmp(self, *, suggested: bool = False, progress: Progress | None = None) -> Exported:
        """Writes the names into a sidecar beside each photo, and keeps all else that is in it."""
        arguments = (lib.neocog_album_export_xmp, byref(c.AlbumExportOptions(suggested=suggested)))
        return self._fill(Exported, c.AlbumExportReport(), *arguments, progress=progress)

    def export_sorted(
        self, folder: StrPath, *, suggested: bool = False, progress: Progress | None = None
    ) -> Exported:
        """Keeps a folder of links to each person's photos under `folder`, in step with it."""
        options = byref(c.AlbumExportOptions(suggested=suggested))
        arguments = (lib.neocog_album_export_sorted, encoded_path(folder), options)
        return self._fill(Exported, c.AlbumExportReport(), *arguments, progress=progress)

    def export_model(self, *, suggested: bool = False) -> Model:
        """A model that recognises the named people."""
        options, model = c.AlbumExportOptions(suggested=suggested), Handle(lib.neocog_model_free)
        with self._turn() as context:
            context.run(lib.neocog_album_export_model, self._handle, byref(options), byref(model))
        return Model(model, Contexts(self._contexts.settings))

    def serve(self, port: int = 0) -> Page:
        """Serves the review page on 127.0.0.1, from threads of its own, until it is closed."""
        options = c.ServerOptions(port=in_range("port", port, 0, 65535))
        server = Handle(lib.neocog_server_free)
        with self._turn() as context:
            path = encoded_path(self.path)
            context.call(lib.neocog_server_start, path, byref(options), byref(server))
        return Page(server)
