"""Exports one network. Each source is imported alone, since each needs other packages."""

import os
import sys
import tempfile
from pathlib import Path

import onnx


def export(name: str, scratch: Path) -> tuple[onnx.ModelProto, dict[str, str]]:
    """The network, and the metadata that tells how to use it."""
    if name == "resnet18":
        from exporting import from_timm

        return from_timm.export("resnet18.a1_in1k", scratch)
    if name == "face-resnet":
        from exporting import from_dlib

        return from_dlib.export()
    from exporting import from_keras

    return from_keras.export(name, scratch)


def main(name: str, path: Path) -> None:
    if not os.access(path.parent, os.W_OK) or path.is_dir():
        sys.exit(f"{path}: cannot write there; name a file in a folder that you may write to")
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        model, metadata = export(name, Path(folder) / "exported.onnx")
        onnx.helper.set_model_props(model, metadata)
        onnx.save(model, whole := Path(folder) / "whole.onnx")
        whole.replace(path)
    print(f"Wrote {path} ({path.stat().st_size / 1e6:.1f} MB): {metadata['description']}")


main(sys.argv[1], Path(sys.argv[2]))
