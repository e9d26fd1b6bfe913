"""The parts of bench/cnns.py. They use the checkout's Python package and scripts as they lie."""

import sys

from comparison import ROOT

sys.path.insert(0, str(ROOT / "scripts"))
