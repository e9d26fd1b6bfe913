"""Photos a second: from uncropped photos' files to the names of their faces, on all threads."""

import os
import statistics
from pathlib import Path
from typing import Any

import numpy as np

import neocog
from comparison import ROOT
from comparison.ours import Ours
from comparison.timing import spread
from comparison.whole_way import time_scan
from neocog._faces import scan
from neocog._pictures import Bytes, Reading, gather, read_options

WIDTH, HEIGHT, FACES = 4000, 3000, 3
SCENES, PHOTOS_FOR_A_THREAD = 4, 2
MOST_ROUNDS = 3


def _background(random: np.random.Generator) -> Any:
    """Clouds with detail at every scale, and grain: a flat wall would flatter both the decoder
    and the detector."""
    from PIL import Image

    pixels = np.full((3, 4, 3), 128, np.uint8)
    for shrink in (512, 256, 128, 64, 32, 16, 8, 4, 1):
        larger = Image.fromarray(pixels).resize((WIDTH // shrink, HEIGHT // shrink))
        reach = 12 if shrink == 1 else 24
        noise = random.integers(-reach, reach + 1, (larger.height, larger.width, 1), np.int16)
        pixels = (np.asarray(larger) + noise).clip(0, 255).astype(np.uint8)
    return Image.fromarray(pixels)


def draw(folder: Path) -> None:
    """JPEG files of a camera's size, each with three of ORL's faces: enough for every thread."""
    from PIL import Image

    folder.mkdir()
    random = np.random.default_rng(0)
    for scene in range(SCENES):
        photo = _background(random)
        for place in range(FACES):
            face = Image.open(ROOT / f"datasets/orl/s{FACES * scene + place + 1}/6.png")
            photo.paste(face.resize((552, 672)), (500 + 1200 * place, 900))
        photo.save(folder / f"{scene}.jpg", quality=90)
    for index in range(SCENES, PHOTOS_FOR_A_THREAD * len(os.sched_getaffinity(0))):
        (folder / f"{index}.jpg").write_bytes((folder / f"{index % SCENES}.jpg").read_bytes())


def from_photos(
    model: Path, _crops: Bytes, rounds: int, device: str, folder: Path, detector: Path | None
) -> dict[str, Any]:
    """Reading, decoding, searching and naming. The files are in the system's cache."""
    ours = Ours(neocog.load(model), device, 0)
    reading: Reading = {"faces": "detect", "detector": detector}
    outcomes = scan(ours.context, ours.model, gather(folder, {}), read_options(reading, None))
    found = [outcome for outcome in outcomes if not isinstance(outcome, neocog.Error)]
    faces = sum(map(len, found))
    if not faces or len(found) < len(outcomes):
        raise neocog.DataError(f"{folder}: a photo failed, or none shows a face; give others")
    passes = range(min(rounds, MOST_ROUNDS))
    rates = [len(found) / time_scan(ours, folder, reading=reading) for _ in passes]
    rate, threads = statistics.median(rates), len(os.sched_getaffinity(0))
    return {
        "line": f"{len(found):,} photos in {folder.name}/ with {faces:,} faces, to names on "
        f"{threads} threads and {device}: {rate:,.1f} photos /s ±{spread(rates):.1%}",
        "rate": rate,
        "photos": len(found),
        "faces": faces,
    }
