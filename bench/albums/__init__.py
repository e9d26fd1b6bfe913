"""What bench/album.py measures, and the synthetic faces that fill its large albums."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("NEOCOG_BUILD", ROOT / "build"))

# A child's peak memory counts what its parent held when it began, so a small parent starts it.
STARTER = """
import os, sys, time
began = time.monotonic()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.monotonic() - began, usage.ru_maxrss / 1000)
sys.exit(status != 0)
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def run(*command: object) -> Run:
    """One whole process: its time, its peak memory and what it printed."""
    started = [sys.executable, "-S", "-c", STARTER, *map(str, command)]
    done = subprocess.run(started, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"failed: {command}\n{done.stderr}")
    output, _, figures = done.stdout.rstrip().rpartition("\n")
    seconds, megabytes = map(float, figures.split())
    return Run(seconds, megabytes, output)


def neocog(backend: str, *arguments: object) -> Run:
    computes = arguments[0] != "album" or arguments[1] == "scan"
    return run(BUILD / "neocog", *arguments, *(["--backend", backend] if computes else []))


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def heading(*cells: object) -> str:
    return f"{row(*cells)}\n{'|---' * len(cells)}|"
