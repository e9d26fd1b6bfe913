#!/usr/bin/env python3
"""Time HMAX with 2,000 patches in neocog, beside the same model under torch.compile.

Run `make` first. It needs numpy, onnx, pillow and torch.

PyTorch's plain answers in fp32 are the standard that every contender must meet before it is timed.
Pictures and answers lie where the computing is. Loading and compiling are left out. The peer has
several forms (see objects/peer.py), and the fastest counts. The exit code is 1 if anything failed.

--forms names the peer's forms, such as fft+conv. By default a row takes the one that won there.
With :eager after it, a form is not compiled, which saves a minute or two for each row of a CPU.

--only takes any of these words, and leaves out the others of the same line:
  gpu one-thread all-threads
  64 128 256 512
  lone batched
"""

import argparse
import ctypes
import json
import os
import pickle
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, product
from pathlib import Path
from typing import Any

import numpy as np

from comparison import ROOT
from comparison.timing import Timed
from comparison.workers import PeerError
from exported import runtimes, table
from exported.rows import OURS, PRODUCT, Contender, Row
from exported.workers import Team
from neocog import parts
from objects import model

CORES = len(os.sched_getaffinity(0))
MACHINES = {"gpu": ("gpu", 0), "one-thread": ("cpu", 1), "all-threads": ("cpu", CORES)}
# For each side, the pictures in a batch: on a GPU, and for each thread of a CPU.
BATCHES = {"64": (1024, 16), "128": (256, 4), "256": (64, 2), "512": (16, 1)}
COMPILED = [f"{x}+{y}" for x in ("conv", "blocks", "fft") for y in ("conv", "matmul")]
EVERY_FORM = [*COMPILED, *(f"{form}:eager" for form in COMPILED)]


@dataclass(frozen=True)
class SideRow(Row):
    """Its network is the picture's side."""

    def goals(self) -> tuple[float, float]:
        return (3, 8) if self.device == "gpu" else (1.5, 4)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    words = (*MACHINES, *BATCHES, "lone", "batched")
    add("--only", nargs="+", choices=words, default=[], metavar="WORD", help="see above")
    add("--forms", nargs="*", choices=EVERY_FORM, metavar="FORM", help="see above")
    add("--rounds", type=int, default=7, help="samples of each contender (default: 7)")
    add("--limit", type=float, default=3600, help="seconds to get ready (default: 3600)")
    add("--jobs", type=int, default=CORES, help="processes that get ready at once")
    add("-o", "--output", type=Path, default=ROOT / "build/hmax", help="folder for JSON and a log")
    return parser.parse_args()


def keep_memory_mapped() -> None:
    """PyTorch's large arrays then take no page faults from call to call. Only glibc has this."""
    trim_threshold, most_mappings = -1, -4
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(trim_threshold, -1)
        mallopt(most_mappings, 0)


def make_peer(
    contender: Contender, path: Path, pictures: model.Floats, turn: runtimes.Lock
) -> runtimes.Ready:
    device, dtype = runtimes.start_torch(contender)
    import torch

    from objects.peer import Hmax

    weights = pickle.loads(path.with_name("weights").read_bytes())
    form, _, eager = contender.runtime.partition(":")
    module = Hmax(weights, pictures.shape[-1], form, dtype).to(device)
    inputs = torch.from_numpy(pictures).to(device, dtype)
    if eager:
        wait = torch.cuda.synchronize if device == "cuda" else lambda: None
        timed = Timed(lambda: module(inputs), len(inputs), wait)
        ready = runtimes.Ready(timed, [module(inputs)[0].cpu().numpy()], torch.__version__)
    else:
        ready = runtimes.compile_torch(contender, module, inputs, turn)
    if device == "cpu":
        keep_memory_mapped()
    return ready


def prepare(
    contender: Contender, folder: Path, turn: runtimes.Lock
) -> tuple[runtimes.Ready, float]:
    makers = {OURS: runtimes.neocog_graph} | dict.fromkeys(EVERY_FORM, make_peer)
    return runtimes.prepare(contender, folder, turn, makers)


