#!/usr/bin/env python3
"""Draw the plot of docs/speed.md. It needs matplotlib.

build/neocog bench --format json > tables.json
bench/plots.py tables.json -o docs/images
"""

import argparse
import json
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

OURS, THEIRS, SECOND = "#1f6feb", "#8c959f", "#2da44e"


def draw_tables(tables: dict[str, Any], path: Path) -> None:
    figure, (stages, rates) = plt.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
    rows = [row for row in tables["table14"] if row["planes"]]
    columns = {"published": THEIRS, "cuda_chapter": OURS, "cpu": SECOND}
    for place, (column, colour) in enumerate(columns.items()):
        timed = [(i + (place - 1) / 4, row[column]) for i, row in enumerate(rows) if row[column]]
        if timed:
            label = column.replace("_", "-")
            stages.bar(*zip(*timed, strict=True), width=0.24, color=colour, label=label)
    stages.set_xticks(range(len(rows)), [f"stage {row['stage']}" for row in rows])
    stages.set(yscale="log", ylabel="seconds", title="One face (Table 14)")

    lines: dict[str, list[tuple[int, float]]] = {}
    for row in tables["throughput"]:
        if row["backend"] != "reference" and row["memory"] != "pinned":
            label = row["backend"] + (f" × {row['threads']}" if row["threads"] else "")
            lines.setdefault(label, []).append((row["batch"], row["faces_per_second"]))
    for label, points in lines.items():
        rates.loglog(*zip(*points, strict=True), marker="o", label=label)
    rates.set(xlabel="faces in a batch", ylabel="faces a second", title="Throughput")
    for axes in (stages, rates):
        axes.legend(frameon=False, fontsize="small")
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", type=Path, help="what `neocog bench --format json` printed")
    parser.add_argument("-o", "--output", type=Path, default=Path("docs/images"))
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    draw_tables(json.loads(arguments.tables.read_text()), arguments.output / "chapter.png")


if __name__ == "__main__":
    main()
