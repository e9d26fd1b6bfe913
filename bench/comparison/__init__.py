"""The parts of compare.py and builds.py. They use the checkout's Python package as it lies."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "python"))
