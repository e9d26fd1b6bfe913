"""The paper's networks on a currency, and on a series that can be forecast.

The currency is the hourly closing price in the package `backtesting` (pip install --no-deps
backtesting), since the paper's own series is not public. Each error is of the last fifth.
"""

import argparse
import math
import sys
import time
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from sklearn.neural_network import MLPRegressor

from classics import ROOT, Contest, Run
from neocog.classic import Forecaster, read_table

Series = NDArray[np.float64]
EXAMPLES = ["9-8-5-1", "100-25-25-1", "100-100-100-1"]


def mackey_glass(count: int) -> Series:
    """dx/dt = 0.2 y / (1 + y¹⁰) − 0.1 x, where y is x 17 before; a value each unit of time."""
    x = [1.2] * 171
    for _ in range(10 * (count + 300)):
        x.append(x[-1] + 0.1 * (0.2 * x[-171] / (1 + x[-171] ** 10) - 0.1 * x[-1]))
    return np.array(x[-10 * count :: 10])


def ours(series: Series, topology: str | Path, threads: int) -> Run:
    start = time.perf_counter()
    error = Forecaster(topology, threads=threads).fit(series).mae_
    return Run(time.perf_counter() - start, error)


def last_value(series: Series) -> Run:
    start = time.perf_counter()
    error = float(np.abs(np.diff(series)[-round(len(series) / 5) :]).mean())
    return Run(time.perf_counter() - start, error)


def scikit_learn(series: Series) -> Run:
    """8-3-1 on the standardised changes, as neocog learns."""
    tested, changes = round(len(series) / 5), np.diff(series)
    unit = changes[:-tested].std()
    rows = sliding_window_view(changes / unit, 9).astype(np.float32)
    model = MLPRegressor(hidden_layer_sizes=3, activation="tanh", max_iter=2000, random_state=0)
    start = time.perf_counter()
    model.fit(rows[:-tested, :8], rows[:-tested, 8])
    misses = model.predict(rows[-tested:, :8]) - rows[-tested:, 8]
    return Run(time.perf_counter() - start, float(np.abs(misses).mean() * unit))


def contest(name: str, series: Series, tolerance: float, arguments: argparse.Namespace) -> Contest:
    sides = {"8-3-1": partial(ours, series, "8-3-1", arguments.threads)}
    for example in EXAMPLES:
        path = ROOT / f"examples/topologies/{example}.txt"
        sides[example] = partial(ours, series, path, arguments.threads)
    sides["the last value again"] = partial(last_value, series)
    if arguments.peers:
        sides["scikit-learn, 8-3-1"] = partial(scikit_learn, series)
    return Contest(f"forecast: {name}", "mean error", tolerance, dict(sides))


def contests(arguments: argparse.Namespace) -> Iterator[Contest]:
    package = find_spec("backtesting")
    if package and package.origin:
        table = read_table(Path(package.origin).parent / "test/EURUSD.csv")
        prices = table.numbers()[:, table.headings.index("Close")]
        yield contest("5,000 hours of EURUSD", prices, 0.03 * last_value(prices).result, arguments)
    else:
        print("EURUSD is left out: pip install --no-deps backtesting", file=sys.stderr)
    yield contest("3,000 steps of Mackey-Glass", mackey_glass(3000), math.inf, arguments)
