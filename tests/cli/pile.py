"""A small pile of photos made from ORL, and serving its album."""

import contextlib
import json
import os
import subprocess
from datetime import datetime
from pathlib import Path

from PIL import Image

#: Each photo's year, and its faces from the left as ORL's (person, number).
PHOTOS = {
    **{f"a{n}.png": (2010 + n, [(1, n)]) for n in (1, 3, 7, 8)},
    **{f"b{n}.png": (2010 + n, [(6, n)]) for n in (1, 2, 3)},
    **{f"c{n}.png": (2010 + n, [(13, n)]) for n in (1, 2)},
    "ab.png": (2020, [(1, 5), (6, 5)]),
}


def write_pile(folder, orl):
    folder.mkdir()
    for name, (year, faces) in PHOTOS.items():
        wall = Image.new("L", (320, 200), 120)
        for at, (person, number) in enumerate(faces):
            wall.paste(Image.open(orl / f"s{person}/{number}.png"), (40 + 150 * at, 40))
        wall.save(folder / name)
        os.utime(folder / name, (datetime(year, 6, 15).timestamp(),) * 2)
    return folder


class Album:
    """Runs `neocog album` on one file."""

    def __init__(self, neocog, path):
        self.neocog, self.path = neocog, path

    def __call__(self, command, *arguments, **options):
        return self.neocog("album", command, self.path, *arguments, **options)

    def records(self, command, *arguments, **options):
        return self.neocog.records("album", command, self.path, *arguments, **options)

    def face(self, name):
        """The record of the leftmost face in that file."""
        found = [x for x in self.records("faces") if Path(x["file"]).name == name]
        return min(found, key=lambda record: record["box"])

    def people(self):
        """Each name, or None for a group, with its number of faces."""
        return [(record["person"], record["faces"]) for record in self.records("people")]

    def find(self, *arguments):
        return [Path(record["file"]).name for record in self.records("find", *arguments)]

    @contextlib.contextmanager
    def served(self):
        """Gives the page's address."""
        line = self.neocog.command("album", "serve", self.path, "--format", "json")
        with subprocess.Popen(line, stdout=subprocess.PIPE) as server:
            try:
                yield json.loads(server.stdout.readline())["address"]
            finally:
                server.terminate()
        assert server.returncode == 0
