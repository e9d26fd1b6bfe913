#!/usr/bin/env python3
"""Time neocog from photos' files to names, beside OpenCV and onnxruntime on the same photos.

Run `make` and `neocog fetch yunet resnet29` first. It needs numpy, pillow, onnx, onnxruntime and
OpenCV 5 or later (opencv-contrib-python-headless, say).

Both sides enrol the same people, look for the same least face, and have all threads; the peer is
always on the CPU. The files are in the system's cache, and no rate counts a side's start. The exit
code is 1 if a side names fewer than nine in ten of the drawn faces rightly.
"""

import argparse
import json
import os
import re
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from comparison.timing import spread
from naming import ROOT, drawn
from naming.drawn import Photos
from naming.ours import Ours
from naming.peer import VERSIONS, Peer
from neocog import parts, pretrained

PARTS = ["small", "large", "process", "memory"]
FEW_PHOTOS, PROCESS_RUNS, LEAST_RIGHT = 100, 15, 0.9


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add, program = parser.add_argument, ROOT / "build/neocog"
    add("--parts", nargs="*", choices=PARTS, default=PARTS, help="default: all")
    add("--photos", nargs="+", type=Path, default=[], help="folders of JPEG files to time as well")
    add("--backend", choices=["cpu", "cuda"], default="cpu", help="neocog's (default: cpu)")
    add("--min-face", type=int, help="default: neocog's own for a set's first photo")
    add("--rounds", type=int, default=3, help="passes of each side, in turn (default: 3)")
    add("--seconds", type=float, default=3, help="about how long a pass takes (default: 3)")
    add("--many", type=int, default=100_000, help="photos for the memory (default: 100000)")
    add("--program", type=Path, default=program, help="default: build/neocog")
    add("-o", "--output", type=Path, help="a JSON file for the figures")
    return parser.parse_args()


class Rate:
    """Photos a second, in passes of a length that is found by trying."""

    def __init__(
        self, seconds: Callable[[list[Path]], float], photos: Photos, duration: float, few: int
    ) -> None:
        self.seconds, self.photos, self.few = seconds, photos, few
        self.samples: list[float] = []
        self.start = min(seconds(photos.repeated(few)) for _ in range(2))
        self.count = 4 * max(len(os.sched_getaffinity(0)), few)
        while (spent := self._pass()) < duration / 4:
            self.count *= 3
        self.count = max(self.count, round(self.count * duration / spent))

    def _pass(self) -> float:
        """The time for a few photos alone is taken off, and with it the start of the process."""
        return self.seconds(self.photos.repeated(self.count + self.few)) - self.start

    def sample(self) -> None:
        self.samples.append(self.count / self._pass())

    @property
    def median(self) -> float:
        return statistics.median(self.samples)

    def __str__(self) -> str:
        return f"{self.median:9,.1f} photos /s ±{spread(self.samples):.1%}"


def check(photos: Photos, names: list[list[str]]) -> dict[str, Any]:
    """How many faces a side found and, where that is known, what share it named rightly."""
    record: dict[str, Any] = {"faces": sum(map(len, names))}
    if photos.people:
        pairs = list(zip(photos.people.values(), names, strict=True))
        right = sum(len(set(shown) & set(named)) for shown, named in pairs)
        record["right"] = right / sum(len(shown) for shown, _ in pairs)
    return record


def our_stages(rates: dict[str, Rate]) -> dict[str, float]:
    """Seconds a photo, by differences. The decoders are libjpeg-turbo's, as the peer calls them.
    `robust` stands for a network that costs nothing, since it takes a small share of the time."""
    decoded, found, named = (1 / rates[x].median for x in ("decoders", "robust", "neocog"))
    return {"decoding": decoded, "finding": found - decoded, "embedding": named - found}


def in_milliseconds(seconds: dict[str, float]) -> str:
    return ", ".join(f"{stage} {1000 * x:.2f}" for stage, x in seconds.items())


