#!/usr/bin/env python3
"""Record what a release computes and offers. README.md beside this file has the details."""

import argparse
import importlib
import json
import shutil
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

import interface

HERE = Path(__file__).resolve().parent
ORL = HERE.parents[1] / "datasets/orl"
FACES = [ORL / "s1/6.png", ORL / "s2/7.png", ORL / "s9/1.png"]
# For each model: its network, and the people and pictures of ORL that it is trained on.
MODELS = {
    "robust": ("robust", 2, 1),
    "chapter": ("chapter", 6, 5),
    "uneven": (HERE / "uneven.txt", 3, 2),
    "two-stages": (HERE / "two-stages.txt", 3, 2),
}
# Of a larger layer every 13th cell is kept, which still reaches every plane and position.
WHOLE_LAYER, STEP = 10_000, 13


def write_array(file: BinaryIO, name: str, values: Any) -> None:
    """Write values[face][plane][row][column] as tests/test_released.c reads them."""
    _, planes, side, _ = values.shape
    step = 1 if values[0].size <= WHOLE_LAYER else STEP
    largest = float(abs(values).max())
    if largest == 0:
        sys.exit(f"{file.name}: {name} is silent, which would prove nothing")
    file.write(f"{name} {planes} {side} {step} {largest:.9g}\n".encode())
    file.write(np.rint(values.ravel()[::step] / largest * 32767).astype("<i2").tobytes())


def write_cells(model: Any, crops: Any, path: Path) -> None:
    with path.open("wb") as file:
        for layer in model.layers:
            write_array(file, layer.name, model.activity(crops, layer.name))
        write_array(file, "features", model.features(crops)[..., None, None])
        write_array(file, "scores", model.scores(crops)[..., None, None])


def record_models(neocog: Any) -> None:
    for name, (network, people, pictures) in MODELS.items():
        paths = [ORL / f"s{p + 1}/{n + 1}.png" for p in range(people) for n in range(pictures)]
        # Arrays, so that no model holds a path of the machine that made it.
        pixels = [np.asarray(Image.open(path)) for path in paths]
        names = [path.parent.name for path in paths]
        model = neocog.train(pixels, names, network=network, faces="whole", backend="cpu")
        model.save(HERE / f"{name}.ncg")
    crops = neocog.load(HERE / "robust.ncg").crop(FACES)
    (HERE / "faces.pgm").write_bytes(b"P5\n57 171\n255\n" + crops.tobytes())
    stored = {name: HERE / f"{name}.ncg" for name in MODELS}
    for name, path in {**stored, "delphi": HERE.parent / "formats/v1-delphi"}.items():
        write_cells(neocog.load(path, backend="reference"), crops, HERE / f"{name}.cells")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path, help="a checkout of the release, in which make has run")
    parser.add_argument("--interface-only", action="store_true", help="keep the models and cells")
    arguments = parser.parse_args()
    tree = arguments.tree.resolve()
    sys.path.insert(0, str(tree / "python"))
    neocog = importlib.import_module("neocog")
    warnings.simplefilter("ignore", neocog.NeocogWarning)

    if not arguments.interface_only:
        record_models(neocog)
    shutil.copyfile(tree / "neocog/neocog.h", HERE / "neocog.h")
    with tempfile.TemporaryDirectory() as folder:
        offered = {
            "symbols": interface.symbols(tree / "build/libneocog.so"),
            "python": interface.python_names(neocog),
            "flags": interface.flags(tree / "build/neocog"),
            **interface.fields(tree / "build/neocog", Path(folder)),
        }
    (HERE / "interface.json").write_text(json.dumps(offered, indent=1) + "\n")


if __name__ == "__main__":
    main()
