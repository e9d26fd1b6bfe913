"""The tables that test the threshold. Each yields its header and then its rows."""

import warnings
from collections.abc import Iterator
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

import numpy as np

import neocog
from recognition.sets import Faces, Sets, Split
from recognition.tables import Rates, Rows, percent, rates

TAGS = {
    "orl": "5shot",
    "speaking": "10people",
    "yaleb": "5shot",
    "pie": "5shot",
    "gatech": "5shot",
    "news": "5shot",
}
SHOTS = (1, 2, 5)
GALLERY_SIZES = (1, 2, 3, 5, 10)
GALLERIES_A_SPLIT = 2
PAIRS = 400
MOST_TESTED = 20  #: pictures of each person, in the tables of many galleries

#: The gallery's set and its size, the set of one more person, and everyone's pictures.
MIXTURES = [
    ("orl", 12, "yaleb", 5),
    ("orl", 12, "yaleb", 1),
    ("orl", 3, "yaleb", 5),
    ("orl", 1, "yaleb", 5),
    ("orl", 12, "pie", 5),
    ("orl", 12, "gatech", 5),
    ("yaleb", 12, "orl", 5),
    ("news", 12, "yaleb", 5),
]


class Trial(NamedTuple):
    model: neocog.Model
    warnings: list[str]


def attempt(sets: Sets, faces: Faces) -> Trial:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = sets.train(faces)
    return Trial(model, [str(warning.message) for warning in caught])


def all_sets(sets: Sets) -> Iterator[tuple[str, list[Split]]]:
    for name, tag in TAGS.items():
        if splits := sets.splits(name, tag):
            yield name, splits


def halves(splits: list[Split]) -> Iterator[Split]:
    """Every second person is enrolled, each half in turn."""
    for train, test in splits:
        for first in (0, 1):
            yield Split(train.of(train.names()[first::2]), Faces(test.crops, test.people))


def summary(results: list[Rates]) -> str:
    _, named, accepted = zip(*results, strict=True)
    return f"{percent(named)} / {percent(accepted)} ({100 * max(accepted):.1f})"


def by_shots(sets: Sets, galleries: list[Split]) -> list[str]:
    return [
        summary([rates(sets.train(train.first(shots)), test) for train, test in galleries])
        for shots in SHOTS
    ]


def strangers(sets: Sets) -> Rows:
    """Known faces named / strangers named (in the worst gallery) in %, by pictures each."""
    yield ["set", *map(str, SHOTS)]
    for name, splits in all_sets(sets):
        yield [name, *by_shots(sets, list(halves(splits)))]
        if (path := sets.folder / name / "lists" / "strangers.csv").exists():
            others = sets.read(path, name)
            whole = [Split(train, test.plus(others, "stranger ")) for train, test in splits]
            yield [f"{name}, all enrolled, against its strangers.csv", *by_shots(sets, whole)]


def small_galleries(sets: Sets) -> Rows:
    """The same in % for small galleries, by people enrolled; six random galleries each."""
    yield ["set", "pictures", *map(str, GALLERY_SIZES)]
    for name, splits in all_sets(sets):
        splits = [Split(train, test.first(MOST_TESTED)) for train, test in splits]
        for shots in SHOTS:
            random, cells = np.random.default_rng(0), []
            for size in GALLERY_SIZES:
                results = []
                for train, test in splits * GALLERIES_A_SPLIT:
                    if size < len(train.names()):
                        enrolled = train.of(random.choice(train.names(), size, replace=False))
                        results.append(rates(sets.train(enrolled.first(shots)), test))
                cells.append(summary(results) if results else "")
            yield [name, str(shots), *cells]


def cameras(sets: Sets) -> Rows:
    """One person from another set: their faces named / that set's strangers named (worst) in %."""
    yield ["gallery", "pictures", "rates", "warned of", "worst without a warning"]
    for name, size, other_name, shots in MIXTURES:
        random, results, unwarned = np.random.default_rng(0), [], []
        pairs = zip(*(sets.splits(x, TAGS[x]) for x in (name, other_name)), strict=False)
        for split, other in list(pairs) * GALLERIES_A_SPLIT:
            most = split.train.of(random.choice(split.train.names(), size, replace=False))
            one = other.train.of(random.choice(other.train.names(), 1))
            trial = attempt(sets, most.plus(one, "other ").first(shots))
            test = Faces(other.test.crops, np.char.add("other ", other.test.people))
            results.append(rates(trial.model, test.first(MOST_TESTED)))
            if not any(f"other {one.people[0]} are unlike" in text for text in trial.warnings):
                unwarned.append(results[-1].false_accepts)
        if results:
            yield [
                f"{size} of {name}, 1 of {other_name}",
                str(shots),
                summary(results),
                f"{len(results) - len(unwarned)} of {len(results)}",
                percent([max(unwarned)]) if unwarned else "",
            ]


def misfiled(sets: Sets) -> Rows:
    """Known faces named in % by half of a set, five pictures each, with one picture misfiled."""
    yield ["set", "none", "moved", "copied", "misfiled pictures warned of", "others warned of"]
    for name, splits in all_sets(sets):
        random = np.random.default_rng(0)
        named: list[list[float]] = [[], [], []]
        found = false = 0
        for train, test in list(halves(splits))[::2]:
            clean = train.first(5)
            index = int(random.integers(len(clean.crops)))
            owner = clean.people[index]
            wrong = random.choice([person for person in clean.names() if person != owner])
            extra = Faces(clean.crops[[index]], np.array([wrong]))
            moved = clean.where(np.arange(len(clean.crops)) != index).plus(extra)
            for column, faces in zip(named, (clean, moved, clean.plus(extra)), strict=True):
                trial = attempt(sets, faces)
                column.append(rates(trial.model, test.first(MOST_TESTED)).named)
                doubts = [text for text in trial.warnings if " looks like " in text]
                right = any(f"under {wrong}, looks like {owner} " in text for text in doubts)
                found += right
                false += len(doubts) - right
        yield [name, *map(percent, named), f"{found} of {2 * len(named[0])}", str(false)]


def pair_rates(model: neocog.Model, faces: Faces) -> tuple[float, float]:
    """The shares that `verify` accepts of random pairs of two people, and of one."""
    random = np.random.default_rng(0)
    pairs = np.array(list(combinations(random.permutation(len(faces.crops))[:300], 2)))
    same = faces.people[pairs[:, 0]] == faces.people[pairs[:, 1]]
    false, true = (
        fmean(model.verify(*faces.crops[pair]).same for pair in random.permutation(chosen)[:count])
        for chosen, count in ((pairs[~same], PAIRS), (pairs[same], PAIRS // 4))
    )
    return false, true


def verification(sets: Sets) -> Rows:
    """Pairs of people who are not enrolled that `verify` accepts, in %."""
    yield ["set", "true pairs accepted", "false pairs accepted"]
    for name in ("orl", "yaleb", "pie"):
        results = [
            pair_rates(sets.train(train), test.where(~np.isin(test.people, train.people)))
            for train, test in halves(sets.splits(name, TAGS[name]))
        ]
        if results:
            false, true = zip(*results, strict=True)
            yield [name, percent(true), percent(false)]
