#!/usr/bin/env python3
"""Remake the accuracy table of docs/hmax.md, as Markdown. Run `make` first.

OBJECTS holds lists/50shot-K-train.csv and lists/50shot-K-test.csv for K = 0, 1, 2, whose lines are
path;class. One class is `background`. Each model learns its own patches from its own pictures.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from statistics import mean

ROOT = Path(__file__).resolve().parents[1]
KINDS = ("faces", "airplanes", "motorbikes", "cars")

#: Each is a list of edits to weights/hmax.txt.
VARIANTS = {
    "hmax": [],
    "svm": [("kind = ridge", "kind = svm")],
    "boosting": [("kind = ridge", "kind = boosting")],
    "plain": [("standardise = yes", "#"), ("softness = 0.003", "#"), ("clip = 2.5", "#")],
}


def describe(variant: str, path: Path) -> None:
    text = (ROOT / "weights/hmax.txt").read_text()
    for old, new in VARIANTS[variant]:
        if old not in text:
            raise SystemExit(f"weights/hmax.txt no longer has `{old}`; mend VARIANTS")
        text = text.replace(old, new)
    path.write_text(text)


def keep_classes(source: Path, classes: set[str], path: Path) -> Path:
    rows = (line.rsplit(";", 1) for line in source.read_text().splitlines())
    path.write_text(
        "".join(f"{(source.parent / file).resolve()};{x}\n" for file, x in rows if x in classes)
    )
    return path


def rate(arguments: argparse.Namespace, scratch: Path, split: int, kinds: tuple[str, ...]) -> float:
    """The percentage of the test pictures whose class comes first."""
    train, test = (
        keep_classes(
            arguments.objects / f"lists/50shot-{split}-{part}.csv",
            {*kinds, "background"},
            scratch / f"{part}.csv",
        )
        for part in ("train", "test")
    )
    model, common = scratch / "model.ncg", ["--backend", arguments.backend, "--format", "json"]
    lines: list[list[str | Path]] = [
        ["train", train, "--network", scratch / "network.txt", "-o", model],
        ["evaluate", model, test],
    ]
    for line in lines:
        command = [arguments.neocog, *line, *common]
        done = subprocess.run(command, capture_output=True, check=False)
        if done.returncode != 0:
            raise SystemExit(done.stderr.decode())
    return 100 * float(json.loads(done.stdout)["rank1"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("objects", type=Path, metavar="OBJECTS")
    add("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS), help="default: all")
    add("--splits", nargs="+", type=int, default=[0, 1, 2], help="default: 0 1 2")
    add("--five-only", action="store_true", help="leave out each kind against the background")
    add("--backend", choices=["reference", "cpu", "cuda"], default="cpu", help="default: cpu")
    add("--neocog", default=ROOT / "build/neocog", help="the program")
    arguments = parser.parse_args()
    tasks: dict[str, tuple[str, ...]] = {} if arguments.five_only else {x: (x,) for x in KINDS}
    tasks["all five at once"] = KINDS
    print("| network |", " | ".join(tasks), "|\n|---" + "|---" * len(tasks) + "|")
    with tempfile.TemporaryDirectory() as folder:
        for variant in arguments.variants:
            describe(variant, Path(folder) / "network.txt")
            print(f"| {variant} |", end="")
            for kinds in tasks.values():
                rates = [rate(arguments, Path(folder), split, kinds) for split in arguments.splits]
                each = ", ".join(f"{x:.4g}" for x in rates)
                print(f" {mean(rates):.1f} ({each}) |", end="", flush=True)
            print()


if __name__ == "__main__":
    main()
