"""Each table yields its header and then its rows. Its docstring is its caption."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

import neocog
from recognition import ROOT
from recognition.sets import PHOTO_SETS, Faces, Sets, Split, orl

Rows = Iterator[list[str]]

TASKS = [
    ("speaking", "10people"),
    ("orl", "6people"),
    ("orl", "5shot"),
    ("orl", "1shot"),
    ("pie", "10people"),
    ("pie", "5shot"),
    ("yaleb", "5shot"),
    ("gatech", "5shot"),
]
HARD_TASKS = [("orl", "1shot"), ("pie", "5shot"), ("yaleb", "5shot")]

#: Edits of weights/robust.txt, as patterns and their replacements.
VARIANTS = {
    "as shipped": {},
    "random filters": {r"learning = whitened-windows[^[]*": "learning = none\n"},
    "no contrast layer": {r"\[contrast\][^[]*": ""},
    "no pooling (one S-cell for each C-cell)": {"window = 21": "window = 1"},
    "no mix": {r"\[mix\][^[]*": ""},
    "no views": {"mirror = yes": "mirror = no", r"moves =[^[]*": "moves =\n"},
    "no whitening": {"rank = 256": "rank = 0"},
    "templates not turned from their rivals": {"ridge = 2\n": "ridge = 1e6\n"},
}


class Rates(NamedTuple):
    rank1: float
    named: float
    false_accepts: float


def percent(shares: Iterable[float]) -> str:
    return f"{100 * fmean(shares):.1f}"


def rates(model: neocog.Model, test: Faces) -> Rates:
    """As `neocog evaluate` counts them."""
    found = model.identify(test.crops)
    known = np.isin(test.people, model.people)
    best = np.array(model.people)[found.candidates[:, 0]]
    right = (best == test.people) & (found.scores[:, 0] != 0)
    named = found.people >= 0
    pictures = int(known.sum()) + test.missed
    accepted = float(named[~known].mean()) if not known.all() else 0.0
    return Rates(int(right.sum()) / pictures, int((right & named).sum()) / pictures, accepted)


def mean_rank1(
    sets: Sets, splits: list[Split], network: str | Path, seeds: Iterable[int] = (0,)
) -> str:
    return percent(
        rates(sets.train(split.train, network, seed), split.test).rank1
        for seed in seeds
        for split in splits
    )


def all_tasks(sets: Sets) -> Iterator[tuple[str, list[Split]]]:
    for name, tag in TASKS:
        detectors: dict[str, Path | None] = {", Haar" if name in PHOTO_SETS else "": None}
        if name in PHOTO_SETS and sets.yunet:
            detectors[", YuNet"] = sets.yunet
        for suffix, detector in detectors.items():
            if splits := sets.splits(name, tag, detector):
                yield f"{name}, {tag}{suffix}", splits


def rank1(sets: Sets) -> Rows:
    """Rank-1 in %, mean of three splits."""
    yield ["set, tag", "`robust`", "`chapter`"]
    for title, splits in all_tasks(sets):
        yield [title, mean_rank1(sets, splits, "robust"), mean_rank1(sets, splits, "chapter")]


def peer_rank1(method: str, split: Split) -> float:
    import cv2

    names = np.unique(split.train.people)
    peer = getattr(cv2.face, f"{method}FaceRecognizer_create")()
    peer.train(list(split.train.crops), np.searchsorted(names, split.train.people).astype(np.int32))
    best = names[[peer.predict(crop)[0] for crop in split.test.crops]]
    return int((best == split.test.people).sum()) / (len(best) + split.test.missed)


def peers(sets: Sets) -> Rows:
    """The same for OpenCV's recognisers, with their defaults, on the same crops."""
    yield ["set, tag", "Eigenfaces", "Fisherfaces", "LBPH"]
    for title, splits in all_tasks(sets):
        methods = ("Eigen", "Fisher", "LBPH")
        yield [title, *(percent(peer_rank1(m, split) for split in splits) for m in methods)]


def table13(sets: Sets) -> Rows:
    """The chapter's Table 13 on sets that stand in for its own two."""
    readings = ["chapter", "chapter-wide"]
    yield ["the chapter's set", "published", "stand-in", *(f"`{name}`" for name in readings)]
    if splits := sets.splits("speaking", "10people"):
        here = [mean_rank1(sets, splits, name, range(5)) for name in readings]
        yield ["CMU-PIE, speaking", "98", "speaking, 10people: three splits × five seeds", *here]
    everyone, groups = orl(), []
    for seed in range(20):
        random = np.random.default_rng(seed)
        drawn = random.choice(everyone.names(), 6, replace=False)
        six = everyone.where(np.isin(everyone.people, drawn))
        shots = np.concatenate([random.permutation(10) < 5 for _ in range(6)])
        groups.append(Split(six.where(shots), six.where(~shots)))
    yield [
        "UFSCar",
        "97",
        "ORL: 20 random groups of six, 5 shots",
        *(mean_rank1(sets, groups, name) for name in readings),
    ]


def contributions(sets: Sets) -> Rows:
    """Rank-1 in % of `robust` with one part changed, mean of three splits."""
    tasks = {f"{name}, {tag}": sets.splits(name, tag) for name, tag in HARD_TASKS}
    tasks = {title: splits for title, splits in tasks.items() if splits}
    yield ["network", *tasks]
    for title, edits in VARIANTS.items():
        text = (ROOT / "weights" / "robust.txt").read_text()
        for pattern, replacement in edits.items():
            text, count = re.subn(pattern, replacement, text)
            if count != 1:
                raise ValueError(f"weights/robust.txt no longer holds {pattern!r} once")
        path = sets.scratch / "variant.txt"
        path.write_text(text)
        yield [title, *(mean_rank1(sets, splits, path) for splits in tasks.values())]