class Benchmark:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments, self.threads = arguments, len(os.sched_getaffinity(0))
        models = {name: pretrained()[name] for name in ("yunet", "resnet29")}
        for model in models.values():
            if model.state != "ready":
                raise SystemExit(f"{model.path} is {model.state}; run: neocog fetch {model.name}")
        cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or ["unnamed"]
        backend = next(x.detail for x in parts("backend") if x.name == arguments.backend)
        machine = f"{cpu[0]}, {self.threads} threads; {arguments.backend}: {backend}; {VERSIONS}"
        self.results: dict[str, Any] = {"machine": machine, "rates": []}
        self.say(machine)

        people = drawn.enrolled(folder / "people")
        self.ours, self.robust = (
            Ours(arguments.program, network, arguments.backend, folder / "people")
            for network in ("resnet29", "robust")
        )
        yunet, resnet = (model.path for model in models.values())
        self.peer = Peer(yunet, resnet, self.threads, folder)
        self.peer.enrol(people)

    def say(self, text: str) -> None:
        """Prints, and saves all so far."""
        print(text, flush=True)
        if self.arguments.output:
            self.arguments.output.write_text(json.dumps(self.results, indent=1))

    def least_face(self, photos: Photos) -> int:
        return int(self.arguments.min_face or photos.default_least_face())

    def rates(self, photos: Photos) -> None:
        least = self.least_face(photos)
        checks = {
            "neocog": check(photos, self.ours.names(photos.paths, least)),
            "peer": check(photos, self.peer.names(photos.paths, least)),
        }
        on_gpu, duration = self.arguments.backend == "cuda", self.arguments.seconds
        # So many start all of nvJPEG's decoders.
        few = 12 * self.threads if on_gpu else 1
        timers = {
            "neocog": (self.ours.seconds, duration, few),
            "peer": (self.peer.seconds, duration / (2 if on_gpu else 1), 1),
            "decoders": (self.peer.decoding_seconds, duration / 3, 1),
        }
        # On a GPU the stages overlap, so differences say nothing of them.
        if not on_gpu:
            timers["robust"] = (self.robust.seconds, duration, few)
        rates = {
            side: Rate(partial(timer, least_face=least), photos, length, first)
            for side, (timer, length, first) in timers.items()
        }
        for _ in range(self.arguments.rounds):
            for rate in rates.values():
                rate.sample()
        stages = {
            "neocog": {} if on_gpu else our_stages(rates),
            "peer": {stage: x / self.threads for stage, x in self.peer.stage_seconds.items()},
        }
        used = {
            "neocog": self.ours.processor_seconds,
            "peer": sum(self.peer.stage_seconds.values()),
        }
        record = {"photos": photos.name, "min_face": least, "checks": checks, "seconds": stages}
        record["processor_seconds"] = used
        self.results["rates"].append(record | {x: rate.samples for x, rate in rates.items()})

        ours, peer, decoders = (rates[x].median for x in ("neocog", "peer", "decoders"))
        self.say(f"\n{photos.name}; least face {least}: {ours / peer:.2f}× the peer")
        for side, found in checks.items():
            right = f", {found['right']:.0%} right" if "right" in found else ""
            self.say(f"  {side:8}{rates[side]}; {found['faces']} faces{right}")
            if stages[side]:
                self.say(f"{'':12}ms a photo: {in_milliseconds(stages[side])}")
        if not on_gpu:
            self.say(f"  robust  {rates['robust']}; neocog with that network in resnet29's place")
        self.say(f"  decoders{rates['decoders']}; neocog has {ours / decoders:.0%} of that")
        self.say(f"  the processors' ms a photo, with neocog's start: {in_milliseconds(used)}")

    def process(self, photos: Photos) -> None:
        run = partial(self.ours.seconds, photos.repeated(1), self.least_face(photos))
        seconds = statistics.median(run() for _ in range(PROCESS_RUNS))
        self.results["process_seconds"] = seconds
        self.say(
            f"\none photo of {photos.name}, whole process: {1000 * seconds:.0f} ms "
            f"({1000 * self.ours.processor_seconds:.0f} ms of the processors')"
        )

    def memory(self, photos: Photos, count: int) -> None:
        peak = self.ours.peak_megabytes(photos.repeated(count), self.least_face(photos))
        self.results.setdefault("peak_megabytes", {})[f"{count} of {photos.name}"] = peak
        self.say(f"peak memory, {count:,} photos of {photos.name}: {peak:.0f} MB")


def main() -> int:
    arguments = parse_arguments()
    given = [drawn.given(path) for path in arguments.photos]
    with tempfile.TemporaryDirectory() as name:
        benchmark = Benchmark(arguments, folder := Path(name))
        sets = {
            "small": drawn.probes(folder, (320, 240), zoom=1, faces=1),
            "large": drawn.probes(folder, (4000, 3000), zoom=6, faces=4),
        }
        for photos in [sets[part] for part in sets if part in arguments.parts] + given:
            benchmark.rates(photos)
        benchmark.peer.close()
        if "process" in arguments.parts:
            benchmark.process(drawn.probes(folder, (640, 480), zoom=2, faces=1))
        if "memory" in arguments.parts:
            benchmark.memory(sets["large"], FEW_PHOTOS)
            benchmark.memory(sets["small"], FEW_PHOTOS)
            benchmark.memory(sets["small"], arguments.many)
    checks = [x for row in benchmark.results["rates"] for x in row["checks"].values()]
    return int(any(x.get("right", 1) < LEAST_RIGHT for x in checks))


if __name__ == "__main__":
    sys.exit(main())
