"""The networks side by side, from files to names, as `train` and `evaluate` would count."""

from collections.abc import Iterator
from pathlib import Path

import neocog
from recognition.sets import PHOTO_SETS, SPLITS, Sets
from recognition.tables import TASKS, Rates, Rows, percent

WILD_TASKS = [("news", "5shot"), ("news", "1shot")]

#: Each column's network and detector.
COLUMNS = {
    "`robust`": ("robust", None),
    "`robust`, `--detector yunet`": ("robust", "yunet"),
    "`resnet29`": ("resnet29", None),
}


def answers(model: neocog.Model, listed: Path) -> Iterator[tuple[str, neocog.Face | None]]:
    """Each picture's person and its largest face."""
    lines = [line.split(";") for line in listed.read_text().splitlines()]
    largest: dict[int, neocog.Face] = {}
    for face in model.recognize([listed.parent / picture for picture, _ in lines]):
        largest.setdefault(face.picture, face)
    return ((person, largest.get(index)) for index, (_, person) in enumerate(lines))


def rates(model: neocog.Model, test: Path) -> Rates:
    known = list(answers(model, test))
    first = [x is not None and x.score != 0 and x.candidates[0].person == who for who, x in known]
    named = [x is not None and x.person == who for who, x in known]
    listed = test.with_name("strangers.csv")
    others = answers(model, listed) if listed.exists() else ()
    accepted = [x is not None and x.person is not None for _, x in others]
    return Rates(*(sum(marks) / max(len(marks), 1) for marks in (first, named, accepted)))


def cell(sets: Sets, lists: Path, tag: str, network: str, detector: str | None) -> str:
    splits = []
    for k in SPLITS:
        train, test = (lists / f"{tag}-{k}-{part}.csv" for part in ("train", "test"))
        model = neocog.train(train, network=network, detector=detector, backend=sets.backend)
        splits.append(rates(model, test))
    figures = [percent(shares) for shares in zip(*splits, strict=True)]
    return " / ".join(figures if (lists / "strangers.csv").exists() else figures[:2])


def networks(sets: Sets) -> Rows:
    """Right first / named / strangers named, in %, mean of three splits."""
    fetched = {name for name, model in neocog.pretrained().items() if model.state == "ready"}
    needs = {"robust": set(), "resnet29": {"resnet29", "yunet"}}
    yield ["set, tag", *COLUMNS]
    for name, tag in WILD_TASKS + TASKS:
        if lists := sets.lists(name, tag):
            row = [f"{name}, {tag}"]
            for network, detector in COLUMNS.values():
                if detector and name not in PHOTO_SETS:
                    row.append("")
                elif not needs[network] | ({detector} if detector else set()) <= fetched:
                    row.append("not fetched")
                else:
                    row.append(cell(sets, lists, tag, network, detector))
            yield row
