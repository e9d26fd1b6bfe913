#!/usr/bin/env python3
"""Time exported networks in neocog, beside torch.compile, onnxruntime and OpenVINO.

Run `make` first. It needs numpy, onnx, onnxruntime and pillow; torch for the GPU's peer; and
openvino, without which the CPU has one peer. It builds every network but YuNet itself.

Each contender's answers are checked against onnxruntime's, and then the contenders of a row are
sampled in turn. Inputs and outputs lie where the computing is: on a GPU ours are fp32 and the
peer's fp16, channels last. Loading and compiling are left out. Batched rows take their forms from
the settings file, and try them all where it has none. The exit code is 1 if anything failed.

--only takes any of these words, and leaves out the others of the same line:
  gpu cpu process memory
  yunet face-resnet resnet18 vgg16 alexnet lenet
  lone batched
  one-thread all-threads
  neocog torch onnxruntime openvino     (torch runs on the CPU only if it is named with cpu)
"""

import argparse
import json
import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

from comparison import ROOT
from comparison.workers import PeerError
from exported import networks, processes, table
from exported.rows import NETWORKS, OURS, PRODUCT, RUNTIMES, Contender, Row, contenders
from exported.workers import Team
from neocog import parts

PARTS = ("gpu", "cpu", "process", "memory")
PEERS = ("torch", "onnxruntime", "openvino")
WORDS = (*PARTS, *NETWORKS, "lone", "batched", "one-thread", "all-threads", OURS, *PEERS)
WHOLE = {"process": ("resnet18", processes.start_up), "memory": ("vgg16", processes.memory)}
CORES = len(os.sched_getaffinity(0))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--only", nargs="+", choices=WORDS, default=[], metavar="WORD", help="see above")
    yunet = Path(os.environ.get("NEOCOG_MODELS", ROOT), "face_detection_yunet_2026may.onnx")
    add("--yunet", type=Path, default=yunet, help=f"default: $NEOCOG_MODELS/{yunet.name}")
    add("--rounds", type=int, default=7, help="samples of each contender (default: 7)")
    add("--tune", action="store_true", help="try every form again, and keep the winners")
    add("--limit", type=float, default=600, help="seconds to get a part ready (default: 600)")
    add("--jobs", type=int, default=CORES, help="processes that get ready at once")
    add("--settings", type=Path, default=ROOT / "bench/cnns-settings.json")
    add("-o", "--output", type=Path, default=ROOT / "build/cnns", help="folder for JSON and a log")
    return parser.parse_args()


