#!/usr/bin/env python3
"""Time `train`, `enroll` and `remove` on galleries of generated people, as whole processes.

Run `make` first. It needs numpy. A generated person is a patchwork of nine ORL people.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from recognition import ROOT
from recognition.sets import orl

PICTURES = 5
SIDE = 57
HEADER = b"P5 %d %d 255\n" % (SIDE, SIDE)


def write_people(folder: Path, first: int, end: int) -> None:
    faces = orl().crops.reshape(40, 10, SIDE, SIDE)
    bands = np.exp(-(((np.arange(SIDE) - np.array([[9], [28], [47]])) / 8) ** 2))
    bands /= bands.sum(axis=0)
    patches = np.einsum("ay,bx->abyx", bands, bands).reshape(9, SIDE, SIDE)
    for person in range(first, end):
        random = np.random.default_rng(person)
        sources = random.choice(40, 9)
        (folder / f"p{person}").mkdir(parents=True)
        for picture in range(PICTURES):
            crop = (faces[sources, random.choice(10, 9)] * patches).sum(axis=0).astype(np.uint8)
            (folder / f"p{person}/{picture}.pgm").write_bytes(HEADER + crop.tobytes())


def measure(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak megabytes of one run of the program."""
    began = time.monotonic()
    command = [str(ROOT / "build/neocog"), *map(str, arguments), "--backend", "cpu"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"failed: {command}")
    return time.monotonic() - began, usage.ru_maxrss / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", nargs="*", type=int, default=[40, 250, 500, 1000, 2000])
    sizes = sorted(parser.parse_args().people)
    print("| people × 5 | `train`, s | peak MB | `enroll`, s | `remove`, s | file, MB |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        gallery, other, model = (Path(scratch) / name for name in ("people", "other", "model.ncg"))
        write_people(other, sizes[-1], sizes[-1] + 1)
        for written, size in zip([0, *sizes], sizes, strict=False):
            write_people(gallery, written, size)
            training, memory = measure("train", gallery, "-o", model)
            enrolling, _ = measure("enroll", model, "newcomer", *other.glob("*/*"))
            removing, _ = measure("remove", model, "p0")
            print(
                f"| {size:,} | {training:.1f} | {memory:.0f} | {enrolling:.2f} | {removing:.2f}"
                f" | {model.stat().st_size / 1e6:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
