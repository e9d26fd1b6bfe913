"""Whole processes for one picture on the CPU: their time, and their memory."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from comparison import ROOT

# The least that does the same job.
SCRIPT = """
import sys, numpy, onnxruntime
from PIL import Image
session = onnxruntime.InferenceSession(sys.argv[1], providers=["CPUExecutionProvider"])
picture = Image.open(sys.argv[2]).convert("RGB").resize((224, 224), Image.BILINEAR)
planes = numpy.asarray(picture, numpy.float32).transpose(2, 0, 1)[None] / 255
print(session.run(None, {"pictures": planes})[0].argmax())
"""


def _photo(folder: Path) -> Path:
    from PIL import Image

    face = Image.open(ROOT / "datasets/orl/s1/1.png")
    face.convert("RGB").resize((500, 375)).save(path := folder / "photo.jpg", quality=90)
    return path


def _classify(network: Path, photo: Path) -> list[Any]:
    program = Path(os.environ.get("NEOCOG_BUILD", ROOT / "build"), "neocog")
    options = ["--inputs", "unit", "--backend", "cpu", "--format", "json"]
    return [program, "classify", network, photo, *options]


def _run(command: list[Any]) -> tuple[Any, float, int]:
    """The JSON that it prints, its seconds, and its most resident bytes."""
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        printed = process.stdout.read() if process.stdout else b""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command[0]} failed")
    return json.loads(printed), time.perf_counter() - began, usage.ru_maxrss * 1024


def start_up(folder: Path, rounds: int) -> dict[str, Any]:
    files = folder / "resnet18.onnx", _photo(folder)
    commands = _classify(*files), [sys.executable, "-c", SCRIPT, *files]
    our_answer, their_answer = (_run(command)[0] for command in commands)
    if our_answer["candidates"][0]["index"] != their_answer:
        raise RuntimeError("the two processes disagree")
    samples = [[_run(command)[1] for command in commands] for _ in range(rounds)]
    ours, theirs = map(statistics.median, zip(*samples, strict=True))
    print(
        f"A whole process for one picture through ResNet-18: {ours * 1e3:.1f} ms; with Python and "
        f"onnxruntime, {theirs * 1e3:.1f} ms. That is {ours / theirs:.3f} of it (goal: 0.2)."
    )
    return {"seconds": ours, "peer_seconds": theirs, "ratio": ours / theirs}


def memory(folder: Path, _rounds: int) -> dict[str, Any]:
    network = folder / "vgg16.onnx"
    peak, size = _run(_classify(network, _photo(folder)))[2], network.stat().st_size
    print(
        f"The most memory for one picture through VGG-16: {peak / 1e6:.0f} MB, which is "
        f"{peak / size:.2f} times its file (goal: 1.3)."
    )
    return {"bytes": peak, "file_bytes": size, "ratio": peak / size}
