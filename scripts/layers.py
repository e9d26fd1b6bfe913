#!/usr/bin/env python3
"""Fails if a folder includes one that it should not. docs/code.md explains the order.

Usage: scripts/layers.py [ROOT]
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ENGINES = ["kernels/neocognitron", "kernels/graph", "kernels/neighbours", "kernels/classic"]
LIBRARY = """algebra context picture video dataset table tags fetch network graph face model
    gallery train store scan draw classify classic grouping album web parts"""
PUBLIC = "neocog"
#: Each may include only itself and those before it. A subfolder belongs to its parent, but for
#: those of kernels/, neocog/ and programs/, which here stand for just their loose files.
ORDER = [
    *("base", "kernels/vector", "kernels", "kernels/device", "kernels/picture", *ENGINES, PUBLIC),
    *(f"neocog/{name}" for name in LIBRARY.split()),
    *("programs/cli", "programs/mpi"),
]
SUFFIXES = {".c", ".h", ".cpp", ".hpp", ".cu", ".cuh"}
#: Headers whose types the public header repeats, so that it can be installed alone.
REPEATED = ["base/status.h", "kernels/batch.h"]


def layer_of(path: str) -> str:
    top, *rest = path.split("/")
    return top if top == "base" or len(rest) < 2 else f"{top}/{rest[0]}"


def objection(user: str, header: str) -> str | None:
    """Why a file in layer `user` may not include that header."""
    used = layer_of(header)
    if used == user or used not in ORDER:
        return None
    if ORDER.index(used) > ORDER.index(user):
        return f"{used}/ comes after {user}/ in the order"
    if user.startswith("programs/") and not (used == PUBLIC or used.startswith("programs/")):
        return "programs use only the public headers"
    if user in ENGINES and used in ENGINES:
        return "the engines share only what lies outside them"
    if used in ENGINES and header.split("/")[2] in ("reference", "cpu", "cuda"):
        return "a back end is reached through its table"
    if not user.startswith("kernels"):
        if used == "kernels/device" and user != "neocog/context":
            return "the library reaches the GPU through neocog/context/"
        if header.endswith(".cuh"):
            return "nothing outside kernels/ names a CUDA type"
    return None


def includes(root: Path, source: Path) -> Iterator[tuple[int, str]]:
    """The line and the path from the root of each of the tree's own headers that it includes."""
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
        if match := re.match(r'\s*#\s*include\s*([<"])(.+?)[>"]', line):
            for folder in [source.parent, root] if match[1] == '"' else [root]:
                if (folder / match[2]).is_file():
                    yield number, os.path.relpath(folder / match[2], root)
                    break


def wrong_includes(root: Path) -> Iterator[str]:
    for top in ("base", "kernels", "neocog", "programs"):
        for source in sorted(x for x in (root / top).rglob("*") if x.suffix in SUFFIXES):
            path = source.relative_to(root).as_posix()
            user = layer_of(path)
            if user not in ORDER:
                yield f"{path}: {user}/ has no place in the order; add it to scripts/layers.py"
                continue
            for number, header in includes(root, source):
                if reason := objection(user, header):
                    yield f"{path}:{number}: it includes {header}, but {reason}"


def differing_copies(root: Path) -> Iterator[str]:
    public = (root / "neocog/neocog.h").read_text(encoding="utf-8")
    for header in REPEATED:
        text = (root / header).read_text(encoding="utf-8")
        for part in re.findall(r"(?ms)^#ifndef NEOCOG_.*?^#endif\n|^#define NEOCOG_.*?\n", text):
            if part not in public:
                yield f"{header}: neocog/neocog.h differs at {part.splitlines()[0]}; change both"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1]
    faults = [*wrong_includes(root), *differing_copies(root)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
