"""Fuzzy ART beside artlib's C++ back end, which is its fastest, on som.py's rows.

artlib works in doubles and neocog in whole numbers of 24 bits. The result is a checksum of every
row's category, so it agrees only if they all do. artlib's time leaves out coding the rows.
"""

import argparse
import time
import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classics import Contest, Run
from classics.som import clusters
from neocog.classic import FuzzyART

VIGILANCE = 0.4


def timed(model: Any, rows: NDArray[Any], recall: bool) -> Run:
    model.fit(rows if recall else rows[:10])
    start = time.perf_counter()
    labels = model.predict(rows) if recall else model.fit(rows).labels_
    return Run(time.perf_counter() - start, zlib.crc32(np.asarray(labels, np.int32).tobytes()))


def ours(rows: NDArray[Any], recall: bool, backend: str, threads: int) -> Run:
    return timed(FuzzyART(VIGILANCE, backend=backend, threads=threads), rows, recall)


def artlib(rows: NDArray[Any], recall: bool) -> Run:
    from artlib.optimized.backends.cpp.FuzzyART import FuzzyART as Peer

    return timed(Peer(VIGILANCE, 0.001, 1.0), np.hstack([rows, 1 - rows.astype(float)]), recall)


def contests(arguments: argparse.Namespace) -> Iterator[Contest]:
    rows = clusters(arguments.share)
    for recall in False, True:
        sides = {"neocog": partial(ours, rows, recall, "cpu", arguments.threads)}
        if arguments.peers:
            sides["artlib"] = partial(artlib, rows, recall)
        if arguments.gpu:
            sides["neocog, GPU"] = partial(ours, rows, recall, "cuda", 0)
        work = f"art: {'recalling' if recall else 'learning'} {len(rows):,} rows"
        yield Contest(work, "checksum", 0, dict(sides))
