"""Grouping and suggesting on labelled sets, each taken as one pile.

An album holds every face, bystanders too. Each picture's largest face is the one that counts.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

import neocog
from albums import ROOT, heading, row
from albums.synthetic import precision_and_recall

STRANGERS = "strangers"  # the folder of people who come once
SHRUNKEN_PEOPLE = 24


def person_in(file: Path) -> str:
    return str(file) if file.parent.name == STRANGERS else file.parent.name


def largest_faces(album: neocog.Album) -> list[neocog.AlbumFace]:
    by_size = sorted(album.faces(copies=True), key=lambda x: x.box.width * x.box.height)
    return sorted({face.file: face for face in by_size}.values(), key=lambda x: x.file)


def pairs_of(faces: list[neocog.AlbumFace], people: list[str]) -> list[str]:
    groups = np.array([face.group or 0 for face in faces])
    numbers = np.unique(people, return_inverse=True)[1]
    return [f"{share:.1%}" for share in precision_and_recall(groups, numbers)]


def name_largest_groups(album: neocog.Album, faces: list[neocog.AlbumFace]) -> None:
    """A group that is the largest of two people goes to the one with more faces in it."""
    sizes = Counter((person_in(x.file), x.group) for x in faces if x.file.parent.name != STRANGERS)
    named, taken = set(), set()
    for (person, group), _ in sizes.most_common():
        if group and person not in named and group not in taken:
            album.name(person, group=group)
            named.add(person)
            taken.add(group)


def score_pile(album: neocog.Album) -> list[str]:
    faces = largest_faces(album)
    pairs = pairs_of(faces, [person_in(face.file) for face in faces])
    name_largest_groups(album, faces)
    faces = largest_faces(album)
    right = sum(face.person == person_in(face.file) for face in faces)
    known = sum(face.file.parent.name != STRANGERS for face in faces)
    named = sum(face.person is not None for face in faces)
    return [f"{len(faces):,}", *pairs, f"{right / known:.1%}", f"{1 - right / named:.1%}"]


def shrink(album: neocog.Album, settings: Any, scratch: Path) -> Iterator[str]:
    """Shrinks some people's vectors toward their common mean, as if the network confused them."""
    faces = largest_faces(album)
    with closing(sqlite3.connect(album.path)) as file:
        stored = dict(file.execute("SELECT face, vector FROM vectors"))
    vectors = np.array([np.frombuffer(stored[x.face], "<f2") for x in faces], np.float32)
    people = np.array([person_in(face.file) for face in faces])
    random = np.random.default_rng(0)
    known = sorted({x.file.parent.name for x in faces} - {STRANGERS})
    shrunken = np.isin(people, random.choice(known, SHRUNKEN_PEOPLE, replace=False))
    mean = vectors[shrunken].mean(axis=0)
    # Faces that follow each other here may share a photo. Half of the shrunken come first.
    order = np.argsort(random.random(len(faces)) - (shrunken & (np.arange(len(faces)) % 2 == 0)))
    pairs = np.arange(len(order)) // 2 * 2
    alike = people[order] == people[order[pairs]]

    yield heading("shrunk to", "photos", "their precision", "recall", "others' precision", "recall")
    for share in (0.7, 0.5):
        moved = np.where(shrunken[:, None], mean + share * (vectors - mean), vectors)
        for kind, alone in (("of one", np.ones_like(alike)), ("of two", alike)):
            photos = np.where(alone, np.arange(len(order)), pairs)
            with neocog.Album(scratch / f"{share} {kind}", create=True, **settings) as other:
                other.add(
                    neocog.GivenFace(f"/{photo}", 9, 9, (0, 0, 9, 9), moved[i], faces[i].quality)
                    for photo, i in zip(photos, order, strict=True)
                )
                other.scan()
                found = other.faces()
            cells = []
            for wanted in (shrunken[order], ~shrunken[order]):
                chosen = [face for face, x in zip(found, wanted, strict=True) if x]
                cells += pairs_of(chosen, list(people[order][wanted]))
            yield row(share, kind, *cells)


def measure(sets: Path | None, backend: Any, scratch: Path) -> Iterator[str]:
    piles = {"orl": ROOT / "datasets/orl"}
    piles |= {name: sets / name / "images" for name in ("gatech", "news") if sets}
    yield heading("pile", "faces", "precision", "recall", "faces found", "names wrong")
    for name, folder in piles.items():
        with neocog.Album(scratch / name, create=True, backend=backend) as album:
            album.scan(folder)
            yield row(name, *score_pile(album))
            if name == "news":
                yield ""
                yield from shrink(album, {"backend": backend}, scratch)
