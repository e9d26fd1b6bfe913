#!/usr/bin/env python3
"""Remake the accuracy tables of docs/accuracy.md, as Markdown.

Run `make` and `neocog fetch yunet resnet29` first. It needs numpy and, for the peers, OpenCV with
its `face` module (Debian's python3-opencv, or opencv-contrib-python-headless).

FACES holds a folder for each set, with lists/TAG-K-train.csv and lists/TAG-K-test.csv for
K = 0, 1, 2. Sets that it lacks are passed over. Without FACES, splits of datasets/orl stand in.
"""

import argparse
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

from recognition import networks, strangers, tables
from recognition.sets import Sets, stand_in

PARTS: dict[str, Callable[[Sets], Iterator[list[str]]]] = {
    "networks": networks.networks,
    "rank1": tables.rank1,
    "peers": tables.peers,
    "table13": tables.table13,
    "strangers": strangers.strangers,
    "small": strangers.small_galleries,
    "cameras": strangers.cameras,
    "misfiled": strangers.misfiled,
    "verify": strangers.verification,
    "parts": tables.contributions,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("faces", nargs="?", type=Path, metavar="FACES")
    add("--tables", nargs="+", choices=PARTS, default=list(PARTS), help="default: all")
    add("--sets", nargs="+", help="only these sets")
    add("--yunet", type=Path, help="YuNet's ONNX file, for a second row on sets of photos")
    add("--backend", choices=["reference", "cpu", "cuda"], default="cpu", help="default: cpu")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.faces or stand_in(Path(scratch))
        sets = Sets(folder, arguments.sets, arguments.yunet, arguments.backend, Path(scratch))
        for name in arguments.tables:
            print(f"\n{PARTS[name].__doc__}\n")
            for number, row in enumerate(PARTS[name](sets)):
                print("|", " | ".join(row), "|", flush=True)
                if number == 0:
                    print("|---" * len(row) + "|")


if __name__ == "__main__":
    main()