def write_networks(sides: list[str], folder: Path) -> None:
    """The files that runtimes.prepare() reads: a graph, two pictures and their answers."""
    import torch

    from objects.peer import Hmax

    weights = model.imprint()
    (folder / "weights").write_bytes(pickle.dumps(weights))
    for side in sides:
        pictures = model.pictures(int(side), 2)
        plain = Hmax(weights, int(side), "conv+conv", torch.float32)
        np.savez(folder / f"{side}.npz", pictures, *plain(torch.from_numpy(pictures)))
        (folder / f"{side}.onnx").write_bytes(weights.to_onnx())


def best_forms(row: Row) -> list[str]:
    """Compiling takes a minute or two for each, so only those that have won are tried."""
    small = int(row.network) <= 128
    if row.device == "gpu":
        return ["fft+matmul" if small and not row.batched else "blocks+matmul"]
    return ["fft+matmul" if small else "fft+conv"]


def matrix_product(row: Row) -> Contender:
    return Contender(Row(row.device, row.threads, True, PRODUCT), "torch")


def processes(rows: list[Row], forms: list[str] | None) -> list[list[Contender]]:
    """The contenders of each. What torch compiles has its own."""

    def contender(row: Row, runtime: str) -> Contender:
        batch = BATCHES[row.network][row.device == "cpu"]
        return Contender(
            row, runtime, max(batch, 2 if row.threads == 1 else 1) if row.batched else 1
        )

    groups: dict[object, list[Contender]] = {}
    for row in rows:
        for runtime in (OURS, *(best_forms(row) if forms is None else forms)):
            x = contender(row, runtime)
            groups.setdefault(x if runtime in COMPILED else (runtime, row.threads), []).append(x)
    return [*groups.values(), *([x] for x in dict.fromkeys(map(matrix_product, rows)))]


def measure(rows: list[Row], arguments: argparse.Namespace, team: Team) -> Iterator[dict[str, Any]]:
    """A summary of each row, and then {"failure": why} for each contender that failed."""
    reports = dict(team.prepare(processes(rows, arguments.forms), arguments.jobs, arguments.limit))

    def sample(row: Row) -> dict[Contender, list[float]]:
        samples: dict[Contender, list[float]] = {x: [] for x in reports if x.row == row}
        for _, x in product(range(arguments.rounds), list(samples)):
            if not isinstance(reports[x], PeerError):
                samples[x].append(answer := team.sample(x))
                reports[x] = answer if isinstance(answer, PeerError) else reports[x]
        return {x: seconds for x, seconds in samples.items() if isinstance(reports[x], dict)}

    for matrix, machine_rows in groupby(rows, matrix_product):
        rate = max((1 / min(seconds) for seconds in sample(matrix.row).values()), default=None)
        print(f"\n{matrix.row}: {(rate or 0) / 1e9:,.0f} Gop/s\n\n{table.HEADER}", flush=True)
        for row in machine_rows:
            summary = table.summarise(row, sample(row), reports, rate)
            print(table.line(summary), flush=True)
            yield summary | {"rate": rate}
    for x, report in reports.items():
        if isinstance(report, PeerError):
            print(f"{x.key}: {report}", file=sys.stderr)
            yield {"failure": f"{x.key}: {report}"}


def main() -> int:
    arguments = parse_arguments()
    arguments.output.mkdir(parents=True, exist_ok=True)

    def chosen(*words: str) -> list[str]:
        return [word for word in words if word in arguments.only] or list(words)

    backends = {part.name: part for part in parts("backend")}
    print(f"CPU: {backends['cpu'].detail}\nGPU: {backends['cuda'].detail}", flush=True)
    words = [x for x in chosen(*MACHINES) if x != "gpu" or backends["cuda"].available]
    rows: list[Row] = [
        SideRow(*machine, kind == "batched", side)
        for machine in dict.fromkeys(MACHINES[word] for word in words)
        for kind, side in product(chosen("lone", "batched"), chosen(*BATCHES))
    ]
    with tempfile.TemporaryDirectory() as folder:
        write_networks(chosen(*BATCHES), Path(folder))
        with Team(Path(folder), arguments.output / "hmax.log", prepare) as team:
            results = list(measure(rows, arguments, team))
            (arguments.output / "hmax.json").write_text(json.dumps(results, indent=1) + "\n")
    return 1 if any("failure" in x for x in results) else 0


if __name__ == "__main__":
    sys.exit(main())
