#!/usr/bin/env python3
"""Measure albums: how well they group and suggest, and their time, memory and size.

Run `make all bench-grouping` and `neocog fetch yunet resnet29` first. It needs numpy.

  accuracy  scans the sets in --sets as piles, and names each person's largest group
  rate      a first scan of --photos beside `recognize`, and the file's size
  large     an album of synthetic vectors: grouping, scanning again, adding, naming and the page
  arrays    grouping synthetic vectors with no album, which needs neither SQLite nor the models

Each size is also measured at a tenth. Times and peak memory are those of whole processes, but for
the page's. Files are in the system's cache.
"""

import argparse
import tempfile
from pathlib import Path

from albums import ROOT, accuracy, arrays, large, rate

PARTS = ["accuracy", "rate", "large", "arrays"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    add("--sets", type=Path, help="the folder of news/ and gatech/; without it, ORL alone")
    add("--photos", type=Path, default=ROOT / "datasets/orl", help="default: ORL's")
    add("--faces", type=int, default=100_000, help="in the large album (default: 100000)")
    add("--array-faces", type=int, help="default: a million on the GPU, and else as --faces")
    add("--backend", choices=["cpu", "cuda"], default="cpu", help="default: cpu")
    return parser.parse_args()


def main() -> None:
    given = parse_arguments()
    most = given.array_faces or (1_000_000 if given.backend == "cuda" else given.faces)
    parts = {
        "accuracy": lambda scratch: accuracy.measure(given.sets, given.backend, scratch),
        "rate": lambda scratch: rate.measure(given.photos, given.backend, scratch),
        "large": lambda scratch: large.measure(given.faces, given.backend, scratch),
        "arrays": lambda scratch: arrays.measure(most, given.backend, scratch),
    }
    for part in given.parts:
        with tempfile.TemporaryDirectory() as scratch:
            for line in parts[part](Path(scratch)):
                print(line, flush=True)
        print()


if __name__ == "__main__":
    main()
