"""The photos to time: ORL's faces on textured backgrounds, or a folder of the user's."""

from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from PIL import Image

from naming import ROOT

PEOPLE = [f"s{number}" for number in range(1, 17)]
ENROLLED_PICTURES, PROBE_PICTURE = (1, 2, 3), 6


@dataclass(frozen=True)
class Photos:
    name: str
    paths: list[Path]
    people: dict[Path, list[str]] = field(default_factory=dict)  # in each photo, where known

    def repeated(self, count: int) -> list[Path]:
        return list(islice(cycle(self.paths), count))

    def default_least_face(self) -> int:
        """What neocog looks for in the first of them, unless it is told otherwise."""
        with Image.open(self.paths[0]) as first:
            shorter, longer = sorted(first.size)
        return round(max(longer / 48, min(40, shorter / 4)))


def given(folder: Path) -> Photos:
    paths = sorted(x for x in folder.resolve().rglob("*") if x.suffix.lower() in (".jpg", ".jpeg"))
    if not paths:
        raise SystemExit(f"{folder}: it holds no JPEG file; give a folder of photos")
    return Photos(str(folder), paths)


def _background(width: int, height: int, random: np.random.Generator) -> Image.Image:
    """Clouds with detail at every scale, and grain: a flat wall would flatter the decoders."""
    pixels = np.full((3, 4, 3), 128, np.uint8)
    for shrink in (x for x in (512, 256, 128, 64, 32, 16, 8, 4, 1) if x < height / 2):
        larger = Image.fromarray(pixels).resize((width // shrink, height // shrink))
        reach, colours = 12 if shrink == 1 else 24, 3 if shrink >= 32 else 1
        noise = random.integers(-reach, reach + 1, (larger.height, larger.width, colours), np.int16)
        pixels = (np.asarray(larger) + noise).clip(0, 255).astype(np.uint8)
    return Image.fromarray(pixels)


def _draw(path: Path, size: tuple[int, int], zoom: int, people: list[str], picture: int) -> None:
    """The faces stand in a row, at `zoom` times ORL's 92×112."""
    photo = _background(*size, np.random.default_rng([picture, PEOPLE.index(people[0])]))
    for place, person in enumerate(people):
        with Image.open(ROOT / f"datasets/orl/{person}/{picture}.png") as small:
            face = small.resize((small.width * zoom, small.height * zoom))
        middle = photo.width * (2 * place + 1) // (2 * len(people))
        photo.paste(face, (middle - face.width // 2, (photo.height - face.height) // 2))
    path.parent.mkdir(parents=True, exist_ok=True)
    photo.save(path, quality=90)


def probes(folder: Path, size: tuple[int, int], zoom: int, faces: int) -> Photos:
    """Each person once, `faces` to a photo."""
    name = f"{size[0]}×{size[1]}, {faces} face{'s' * (faces > 1)}"
    people = {
        folder / f"{size[0]}/{first}.jpg": PEOPLE[first : first + faces]
        for first in range(0, len(PEOPLE), faces)
    }
    for path, shown in people.items():
        _draw(path, size, zoom, shown, PROBE_PICTURE)
    return Photos(name, list(people), people)


def enrolled(folder: Path) -> Photos:
    """A folder for each person, with other pictures of them than the probes'."""
    people = {folder / f"{x}/{number}.jpg": [x] for x in PEOPLE for number in ENROLLED_PICTURES}
    for path, shown in people.items():
        _draw(path, (320, 240), 1, shown, int(path.stem))
    return Photos("enrolled", list(people), people)
