"""Face sets with fixed splits, as the crops that every method is given."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

import neocog
from recognition import ROOT

SPLITS = range(3)
PHOTO_SETS = ("gatech", "news")


class Faces(NamedTuple):
    crops: NDArray[np.uint8]
    people: NDArray[np.str_]
    missed: int = 0  #: pictures in which no face was found, which count as errors

    def where(self, chosen: NDArray[np.bool_]) -> "Faces":
        return Faces(self.crops[chosen], self.people[chosen])

    def of(self, people: Iterable[str]) -> "Faces":
        return self.where(np.isin(self.people, list(people)))

    def first(self, count: int) -> "Faces":
        """The first so many pictures of each person."""
        places = [(self.people[:i] == person).sum() for i, person in enumerate(self.people)]
        return self.where(np.array(places) < count)

    def plus(self, other: "Faces", prefix: str = "") -> "Faces":
        """Both together, with `prefix` before the other's names."""
        people = np.concatenate([self.people, np.char.add(prefix, other.people)])
        return Faces(np.concatenate([self.crops, other.crops]), people)

    def names(self) -> list[str]:
        """In the order in which they first appear."""
        return list(dict.fromkeys(self.people.tolist()))


class Split(NamedTuple):
    train: Faces
    test: Faces


@dataclass
class Sets:
    folder: Path
    only: list[str] | None
    yunet: Path | None
    backend: Literal["reference", "cpu", "cuda"]
    scratch: Path
    #: By picture and detector; None where no face was found.
    crops: dict[tuple[Path, Path | None], NDArray[np.uint8] | None] = field(default_factory=dict)

    def lists(self, name: str, tag: str) -> Path | None:
        """The folder of a set's lists, or None if the set is not here or not wanted."""
        lists = self.folder / name / "lists"
        wanted = not self.only or name in self.only
        return lists if wanted and (lists / f"{tag}-0-train.csv").exists() else None

    def splits(self, name: str, tag: str, detector: Path | None = None) -> list[Split]:
        """The three splits, or none if the set is not here."""
        if not (lists := self.lists(name, tag)):
            return []
        return [
            Split(*(self.read(lists / f"{tag}-{k}-{p}.csv", name, detector) for p in Split._fields))
            for k in SPLITS
        ]

    def train(self, faces: Faces, network: str | Path = "robust", seed: int = 0) -> neocog.Model:
        people = faces.people.tolist()
        return neocog.train(faces.crops, people, network=network, seed=seed, backend=self.backend)

    def read(self, path: Path, name: str, detector: Path | None = None) -> Faces:
        lines = [line.split(";") for line in path.read_text().splitlines()]
        pictures = [(path.parent / picture).resolve() for picture, _ in lines]
        self.crop([x for x in pictures if (x, detector) not in self.crops], name, detector)
        crops = [self.crops[picture, detector] for picture in pictures]
        people = [line[1] for line, crop in zip(lines, crops, strict=True) if crop is not None]
        found = np.array([crop for crop in crops if crop is not None])
        return Faces(found, np.array(people), len(lines) - len(people))

    def crop(self, pictures: list[Path], name: str, detector: Path | None) -> None:
        """The splits share their pictures, so each is cropped only once."""
        if not pictures:
            return
        numbered = self.scratch / "pictures.csv"
        numbered.write_text("".join(f"{picture};{i}\n" for i, picture in enumerate(pictures)))
        if name in PHOTO_SETS:
            crops, numbers = neocog.read(numbered, faces="detect", detector=detector)
        else:
            crops, numbers = neocog.read(numbered, faces="whole")
        found = dict(zip(numbers, crops, strict=True))
        for i, picture in enumerate(pictures):
            self.crops[picture, detector] = found.get(str(i))


def orl() -> Faces:
    """All of datasets/orl, ten pictures of one person after another."""
    crops, people = neocog.read(ROOT / "datasets" / "orl", faces="whole")
    return Faces(crops, np.array(people))


def stand_in(folder: Path) -> Path:
    """Writes seeded splits of datasets/orl."""
    lists = folder / "orl" / "lists"
    lists.mkdir(parents=True)
    for tag, people, shots in (("5shot", 40, 5), ("1shot", 40, 1), ("6people", 6, 5)):
        for k in SPLITS:
            random = np.random.default_rng(k)
            lines: dict[str, list[str]] = {"train": [], "test": []}
            for person in sorted(random.permutation(40)[:people] + 1):
                for place, number in enumerate(random.permutation(10) + 1):
                    line = f"{ROOT}/datasets/orl/s{person}/{number}.png;s{person}\n"
                    lines["train" if place < shots else "test"].append(line)
            for part, text in lines.items():
                (lists / f"{tag}-{k}-{part}.csv").write_text("".join(text))
    return folder
