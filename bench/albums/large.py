"""An album of synthetic vectors, each in a small file of its own, with ORL's thumbnails."""

import http.client
import json
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from albums import ROOT, Run, heading, neocog, row, synthetic
from albums.rate import copy_photos
from neocog import Album, GivenFace

ADDED, RUNS, FILES_A_FOLDER = 100, 5, 200
NAMED = 50  # of the largest groups, before a naming is timed

Figures = Iterator[tuple[str, str]]


def shown(done: Run, less: float = 0) -> str:
    return f"{done.seconds - less:.3g} s, {done.megabytes:.0f} MB"


def median(once: Callable[[int], Run]) -> Run:
    return sorted(map(once, range(RUNS)))[RUNS // 2]


def fill(album: Album, count: int, folder: Path, thumbnails: list[bytes]) -> None:
    faces = synthetic.faces(count)

    def given(i: int) -> GivenFace:
        path = folder / f"{i // FILES_A_FOLDER}/IMG_{i}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"%d" % i)
        date, thumbnail = str(2000 + 25 * i // count), thumbnails[i % len(thumbnails)]
        box = (100, 100, 300, 300)
        return GivenFace(
            path, 4000, 3000, box, faces.vectors[i], float(faces.qualities[i]), date, thumbnail
        )

    album.add(map(given, range(count)))


def time_the_page(album: Album) -> Figures:
    """Each view's requests, one after another on one connection, as the page makes them."""
    with album.serve() as page:
        address = urlsplit(page.address)
        connection = http.client.HTTPConnection(address.netloc)

        def get(path: str) -> bytes:
            connection.request("GET", f"/{parse_qs(address.query)['token'][0]}/{path}")
            response = connection.getresponse()
            if response.status != 200:
                raise SystemExit(f"the page answered {path} with {response.status}")
            return response.read()

        views = {
            "groups": ["summary", "groups?limit=20&samples=12"],
            "suggestions": ["summary", "faces?states=2&order=1&limit=60"],
            "people": ["summary", "people"],
            "a person's photos": ["summary", "photos?with=p0&limit=61"],
        }
        for view, paths in views.items():
            seconds = []
            for _ in range(RUNS):
                began = time.monotonic()
                for face in faces_in([json.loads(get(path)) for path in paths]):
                    get(f"thumbnail?face={face}")
                seconds.append(time.monotonic() - began)
            yield f"the page: {view}, with thumbnails", f"{statistics.median(seconds):.3g} s"
        connection.close()


def faces_in(answer: Any) -> set[int]:
    if isinstance(answer, dict):
        own = {answer[key] for key in ("face", "cover") if isinstance(answer.get(key), int)}
        return (own | faces_in(list(answer.values()))) - {0}
    return set().union(*map(faces_in, answer)) if isinstance(answer, list) else set()


def time_an_album(count: int, backend: str, scratch: Path) -> Figures:
    def command(name: str, *arguments: object) -> Run:
        return neocog(backend, "album", name, path, *arguments)

    scratch.mkdir()
    added = copy_photos(sorted(ROOT.glob("datasets/orl/*/*.png"))[:ADDED], scratch / "added")
    alone = neocog(backend, "album", "scan", scratch / "small.album", added)
    path = scratch / "large.album"
    with Album(scratch / "small.album") as small, Album(path, create=True) as album:
        fill(album, count, scratch / "files", [small.thumbnail(x.face) for x in small.faces()])
    yield "grouping", shown(command("scan"))
    yield "the file, for each face", f"{path.stat().st_size // count} bytes"
    command("scan", scratch / "files")
    yield "a scan of as many unchanged files", shown(median(lambda _: command("scan")))

    with Album(path) as album:
        groups = [x.group for x in album.groups(limit=NAMED + RUNS)]
    yield "naming the largest group", shown(command("name", "p0", "--group", groups[0]))
    with Album(path) as album:
        # Half of each is confirmed, so that the other half are suggested.
        for i in range(1, len(groups) - RUNS):
            album.name(f"p{i}", faces=[x.face for x in album.faces(group=groups[i])[::2]])
    naming = median(lambda i: command("name", f"q{i}", "--group", groups[-1 - i]))
    yield f"a naming, after {NAMED} others", shown(naming)
    yield "`find` the commonest person", shown(median(lambda _: command("find", "p0")))
    yield "`find --like`", shown(median(lambda _: command("find", "--like", added / "0.png")))
    with Album(path) as album:
        yield from time_the_page(album)
    adding = command("scan", added)
    yield f"adding {ADDED} photos, less their scan alone", shown(adding, alone.seconds)


def measure(count: int, backend: str, scratch: Path) -> Iterator[str]:
    sizes = (count // 10, count)
    columns = [dict(time_an_album(size, backend, scratch / str(size))) for size in sizes]
    yield heading("synthetic faces", *(f"{size:,}" for size in sizes))
    for name in columns[0]:
        yield row(name, *(column[name] for column in columns))
