#!/usr/bin/env python3
"""Time neocog beside PyTorch, onnxruntime and OpenVINO, on the same weights and faces.

Run `make` first. It needs numpy, onnx, pillow and scikit-learn, and takes neocog from the checkout.
The peers are those of torch, onnxruntime and openvino that are installed; on the GPU, only torch.

Each row compares neocog's best form with the peers' best. On the CPU, every batch size from one
face up is tried in every run. The forms that need compiling are tried by --tune, under a time
limit, and the winners kept in a settings file, so that later runs compile only those. A GPU's rows
that the file lacks are tuned without being asked. The exit code is 1 if any scores disagree.
"""

import argparse
import json
import multiprocessing
import os
import re
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from typing import Any

from comparison import ROOT, peers, table, whole_way
from comparison.peers import PRODUCT, Peer, Row
from comparison.strides import is_uneven
from comparison.workers import PeerError, Workers
from neocog import NeocogWarning, __version__, parts, read, train
from neocog._plan import Plan

PARTS = ["gpu", "cpu", "pinned", "files", "python"]
NETWORKS = ["chapter", "robust"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add, cores = parser.add_argument, len(os.sched_getaffinity(0))
    settings, results = ROOT / "bench/compare-settings.json", ROOT / "build/comparison"
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: all that can run")
    add("--networks", nargs="+", choices=NETWORKS, default=NETWORKS, help="default: both")
    add("--threads", nargs="+", type=int, default=[1], help="for the CPU's rows (default: 1)")
    add("--rounds", type=int, default=9, help="samples of each contender (default: 9)")
    add("--files", type=int, default=100_000, help="JPEG files to name (default: 100000)")
    add("--tune", action="store_true", help="try every form again, not only the winners")
    add("--limit", type=float, default=600, help="seconds for all the compiling (default: 600)")
    add("--jobs", type=int, default=cores, help="peers that compile at once (default: the cores)")
    add("--settings", type=Path, default=settings, help="default: bench/compare-settings.json")
    add("-o", "--output", type=Path, default=results, help="folder for JSON, settings and a log")
    return parser.parse_args()


class Comparison:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments, self.folder, self.began = arguments, folder, time.monotonic()
        gpu = next(part for part in parts("backend") if part.name == "cuda")
        self.has_gpu = gpu.available
        cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or ["unnamed"]
        machine = {"cpu": f"{cpu[0]}, {len(cpu)} threads", "gpu": gpu.detail}
        self.results: dict[str, Any] = {"neocog": __version__, **machine}
        self.results |= {"products": {}, "rows": [], "whole_way": []}
        self.say(f"neocog {__version__}; CPU: {machine['cpu']}; GPU: {gpu.detail}")

        orl = ROOT / "datasets/orl"
        self.models = {
            name: train(orl / "train.csv", network=name, backend="cpu")
            for name in arguments.networks
        }
        self.crops = read(orl / "test.csv")[0]

    def say(self, text: str) -> None:
        """Prints, and saves all so far: a run that is cut short loses only what it was doing."""
        print(f"[{time.monotonic() - self.began:4.0f} s] {text}", flush=True)
        (self.arguments.output / "results.json").write_text(json.dumps(self.results, indent=1))

    def rows(self) -> list[Row]:
        places = [("cuda", 0)] if "gpu" in self.arguments.parts and self.has_gpu else []
        places += [("cpu", n) for n in self.arguments.threads if "cpu" in self.arguments.parts]
        every = product(places, self.models, (True, False))
        return [Row(name, device, threads, batched) for (device, threads), name, batched in every]

    def against_peers(self) -> None:
        arguments, rows = self.arguments, self.rows()
        plans = {name: Plan.of(model) for name, model in self.models.items()}
        known = peers.load_settings(arguments.settings)
        lacking = [row for row in rows if row.device == "cuda" and all(x.row != row for x in known)]
        tuned = (rows if arguments.tune else lacking) if peers.is_installed("torch") else []
        kept = [peer for peer in known if peer.row not in tuned]
        forms = [
            peer
            for row in rows
            for peer in peers.forms_to_time(row, is_uneven(plans[row.network]), known, row in tuned)
        ]
        products = [
            Peer(Row(PRODUCT, device, threads, True), runtime)
            for device, threads in dict.fromkeys((row.device, row.threads) for row in rows)
            for runtime in (["torch"] if device == "cuda" else ["torch", "onnxruntime"])
            if peers.is_installed(runtime)
        ]
        (log := arguments.output / "peers.log").write_text("")
        with Workers(plans, self.crops, self.folder, log) as workers:
            self.say(f"preparing {len(forms)} forms of the peers; their messages go to {log}")
            for peer in workers.prepare(forms + products, arguments.jobs, arguments.limit):
                failed = isinstance(outcome := workers.outcomes[peer], PeerError)
                if failed or peer.compiled:
                    self.say(f"{peer.row}: {peer}: {outcome if failed else 'compiled'}")
            for row in rows:
                rate = self.product_rate(row, products, workers)
                seconds = self.time_row(row, [x for x in forms if x.row == row], workers, rate)
                if row in tuned:
                    kept += peers.winners(seconds)
                    peers.save_settings(arguments.output / "compare-settings.json", kept)
                    peers.save_settings(arguments.settings, kept)

    def product_rate(self, row: Row, products: list[Peer], workers: Workers) -> float | None:
        """Operations a second in a large matrix product, where the row runs."""
        rates: dict[str, float | None] = self.results["products"]
        where = "GPU, fp16" if row.device == "cuda" else f"CPU × {row.threads}, fp32"
        if where not in rates:
            here = Row(PRODUCT, row.device, row.threads, True)
            entries = [table.peer_entry(x, workers) for x in products if x.row == here]
            table.take_samples(entries, self.arguments.rounds)
            best = table.fastest(entries)
            rates[where] = 1 / best.median if best else None
            self.say(f"matrix product, {where}: {(rates[where] or 0) / 1e9:,.0f} GFLOP/s")
        return rates[where]

    def time_row(
        self, row: Row, forms: list[Peer], workers: Workers, product_rate: float | None
    ) -> dict[Peer, float]:
        ours, scores = table.our_entries(row, self.models[row.network], self.crops)
        theirs = [table.peer_entry(peer, workers, scores) for peer in forms]
        table.take_samples(ours + theirs, self.arguments.rounds)
        record = {"row": str(row), **table.verdict(ours, theirs, product_rate)}
        self.results["rows"].append(record | {"entries": [x.record() for x in ours + theirs]})
        self.say("\n".join(map(str, [f"{row}, time a face", *ours, *theirs])))
        return {x.peer: x.median for x in theirs if x.peer and not x.error}

    def apart(self, name: str, measure: Callable[..., dict[str, Any]], *arguments: Any) -> None:
        self.models[name].save(path := self.folder / f"{name}.ncg")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            try:
                record = pool.submit(measure, path, self.crops, *arguments).result()
            except Exception as error:
                record = {"line": f"{measure.__name__} failed: {error!r}"}
        self.results["whole_way"].append({"network": name, **record})
        self.say(f"{name}: {record['line']}")

    def whole_way(self) -> None:
        chosen, rounds, count = self.arguments.parts, self.arguments.rounds, self.arguments.files
        for name in self.models if "pinned" in chosen and self.has_gpu else ():
            self.apart(name, whole_way.from_pinned, rounds)
        if "files" in chosen:
            whole_way.write_files(files := self.folder / "files", self.crops, count)
            device, passes = ("cuda", 3) if self.has_gpu else ("cpu", 1)
            for name in self.models:
                self.apart(name, whole_way.from_files, passes, device, files, count)
        for name in self.models if "python" in chosen else ():
            self.apart(name, whole_way.from_python, rounds, "cuda" if self.has_gpu else "cpu")

    def conclude(self) -> bool:
        """Prints the table, and says whether all the scores agreed."""
        rows = self.results["rows"]
        entries = [entry for row in rows for entry in row["entries"]]
        lines = ["done", table.summary(rows) if rows else ""]
        lines += [f"{x['network']}: {x['line']}" for x in self.results["whole_way"]]
        lines += sorted({entry["version"] for entry in entries if "version" in entry})
        if rows and (absent := [x for x in peers.CPU_RUNTIMES if not peers.is_installed(x)]):
            lines.append(f"peers that are not installed: {', '.join(absent)}")
        if not self.has_gpu:
            lines.append(f"the GPU's rows are missing: {self.results['gpu']}")
        self.say("\n".join(filter(None, lines)))
        return all(entry.get("agrees", True) for entry in entries)


def main() -> int:
    arguments = parse_arguments()
    warnings.simplefilter("ignore", NeocogWarning)  # `chapter` cannot hold 40 people
    arguments.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        comparison = Comparison(arguments, Path(folder))
        comparison.whole_way()
        if comparison.rows():
            comparison.against_peers()
        return 0 if comparison.conclude() else 1


if __name__ == "__main__":
    sys.exit(main())