class Benchmark:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments, self.folder, self.began = arguments, folder, time.monotonic()
        self.settings = json.loads(arguments.settings.read_text())
        self.machine = {part.name: part for part in parts("backend")}
        self.rates: dict[tuple[str, int], float] = {}
        self.results: dict[str, Any] = {"rows": [], "rates": {}, "left_out": [], "failures": []}
        self.results["machine"] = {x: self.machine[x].detail for x in ("cpu", "cuda")}
        arguments.output.mkdir(parents=True, exist_ok=True)

    def chosen(self, *words: str) -> list[str]:
        return [word for word in words if word in self.arguments.only] or list(words)

    def say(self, text: str, kind: str | None = None) -> None:
        print(f"[{time.monotonic() - self.began:4.0f} s] {text}", file=sys.stderr, flush=True)
        if kind:
            self.results[kind].append(text)

    def save(self) -> None:
        output = self.arguments.output
        (output / "cnns.json").write_text(json.dumps(self.results, indent=1) + "\n")
        lines = (f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in sorted(self.settings.items()))
        text = "{\n" + ",\n".join(lines) + "\n}\n"
        (output / "cnns-settings.json").write_text(text)
        if self.arguments.tune:
            self.arguments.settings.write_text(text)

    def build(self, names: list[str]) -> list[str]:
        """Writes the networks side by side, and returns those that there are."""
        if "yunet" in names and not self.arguments.yunet.is_file():
            self.say("YuNet is left out: give its file with --yunet", "left_out")
            names = [name for name in names if name != "yunet"]
        spawner = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(self.arguments.jobs, spawner) as pool:
            jobs = {
                x: pool.submit(networks.write, x, self.folder, self.arguments.yunet) for x in names
            }
        for name, job in jobs.items():
            if job.exception():
                self.say(f"{name} could not be built: {job.exception()}", "failures")
        return [name for name, job in jobs.items() if not job.exception()]

    def runtimes(self, device: str) -> list[str]:
        usable = []
        named_torch = device == "cpu" and {"cpu", "torch"} <= set(self.arguments.only)
        for runtime in self.chosen(OURS, *PEERS):
            if runtime in RUNTIMES[device] or (runtime == "torch" and named_torch):
                if runtime == OURS or find_spec(runtime):
                    usable.append(runtime)
                else:
                    self.say(f"{runtime} is not installed, so it is left out", "left_out")
        return usable

    def groups(self, rows: list[Row], runtimes: list[str]) -> list[list[Contender]]:
        """A process for each form that torch compiles, and else for a runtime and a network."""
        groups: dict[object, list[Contender]] = {}
        settings = {} if self.arguments.tune else self.settings
        for runtime, row in product(sorted(runtimes, key=lambda x: x != "torch"), rows):
            for contender in contenders(row, runtime, settings):
                home = contender if runtime == "torch" else (runtime, row.network)
                groups.setdefault(home, []).append(contender)
        return list(groups.values())

    def sample(self, team: Team, ready: list[Contender]) -> dict[Contender, list[float]]:
        samples: dict[Contender, list[float]] = {contender: [] for contender in ready}
        for _ in range(self.arguments.rounds):
            for contender in list(samples):
                answer = team.sample(contender)
                if isinstance(answer, PeerError):
                    self.say(f"{contender.key}: {answer}", "failures")
                    del samples[contender]
                else:
                    samples[contender].append(answer)
        return samples

    def measure(self, rows: list[Row], runtimes: list[str]) -> None:
        """Gets rows of one device and thread count ready together, and times each in turn."""
        device, threads = machine = rows[0].device, rows[0].threads
        groups = self.groups(rows, runtimes)
        matrix = Contender(
            Row(device, threads, True, PRODUCT), "torch" if device == "gpu" else "onnxruntime"
        )
        groups.append([matrix])
        reports = {}
        with Team(self.folder, self.arguments.output / "cnns.log") as team:
            for contender, report in team.prepare(
                groups, self.arguments.jobs, self.arguments.limit
            ):
                if isinstance(report, PeerError):
                    self.say(f"{contender.key} {contender.form()}: {report}", "failures")
                else:
                    reports[contender] = report
                    if contender.runtime == "torch":
                        self.say(f"{contender.key} is ready")
            for samples in self.sample(team, [matrix] if matrix in reports else []).values():
                best = max(1 / min(samples), self.rates.get(machine, 0))  # the best so far
                self.rates[machine] = self.results["rates"][str(matrix.row)] = best
                self.say(f"{matrix.row}: {self.rates[machine] / 1e9:,.0f} Gop/s")
            for row in rows:
                timed = self.sample(team, [x for x in reports if x.row == row])
                self.record(row, table.summarise(row, timed, reports, self.rates.get(machine)))

    def record(self, row: Row, summary: dict[str, Any]) -> None:
        print(table.line(summary), flush=True)
        self.results["rows"].append(summary)
        for runtime, figure in summary["best"].items() if row.batched else ():
            self.settings[Contender(row, runtime).key] = figure["form"]
        self.save()

    def run_rows(self, device: str, names: list[str]) -> None:
        sizes = [word == "batched" for word in self.chosen("lone", "batched")]
        runtimes = self.runtimes(device)
        if device == "gpu":
            self.measure([Row(device, 0, x, name) for name, x in product(names, sizes)], runtimes)
            return
        counts = {
            1 if x == "one-thread" else CORES for x in self.chosen("one-thread", "all-threads")
        }
        for threads, name in product(sorted(counts), names):  # one at a time, to spare memory
            self.measure([Row(device, threads, x, name) for x in sizes], runtimes)

    def run(self) -> None:
        wanted = self.chosen(*PARTS)
        if "gpu" in wanted and not self.machine["cuda"].available:
            self.say(f"The GPU is left out: {self.machine['cuda'].detail}", "left_out")
            wanted.remove("gpu")
        devices = [part for part in wanted if part in RUNTIMES]
        names = self.chosen(*NETWORKS) if devices else []
        needed = {*names, *(WHOLE[part][0] for part in wanted if part in WHOLE)}
        built = self.build([name for name in NETWORKS if name in needed])
        names = [name for name in names if name in built]
        for device in devices if names else ():
            self.say(self.results["machine"]["cuda" if device == "gpu" else "cpu"])
            print(table.HEADER, flush=True)
            self.run_rows(device, names)
        for part in (part for part in wanted if part in WHOLE):
            try:
                self.results[part] = WHOLE[part][1](self.folder, self.arguments.rounds)
            except (OSError, RuntimeError, ImportError) as error:
                self.say(f"{part}: {error}", "failures")
        self.save()


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(parse_arguments(), Path(folder))
        benchmark.run()
    return 1 if benchmark.results["failures"] else 0


if __name__ == "__main__":
    sys.exit(main())
