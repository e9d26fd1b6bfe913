"""Face sets with fixed splits, as the crops that every method is given."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

import neocog
from recognition import ROOT

SPLITS = range(3)
PHOTO_SETS = ("gatech",)


class Faces(NamedTuple):
    crops: NDArray[np.uint8]
    people: NDArray[np.str_]
    missed: int = 0  #: pictures in which no face was found, which count as errors

    def where(self, chosen: NDArray[np.bool_]) -> "Faces":
        return Faces(self.crops[chosen], self.people[chosen])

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
    cache: dict[tuple[Path, Path | None], Faces] = field(default_factory=dict)

    def splits(self, name: str, tag: str, detector: Path | None = None) -> list[Split]:
        """The three splits, or none if the set is not here."""
        lists = self.folder / name / "lists"
        if (self.only and name not in self.only) or not (lists / f"{tag}-0-train.csv").exists():
            return []
        return [
            Split(*(self.read(lists / f"{tag}-{k}-{p}.csv", name, detector) for p in Split._fields))
            for k in SPLITS
        ]

    def train(self, faces: Faces, network: str | Path = "robust", seed: int = 0) -> neocog.Model:
        people = faces.people.tolist()
        return neocog.train(faces.crops, people, network=network, seed=seed, backend=self.backend)

    def read(self, path: Path, name: str, detector: Path | None) -> Faces:
        if (path, detector) not in self.cache:
            if name in PHOTO_SETS:
                crops, people = neocog.read(path, faces="detect", detector=detector)
            else:
                crops, people = neocog.read(path, faces="whole")
            missed = len(path.read_text().splitlines()) - len(crops)
            self.cache[path, detector] = Faces(crops, np.array(people), missed)
        return self.cache[path, detector]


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
