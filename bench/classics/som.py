"""A 50×50 map beside somoclu, which learns in batch, and beside MiniSom, which learns online.

The rows are drawn: ten clusters of 64 numbers. All sides start from rows taken at random, and
shrink the same neighbourhood. A time is of a whole fit from the host's memory.
"""

import argparse
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classics import Contest, Run
from neocog.classic import SelfOrganizingMap

ROWS, COLUMNS, SIDE, PASSES, FIRST_RADIUS, LAST_RADIUS = 100_000, 64, 50, 20, 12, 1


def clusters(share: float) -> NDArray[np.float32]:
    """Numbers from 0 to 1."""
    random = np.random.default_rng(0)
    count = max(int(ROWS * share), 100)
    centres = random.uniform(0.3, 0.7, (10, COLUMNS))[random.integers(10, size=count)]
    return (centres + random.uniform(-0.3, 0.3, centres.shape)).astype(np.float32)


def finish(start: float, rows: NDArray[Any], weights: NDArray[Any]) -> Run:
    seconds = time.perf_counter() - start
    x, w = rows[:2000], weights.reshape(-1, COLUMNS)
    nearest = w[np.argmax(x @ w.T - (w * w).sum(1) / 2, 1)]
    return Run(seconds, float(np.linalg.norm(x - nearest, axis=1).mean()))


def ours(rows: NDArray[Any], online: bool, backend: str, threads: int) -> Run:
    options: Any = {"first_radius": FIRST_RADIUS, "last_radius": LAST_RADIUS, "threads": threads}
    passes = 1 if online else PASSES
    som = SelfOrganizingMap((SIDE, SIDE), online=online, passes=passes, backend=backend, **options)
    som.fit(rows[:10])
    start = time.perf_counter()
    return finish(start, rows, som.fit(rows).weights_)


def somoclu(rows: NDArray[Any]) -> Run:
    from somoclu import Somoclu

    first = rows[np.random.default_rng(0).integers(len(rows), size=SIDE * SIDE)]
    som = Somoclu(SIDE, SIDE, initialcodebook=first, compactsupport=False, std_coeff=1.0)
    beyond = LAST_RADIUS * (LAST_RADIUS / FIRST_RADIUS) ** (1 / (PASSES - 1))  # it stops short
    start = time.perf_counter()
    som.train(rows, PASSES, FIRST_RADIUS, beyond, "exponential", scale0=1, scaleN=1)
    return finish(start, rows, som.codebook)


def minisom(rows: NDArray[Any]) -> Run:
    from minisom import MiniSom

    def falling(factor: float) -> Any:
        return lambda first, step, steps: first * factor ** (step / steps)

    som = MiniSom(SIDE, SIDE, COLUMNS, FIRST_RADIUS, 0.5, falling(0.2), random_seed=0)
    som._sigma_decay_function = falling(LAST_RADIUS / FIRST_RADIUS)
    som.random_weights_init(rows)
    start = time.perf_counter()
    som.train(rows, len(rows), random_order=True)
    return finish(start, rows, som.get_weights())


def contests(arguments: argparse.Namespace) -> Iterator[Contest]:
    rows = clusters(arguments.share)
    for online, name, peer in (False, "somoclu", somoclu), (True, "MiniSom, in doubles", minisom):
        sides = {"neocog": partial(ours, rows, online, "cpu", arguments.threads)}
        if arguments.peers:
            sides[name] = partial(peer, rows)
        if arguments.gpu:
            sides["neocog, GPU"] = partial(ours, rows, online, "cuda", 0)
        way = "one pass online" if online else f"{PASSES} passes in batch"
        yield Contest(f"som: {len(rows):,} rows, {way}", "quantization error", 0.04, dict(sides))
