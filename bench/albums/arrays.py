"""Grouping alone, without an album's file."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from albums import BUILD, heading, row, run, synthetic


def group(count: int, backend: str, scratch: Path) -> str:
    program = BUILD / "bench-grouping"
    if not program.exists():
        raise SystemExit(f"{program} is missing; run `make bench-grouping`")
    faces, path = synthetic.faces(count), scratch / "arrays"
    with path.open("wb") as file:
        for array in (faces.vectors, faces.photos, faces.qualities):
            array.tofile(file)
    size = path.stat().st_size
    done = run(program, backend, count, path)
    groups = np.fromfile(path, np.uint32, offset=size)
    pairs = synthetic.precision_and_recall(groups, faces.people)
    figures = (f"{done.seconds:.2f}", f"{done.megabytes:.0f}", *(f"{x:.1%}" for x in pairs))
    return row(f"{count:,}", *figures, "; ".join(done.output.splitlines()))


def measure(count: int, backend: str, scratch: Path) -> Iterator[str]:
    yield heading(f"synthetic faces, on {backend}", "s", "MB", "precision", "recall", "steps")
    for size in (count // 10, count):
        yield group(size, backend, scratch)
