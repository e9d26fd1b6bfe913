"""An album of ORL's pictures on a small network of our own, which needs no pretrained model."""

import ctypes
import functools
import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

from conftest import ORL
from face_networks import POOLED, pooled

#: Preloaded, it counts a program's writes to its album, and at number FAULT_AT either kills the
#: program or fills the disk. Its clock runs fast, so that a scan commits after every photo.
FAULTS = r"""
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

ssize_t pwrite64(int file, const void *bytes, size_t count, off64_t at)
{
    static int writes;
    ssize_t (*real)(int, const void *, size_t, off64_t) = dlsym(RTLD_NEXT, "pwrite64");
    if (++writes < atoi(getenv("FAULT_AT"))) {
        return real(file, bytes, count, at);
    }
    if (getenv("FAULT")[0] == 'k') {
        real(file, bytes, count / 2, at);
        raise(SIGKILL);
    }
    errno = ENOSPC;
    return -1;
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    static _Atomic int calls;
    int (*real)(clockid_t, struct timespec *) = dlsym(RTLD_NEXT, "clock_gettime");
    int failed = real(clock, now);
    now->tv_sec += clock == CLOCK_MONOTONIC ? ++calls : 0;
    return failed;
}
"""


def build_faults(folder):
    line = ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-xc", "-", "-o", folder / "faults.so"]
    subprocess.run([*line, "-ldl"], input=FAULTS, text=True, check=True)
    return lambda fault, at: {
        **os.environ,
        "LD_PRELOAD": str(folder / "faults.so"),
        "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0",
        "FAULT": fault,
        "FAULT_AT": str(at),
    }


def obey_permissions():
    """As `preexec_fn`: root gives up the two capabilities by which it reads and writes anything."""
    for capability in (1, 2):
        ctypes.CDLL(None).prctl(24, capability, 0, 0, 0)  # PR_CAPBSET_DROP


@functools.cache
def networks(base):
    """Two descriptions whose vectors differ in length."""
    folders = [base / "network-a", base / "network-b"]
    for folder in folders:
        folder.mkdir()
    return pooled(folders[0]), pooled(folders[1], POOLED.replace("0.75", "0.8"), window=13)


class Album:
    """The file `family.album` and the folder `photos`, in which s3's second picture is 3-2.png."""

    def __init__(self, neocog, folder, network=None):
        self.neocog = neocog
        self.path = folder / "family.album"
        self.photos = folder.resolve() / "photos"
        self.photos.mkdir(parents=True, exist_ok=True)
        self.options = ("--network", network, "--faces", "whole") if network else ()

    def __call__(self, command, *arguments, **options):
        return self.neocog("album", command, self.path, *arguments, **options)

    def records(self, command, *arguments, **options):
        done = self(command, *arguments, "--format", "json", **options)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def add(self, people, numbers, folder=None):
        folder = folder or self.photos
        folder.mkdir(exist_ok=True)
        for person in people:
            for number in numbers:
                name = f"{person}-{number}.png"
                shutil.copy(ORL / f"s{person}" / f"{number}.png", folder / name)

    def start(self, **options):
        return self.scan(self.photos, *self.options, **options)

    def scan(self, *arguments, **options):
        return self.records("scan", *arguments, **options)[0]

    def faces(self, *arguments, **options):
        """The records by their files' names, without the extension."""
        records = self.records("faces", *arguments, **options)
        return {os.path.basename(each["file"]).rsplit(".", 1)[0]: each for each in records}

    def confirmed(self, **options):
        faces = self.faces("--state", "confirmed", **options)
        return {file: each["person"] for file, each in faces.items()}

    def name(self, name, *files):
        faces = self.faces()
        self("name", name, "--face", *(faces[file]["face"] for file in files))

    def found(self, *arguments):
        records = self.records("find", *arguments)
        return [os.path.basename(each["file"]).rsplit(".", 1)[0] for each in records]

    def sql(self, statement, *parameters):
        with closing(sqlite3.connect(self.path)) as database, database:
            return database.execute(statement, parameters).fetchall()

    def stored_bytes(self):
        """Of the album and its journals."""
        return b"".join(path.read_bytes() for path in self.path.parent.glob("family.album*"))

    def photo_states(self):
        paths = [self.photos, *self.photos.rglob("*")]
        return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in paths}
