#!/usr/bin/env python3
"""Time the classic networks beside their peers, and on a GPU beside one CPU thread.

Run `make` first. Each network is a module of bench/classics/, which says what it needs; a peer that
is not installed is left out. All sides work in single precision, on the same rows and with as many
threads, and take turns. The exit code is 1 if their results disagree.
"""

import argparse
import json
import os
import pkgutil
import statistics
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import classics
from classics import Contest, Run

NETWORKS = [module.name for module in pkgutil.iter_modules(classics.__path__)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("networks", nargs="*", metavar="NETWORK", help=f"default: {' '.join(NETWORKS)}")
    add("--threads", type=int, default=1, help="for every side on the CPU (default: 1)")
    add("--gpu", action="store_true", help="time the GPU too")
    add("--no-peers", dest="peers", action="store_false", help="time only neocog")
    add("--without", nargs="+", default=[], metavar="WORD", help="leave out what is so named")
    add("--rounds", type=int, default=3, help="turns of each side (default: 3)")
    add("--share", type=float, default=1, help="of the full work, for a quick look (default: 1)")
    add("-o", "--output", type=Path, help="a JSON file for the figures")
    arguments = parser.parse_args()
    for name in set(arguments.networks) - set(NETWORKS):
        parser.error(f"there is no network {name}; choose from {', '.join(NETWORKS)}")
    return arguments


def measure(contest: Contest, rounds: int) -> list[dict[str, Any]]:
    """A row for each side that can run here. The first is the one that the others are held to."""
    runs: dict[str, list[Run]] = {side: [] for side in contest.sides}
    for _ in range(rounds):
        for side in list(runs):
            try:
                runs[side].append(contest.sides[side]())
            except ImportError as error:
                print(f"{side} is left out: {error}", file=sys.stderr)
                del runs[side]
    seconds = {side: statistics.median(x.seconds for x in runs[side]) for side in runs}
    first = next(iter(runs))
    return [
        {
            "side": side,
            "seconds": seconds[side],
            "speed": seconds[first] / seconds[side],
            "result": runs[side][0].result,
            "agrees": abs(runs[side][0].result - runs[first][0].result) <= contest.tolerance,
        }
        for side in runs
    ]


def main() -> int:
    arguments = parse_arguments()
    for library in ("OMP", "OPENBLAS", "MKL"):  # before NumPy is imported
        os.environ[f"{library}_NUM_THREADS"] = str(arguments.threads)
    figures = {}
    for name in arguments.networks or NETWORKS:
        for contest in import_module(f"classics.{name}").contests(arguments):
            for side in list(contest.sides):
                if any(word in side or word in contest.work for word in arguments.without):
                    del contest.sides[side]
            if not contest.sides:
                continue
            rows = figures[contest.work] = measure(contest, arguments.rounds)
            print(
                f"\n{contest.work}\n\n| | seconds | speed | {contest.result} |\n|---|---|---|---|"
            )
            for row in rows:
                print(
                    f"| {row['side']} | {row['seconds']:.4g} | {row['speed']:.3g}× | "
                    f"{row['result']:.4g}{'' if row['agrees'] else ' (differs)'} |",
                    flush=True,
                )
    if arguments.output:
        arguments.output.write_text(json.dumps(figures, indent=1) + "\n")
    return 0 if all(row["agrees"] for rows in figures.values() for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
