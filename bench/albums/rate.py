"""A first scan beside `recognize` on the same photos, and the size of the album that it makes."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from albums import ROOT, heading, neocog, row
from neocog import Album

ROUNDS = 3
SUFFIXES = {".jpg", ".jpeg", ".png", ".pgm", ".heic", ".webp", ".tif", ".tiff"}


def copy_photos(paths: list[Path], folder: Path) -> Path:
    folder.mkdir()
    for number, path in enumerate(paths):
        shutil.copy(path, folder / f"{number}{path.suffix}")
    return folder


def measure(photos: Path, backend: str, scratch: Path) -> Iterator[str]:
    paths = sorted(x for x in photos.rglob("*") if x.suffix.lower() in SUFFIXES)
    model, people = scratch / "model.ncg", ROOT / "datasets/orl/six-train.csv"
    neocog(backend, "train", people, "--network", "resnet29", "-o", model)
    yield heading("photos", "`recognize`, s", "scan, s", "of its rate", "MB", "bytes a face")
    for chosen in (paths[::10], paths):
        folder = copy_photos(chosen, scratch / str(len(chosen)))
        recognitions, scans = [], []
        for turn in range(ROUNDS):
            path = scratch / f"{len(chosen)}-{turn}.album"
            recognitions.append(neocog(backend, "recognize", model, folder).seconds)
            scans.append(neocog(backend, "album", "scan", path, folder))
        with Album(path) as album:
            faces = len(album.faces())
        peer, scan = min(recognitions), min(scans)
        times = (f"{peer:.2f}", f"{scan.seconds:.2f}", f"{peer / scan.seconds:.0%}")
        yield row(len(chosen), *times, f"{scan.megabytes:.0f}", path.stat().st_size // faces)
