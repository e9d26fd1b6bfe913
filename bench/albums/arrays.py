"""Grouping alone, without an album's file."""

from pathlib import Path

import numpy as np

from albums import BUILD, run, synthetic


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
    precision, recall = synthetic.precision_and_recall(groups, faces.people)
    return (
        f"{done.seconds:.2f} s, {done.megabytes:.0f} MB; precision {precision:.1%}, "
        f"recall {recall:.1%} ({'; '.join(done.output.splitlines())})"
    )
