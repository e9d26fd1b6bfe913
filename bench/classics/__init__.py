"""A module for each classic network. Its contests(arguments) yields what bench/classic.py times."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "python"))


class Run(NamedTuple):
    seconds: float
    result: float


class Contest(NamedTuple):
    work: str
    result: str  # what a Run's result is
    tolerance: float  # by which it may differ from the first side's
    #: The first is neocog on the CPU. A peer imports its library when it is called.
    sides: dict[str, Callable[[], Run]]
