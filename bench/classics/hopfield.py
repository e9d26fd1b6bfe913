"""400 patterns in 4,096 neurons, and 4,096 recalls with a fifth of the neurons turned.

NumPy steps all the probes at once, and drops those that have settled. It is timed with the usual
matrix of weights, and with two products by the patterns, as neocog works. A time includes storing.
"""

import argparse
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classics import Contest, Run
from neocog.classic import HopfieldNetwork

PATTERNS, NEURONS, PROBES, STEPS = 400, 4096, 4096, 100


class Memory:
    def __init__(self, probes: int) -> None:
        random = np.random.default_rng(0)
        self.patterns = random.choice(np.array([-1, 1], np.float32), (PATTERNS, NEURONS))
        self.wanted = self.patterns[np.arange(probes) % PATTERNS]
        turned = random.random(self.wanted.shape, np.float32) < 0.2
        self.probes = np.where(turned, -self.wanted, self.wanted)

    def run(self, start: float, states: NDArray[Any]) -> Run:
        return Run(time.perf_counter() - start, float(np.mean(states * self.wanted, dtype=float)))


def ours(memory: Memory, rule: Any, backend: str, threads: int) -> Run:
    network = HopfieldNetwork(rule, steps=STEPS, backend=backend, threads=threads)
    network.fit(memory.patterns[:2]).transform(memory.probes[:2])
    start = time.perf_counter()
    return memory.run(start, network.fit(memory.patterns).transform(memory.probes))


def numpy(memory: Memory, rule: str, with_weights: bool) -> Run:
    start = time.perf_counter()
    x, states = memory.patterns, memory.probes.copy()
    mixed, own = (x, PATTERNS) if rule == "hebb" else (np.linalg.inv(x @ x.T) @ x, 0)
    weights = x.T @ mixed if with_weights else None
    moving, now, before = np.arange(len(states)), states, np.zeros(states.shape, bool)
    for _ in range(STEPS):
        fields = now @ x.T @ mixed if weights is None else now @ weights
        turning = np.multiply(fields, now, out=fields) < own
        np.negative(now, out=now, where=turning)
        going = turning.any(1) & (turning != before).any(1)
        before = turning
        if not going.all():
            states[moving[~going]] = now[~going]
            moving, now, before = moving[going], now[going], turning[going]
        if not len(moving):
            break
    states[moving] = now
    return memory.run(start, states)


def contests(arguments: argparse.Namespace) -> Iterator[Contest]:
    memory = Memory(max(int(PROBES * arguments.share), 2))
    for rule in "hebb", "pseudo-inverse":
        sides = {"neocog": partial(ours, memory, rule, "cpu", arguments.threads)}
        if arguments.peers:
            sides["NumPy, by the patterns"] = partial(numpy, memory, rule, False)
            sides["NumPy, by the weights"] = partial(numpy, memory, rule, True)
        if arguments.gpu:
            sides["neocog, GPU"] = partial(ours, memory, rule, "cuda", 0)
        work = f"hopfield: {len(memory.probes):,} recalls, {rule}"
        yield Contest(work, "mean overlap", 1e-6, dict(sides))
