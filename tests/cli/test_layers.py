"""scripts/layers.py, on the tree and on small trees with one include each."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def check(root):
    command = [sys.executable, ROOT / "scripts/layers.py", root]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (int(bool(done.stdout)), "")
    return done.stdout


@pytest.fixture
def tree(tmp_path):
    for name in ("base/status.h", "kernels/batch.h", "neocog/neocog.h"):
        (tmp_path / name).parent.mkdir()
        shutil.copy(ROOT / name, tmp_path / name)
    return tmp_path


def test_the_tree_keeps_its_order():
    assert check(ROOT) == ""


@pytest.mark.parametrize(
    ("source", "header", "reason"),
    [
        ("base/a.c", "neocog/neocog.h", "comes after"),
        ("base/a.c", "../kernels/batch.h", "comes after"),
        ("neocog/model/a.h", "neocog/gallery/b.h", "comes after"),
        ("kernels/graph/cpu/a.c", "kernels/neocognitron/plan.h", "engines share only"),
        ("neocog/train/a.c", "kernels/neocognitron/cpu/b.h", "through its table"),
        ("neocog/scan/a.c", "kernels/device/device.h", "through neocog/context/"),
        ("neocog/context/a.c", "kernels/device/runtime.cuh", "CUDA type"),
        ("programs/cli/commands/a.c", "base/status.h", "only the public headers"),
        ("neocog/new/a.c", "base/status.h", "no place in the order"),
    ],
)
def test_a_wrong_include_fails(tree, source, header, reason):
    for path in (tree / source, tree / header.removeprefix("../")):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    (tree / source).write_text(f'#include "{header}"\n')
    (fault,) = check(tree).splitlines()
    assert fault.startswith(source) and reason in fault


def test_repeated_types_must_agree(tree):
    status = tree / "base/status.h"
    status.write_text(status.read_text().replace("CANCELLED = 9", "CANCELLED = 10"))
    assert "change both" in check(tree)
