"""What is left of the network's rate once the faces come from host memory, files or Python.

Each measurement has a fresh process, so that the memory it reports is its own.
"""

import ctypes
import io
import re
import statistics
import subprocess
import time
from ctypes import byref
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import neocog
from comparison.ours import BATCHES, Ours, repeated
from comparison.timing import Timed
from neocog import _library as c
from neocog._library import lib
from neocog._pictures import Bytes, read_options, texts

PINNED_FACES = 200_000
FOLDER_FILES = 1000
PYTHON_FACES = {"cuda": 65536, "cpu": 1024}


def _rate(timed: Timed, rounds: int) -> float:
    return 1 / statistics.median(timed.sample() for _ in range(rounds))


def _gpu_megabytes() -> float:
    """Of all processes on all cards: nothing else may start or end meanwhile."""
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(float, subprocess.check_output(query, text=True).split())) * 2**20 / 1e6


def from_pinned(model: Path, crops: Bytes, rounds: int) -> dict[str, Any]:
    """Pinned pixels to names, against the same from pixels on the device."""
    loaded, before = neocog.load(model), _gpu_megabytes()
    ours, many = Ours(loaded, "cuda", 0), repeated(crops, PINNED_FACES)
    pinned = ours.place(many, c.PINNED)
    rate = _rate(ours.naming(pinned), rounds)
    megabytes = _gpu_megabytes() - before
    on_device = ours.place(many)
    device_rate = _rate(ours.naming(on_device), rounds)
    copy = (lib.neocog_memory_copy, on_device.pixels, pinned.pixels, many.nbytes)
    copy_rate = _rate(Timed(partial(ours.context.call, *copy), len(many)), rounds)
    return {
        "line": f"pinned pixels to names {rate:,.0f} /s: {rate / device_rate:.0%} of "
        f"{device_rate:,.0f} on the device (the copy alone {copy_rate:,.0f}), "
        f"in {megabytes:.0f} MB of GPU memory with CUDA's own",
        "rate": rate,
        "device_rate": device_rate,
        "copy_rate": copy_rate,
        "gpu_megabytes": megabytes,
    }


def write_files(folder: Path, crops: Bytes, count: int) -> None:
    """The crops as JPEG files, again and again, a thousand to a folder."""
    from PIL import Image

    files = []
    for crop in crops:
        Image.fromarray(crop).save(file := io.BytesIO(), "JPEG", quality=90)
        files.append(file.getvalue())
    for index in range(count):
        path = folder / str(index // FOLDER_FILES) / f"{index}.jpg"
        if index % FOLDER_FILES == 0:
            path.parent.mkdir(parents=True)
        path.write_bytes(files[index % len(files)])


def _peak_megabytes() -> float:
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024 / 1e6


def time_scan(ours: Ours, folder: Path, named: bool = True) -> float:
    """Seconds from a folder's files to their faces' names, or else only to their crops."""
    # abs(NULL) is 0, "go on": a callback in C, so that no Python runs for each picture.
    go_on = ctypes.cast(ctypes.CDLL(None).abs, c.ResultFunction)
    options = c.ScanOptions(read=ctypes.pointer(read_options({}, None)))
    arguments = (ours.model if named else None, texts([bytes(folder)]), 1, byref(options))
    start = time.perf_counter()
    ours.context.call(lib.neocog_scan_files, *arguments, go_on, None)
    return time.perf_counter() - start


def from_files(
    model: Path, crops: Bytes, rounds: int, device: str, folder: Path, count: int
) -> dict[str, Any]:
    """Files to names on all threads, against decoding alone and the network alone."""
    loaded = neocog.load(model)
    ours = Ours(loaded, device, 0)
    time_scan(ours, folder / "0")
    few_peak = _peak_megabytes()
    rate = count / statistics.median(time_scan(ours, folder) for _ in range(rounds))
    peak = _peak_megabytes()
    decoders = count / statistics.median(time_scan(ours, folder, False) for _ in range(rounds))
    batch = BATCHES[device][-1] if device == "cuda" else 4096
    network = _rate(ours.naming(ours.place(repeated(crops, batch))), rounds)
    if len(loaded.using(backend="cpu").recognize(folder / "0")) != min(count, FOLDER_FILES):
        raise neocog.DataError("some of the files gave no face")
    return {
        "line": f"{count:,} JPEG files to names on {device} {rate:,.0f} /s: "
        f"{rate / min(decoders, network):.0%} of the lesser of the decoders' {decoders:,.0f} and "
        f"the network's {network:,.0f}; peak memory {peak:.0f} MB, "
        f"and {few_peak:.0f} MB for {min(count, FOLDER_FILES):,} files",
        "rate": rate,
        "decoder_rate": decoders,
        "network_rate": network,
        "peak_megabytes": peak,
        "few_files_peak_megabytes": few_peak,
    }


def from_python(model: Path, crops: Bytes, rounds: int, device: str) -> dict[str, Any]:
    """The package's batched calls on a NumPy array, against neocog_recognize() on the same."""
    loaded = neocog.load(model, backend="cuda" if device == "cuda" else "cpu")
    many = repeated(crops, PYTHON_FACES[device])
    classifier = neocog.NeocogClassifier.from_model(loaded)
    contenders = {
        "C": Ours(loaded, device, 0).naming(c.Crops(many.ctypes.data, len(many), c.HOST)),
        "identify": Timed(partial(loaded.identify, many), len(many)),
        "predict": Timed(partial(classifier.predict, many.reshape(len(many), -1)), len(many)),
    }
    samples = [[timed.sample() for timed in contenders.values()] for _ in range(rounds)]
    rates = dict(zip(contenders, (1 / np.median(samples, axis=0)).tolist(), strict=True))
    shares = (f"{name} {rates[name] / rates['C']:.1%}" for name in ("identify", "predict"))
    return {"line": f"Python on {device}: {', '.join(shares)} of C's {rates['C']:,.0f} /s", **rates}
