#!/usr/bin/env python3
"""Time two builds of neocog side by side, from crops to scores, and judge the second.

    bench/builds.py ../before/build build

Each is a build folder or a shared library. It needs only NumPy. The first build trains `robust`
and `chapter` on the 40 people of ORL, and both run those files on every back end that is here,
for one face and for a batch. They take turns in short rounds. A row's change is the median of
its rounds' ratios, with a 95% confidence interval for that median, and its verdict is

    ok       the whole interval is within the limit
    SLOWER   the whole interval is past it; the exit code is then 1
    unsure   neither: give more --seconds, or use a quieter machine
"""

import argparse
import math
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from comparison.library import Case, Library, LibraryError
from comparison.timing import Timed, spread

NETWORKS = ["robust", "chapter"]
# For each back end: its threads (0 for all), and the faces in a batch.
BACKENDS = {
    "reference": [(1, 2)],
    "cpu": [(1, 32), (0, 256)],
    "cuda": [(1, 32768)],
    "cuda-chapter": [(1, 64)],
}
SAMPLE_SECONDS = 0.01
LEAST_ROUNDS = 6  # the fewest that give a 95% interval
# Where a context's memory happens to lie changes its speed, so new ones are made this often.
ROUNDS_OF_A_CONTEXT = 8


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("before", type=Path, help="the build to compare with")
    add("after", type=Path, help="the build to judge")
    add("--networks", nargs="+", choices=NETWORKS, default=NETWORKS, help="default: both")
    add("--backends", nargs="+", choices=BACKENDS, default=BACKENDS, help="default: all here")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="as kernels=general")
    add("--seconds", type=float, default=1, help="time for each row (default: 1)")
    add("--limit", type=float, default=3, help="the slowing allowed, in percent (default: 3)")
    return parser.parse_args()


def cases(model: Path, backends: list[str], settings: dict[str, str]) -> Iterator[Case]:
    for backend in backends:
        if (model.stem, backend) != ("robust", "cuda-chapter"):  # which has no contrast layer
            for threads, batch in BACKENDS[backend]:
                chosen = {"backend": backend, "threads": str(threads), **settings}
                yield from (Case(model, chosen, faces) for faces in (1, batch))


def calls_in_a_sample(timed: Timed) -> int:
    """Finding it also wakes the machine."""
    calls = 1
    while (spent := timed.seconds(calls)) < SAMPLE_SECONDS / 2:
        calls *= 2
    return max(1, round(calls * SAMPLE_SECONDS / spent))


def take_rounds(builds: list[Library], case: Case, seconds: float) -> list[list[float]]:
    """Each round's seconds a face, for both builds. They take it in turns to go first."""
    rounds: list[list[float]] = []
    deadline, order = time.monotonic() + seconds, [0, 1]

    def more() -> bool:
        return len(rounds) < LEAST_ROUNDS or time.monotonic() < deadline

    while more():
        with ExitStack() as stack:
            order.reverse()
            timed = {i: stack.enter_context(builds[i].scoring(case)) for i in order}
            calls = max(map(calls_in_a_sample, timed.values()))
            for turn in range(ROUNDS_OF_A_CONTEXT):
                if more():
                    spent = {i: timed[i].seconds(calls) for i in order[:: (-1) ** turn]}
                    rounds.append([spent[i] / calls / case.faces for i in (0, 1)])
    return rounds


def median_interval(samples: list[float]) -> tuple[float, float]:
    """The two samples that hold the true median with 95% confidence, by the binomial law."""
    ordered, count = sorted(samples), len(samples)
    outside, tail = 0, 1
    while 40 * (tail := tail + math.comb(count, outside + 1)) <= 2**count:
        outside += 1
    return ordered[outside], ordered[-1 - outside]


def report(case: Case, rounds: list[list[float]], limit: float) -> str:
    """Prints a row, and returns its verdict."""
    changes = [100 * (after / before - 1) for before, after in rounds]
    low, high = median_interval(changes)
    verdict = "ok" if high <= limit else "SLOWER" if low > limit else "unsure"
    times = [
        f"{statistics.median(x) * 1e6:11.3f} ±{spread(list(x)):5.1%}" for x in np.array(rounds).T
    ]
    change = f"{statistics.median(changes):+6.1f}% ({low:+5.1f} to {high:+5.1f})"
    print(f"{case!s:<42}{times[0]}{times[1]}{len(rounds):7}{change:>26}  {verdict}", flush=True)
    return verdict


def compare(arguments: argparse.Namespace, folder: Path) -> list[str]:
    builds = [Library(arguments.before), Library(arguments.after)]
    backends = [name for name in arguments.backends if name in builds[0].backends()]
    if absent := [name for name in arguments.backends if name not in backends]:
        print(f"not timed, since the first build cannot run them here: {', '.join(absent)}")
    settings = dict(setting.partition("=")[::2] for setting in arguments.set)
    print(f"{'µs a face':<42}{'before':>18}{'after':>18}{'rounds':>7}{'change in time':>26}")
    verdicts = []
    for network in arguments.networks:
        model = folder / f"{network}.ncg"
        builds[0].train(network, model)
        for case in cases(model, backends, settings):
            rounds = take_rounds(builds, case, arguments.seconds)
            verdicts.append(report(case, rounds, arguments.limit))
    return verdicts


def main() -> int:
    arguments = parse_arguments()
    try:
        with tempfile.TemporaryDirectory() as folder:
            verdicts = compare(arguments, Path(folder))
    except LibraryError as error:
        print(error, file=sys.stderr)
        return 2
    counts = (f"{verdicts.count(verdict)} {verdict}" for verdict in ("ok", "unsure", "SLOWER"))
    print(f"against a limit of {arguments.limit:g}%: {', '.join(counts)}")
    return int("SLOWER" in verdicts) if verdicts else 2


if __name__ == "__main__":
    sys.exit(main())
