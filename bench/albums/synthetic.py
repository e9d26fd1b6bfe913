"""Made-up vectors that lie roughly as resnet29's do. No picture stands behind them.

Two strangers have a cosine of 0.84 ± 0.025, and two faces of one person about 0.955. A few people
have most of the faces, a tenth are of strangers who come once, and a twentieth each are poor or
repeat the face before. A photo holds two faces on average.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

FEATURES = 128
FACES_A_PERSON = 50
PERSON, PHOTO, BURST = 0.115, 0.043, 0.002  # squared lengths, beside what all faces share


class Faces(NamedTuple):
    vectors: NDArray[np.float16]
    photos: NDArray[np.uint32]  # from 1, and rising
    qualities: NDArray[np.float32]
    people: NDArray[np.int64]  # the lower the number, the more faces


def _scatter(random: np.random.Generator, count: int, length: float, decay: float) -> NDArray[Any]:
    variances = 1 / (np.arange(FEATURES) + 4.0) ** decay
    variances[0] = 0
    deviations = np.sqrt(length * variances / variances.sum()).astype(np.float32)
    return np.asarray(random.standard_normal((count, FEATURES), np.float32) * deviations)


def faces(count: int) -> Faces:
    random = np.random.default_rng(0)
    regulars = max(count // FACES_A_PERSON, 2)
    shares = 1 / (np.arange(regulars) + 3.0)
    people = random.choice(regulars, count, p=shares / shares.sum())
    once = random.random(count) < 0.1
    people[once] = regulars + np.arange(once.sum())
    vectors = _scatter(random, regulars + int(once.sum()), PERSON, 0.9)[people]
    vectors += _scatter(random, count, PHOTO, 0.6)

    repeats = np.flatnonzero(random.random(count // 2) < 0.1) * 2 + 1
    people[repeats] = people[repeats - 1]
    vectors[repeats] = vectors[repeats - 1] + _scatter(random, len(repeats), BURST, 0)
    vectors[:, 0] = np.sqrt(np.maximum(1 - np.einsum("ij,ij->i", vectors, vectors), 0))

    starts = random.random(count) < 0.45
    starts[0] = True
    for gap in range(1, 16):  # nobody is in one photo twice
        photos = np.cumsum(starts)
        starts[gap:] |= (people[gap:] == people[:-gap]) & (photos[gap:] == photos[:-gap])
    qualities = np.where(random.random(count) < 0.05, 0.15, 0.9).astype(np.float32)
    return Faces(vectors.astype(np.float16), np.cumsum(starts, dtype=np.uint32), qualities, people)


def precision_and_recall(groups: NDArray[Any], people: NDArray[Any]) -> tuple[float, float]:
    """Over pairs of faces. Group 0 is those that stand alone."""

    def pairs(keys: NDArray[Any]) -> int:
        counts = np.unique(keys, return_counts=True)[1]
        return int((counts * (counts - 1) // 2).sum())

    grouped = groups > 0
    right = pairs((groups.astype(np.int64) << 32 | people)[grouped])
    return right / max(pairs(groups[grouped]), 1), right / max(pairs(people), 1)
