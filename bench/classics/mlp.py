"""784-512-10 with Adam at a batch of 1,024, beside scikit-learn and PyTorch.

The rows are drawn: ten patterns under noise. neocog skips zeros, so it is timed both on rows that
have none and on rows that are half zeros, as pictures of clothes are (of digits, four fifths).
A time is of a whole fit from arrays in the host's memory, divided by its passes. Before it, the
libraries are imported, CUDA is started, and torch.compile has compiled.
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier

from classics import Contest, Run
from neocog.classic import PerceptronClassifier

ROWS, TESTED, INPUTS, HIDDEN, CLASSES, BATCH, RATE = 100_000, 5000, 784, 512, 10, 1024, 0.001
CPU_PASSES, GPU_PASSES = 2, 100


class Rows:
    def __init__(self, count: int, half_zeros: bool) -> None:
        random = np.random.default_rng(0)
        patterns = 0.2 * random.standard_normal((CLASSES, INPUTS), np.float32)
        labels = random.integers(CLASSES, size=count + TESTED)
        rows = random.standard_normal((count + TESTED, INPUTS), np.float32)
        rows += patterns[labels]
        if half_zeros:
            np.maximum(rows, 0, out=rows)
        self.learned, self.labels = rows[:count], labels[:count]
        self.tested, self.answers = rows[count:], labels[count:]

    def run(self, start: float, passes: int, predict: Any) -> Run:
        seconds = (time.perf_counter() - start) / passes
        predicted: NDArray[Any] = predict(self.tested)
        return Run(seconds, float(np.mean(predicted == self.answers)))


def ours(rows: Rows, backend: str, threads: int) -> Run:
    passes = GPU_PASSES if backend == "cuda" else CPU_PASSES
    options: Any = {"batch": BATCH, "rate": RATE, "backend": backend, "threads": threads}
    model = PerceptronClassifier(f"{INPUTS}-{HIDDEN}-{CLASSES}", scale=False, passes=1, **options)
    model.fit(rows.learned[:BATCH], rows.labels[:BATCH])
    start = time.perf_counter()
    model.set_params(passes=passes).fit(rows.learned, rows.labels)
    return rows.run(start, passes, model.predict)


def scikit_learn(rows: Rows) -> Run:
    warnings.filterwarnings("ignore", module="sklearn")  # that it has not converged
    options = {"batch_size": BATCH, "learning_rate_init": RATE, "alpha": 0, "random_state": 0}
    model = MLPClassifier((HIDDEN,), max_iter=CPU_PASSES, **options)
    start = time.perf_counter()
    model.fit(rows.learned, rows.labels)
    return rows.run(start, CPU_PASSES, model.predict)


def pytorch(rows: Rows, device: str, compiled: bool = False) -> Run:
    import torch

    torch.manual_seed(0)
    layers = [torch.nn.Linear(INPUTS, HIDDEN), torch.nn.ReLU(), torch.nn.Linear(HIDDEN, CLASSES)]
    model = torch.nn.Sequential(*layers).to(device)
    optimiser = torch.optim.Adam(model.parameters(), RATE, fused=True)

    def loss_of(x: Any, y: Any) -> Any:
        return torch.nn.functional.cross_entropy(model(x), y)

    loss = torch.compile(loss_of) if compiled else loss_of

    def fit(count: int, passes: int) -> None:
        x, y = (torch.from_numpy(a[:count]).to(device) for a in (rows.learned, rows.labels))
        for _ in range(passes):
            for batch in torch.randperm(count, device=device).split(BATCH):
                optimiser.zero_grad()
                loss(x.index_select(0, batch), y[batch]).backward()
                optimiser.step()
        model[0].bias.cpu()  # waits for the GPU

    passes = GPU_PASSES if device == "cuda" else CPU_PASSES
    fit(BATCH + len(rows.learned) % BATCH, 1)
    optimiser.state.clear()
    for layer in layers[::2]:
        torch.nn.init.xavier_uniform_(layer.weight)  # as the other two begin

    start = time.perf_counter()
    fit(len(rows.learned), passes)
    return rows.run(
        start, passes, lambda x: model(torch.from_numpy(x).to(device)).argmax(1).cpu().numpy()
    )


def on_digits(model: Any) -> Run:
    rows, labels = load_digits(return_X_y=True)
    start = time.perf_counter()
    model.fit(rows[:1200] / 16, labels[:1200])
    return Run(time.perf_counter() - start, model.score(rows[1200:] / 16, labels[1200:]))


def contests(arguments: argparse.Namespace) -> Iterator[Contest]:
    mine = PerceptronClassifier("64-100-10", threads=arguments.threads)
    digits = {"neocog": partial(on_digits, mine)}
    if arguments.peers:
        digits["scikit-learn"] = partial(on_digits, MLPClassifier(max_iter=500, random_state=0))
    yield Contest("mlp: 64-100-10 on the digits, by defaults", "accuracy", 0.01, dict(digits))

    count = max(int(ROWS * arguments.share), 2 * BATCH)
    for half_zeros in (False, True):
        rows = Rows(count, half_zeros)
        sides = {"neocog": partial(ours, rows, "cpu", arguments.threads)}
        if arguments.peers:
            sides["scikit-learn"] = partial(scikit_learn, rows)
            sides["PyTorch"] = partial(pytorch, rows, "cpu")
            sides["PyTorch, compiled"] = partial(pytorch, rows, "cpu", True)
        if arguments.gpu:
            sides["neocog, GPU"] = partial(ours, rows, "cuda", 0)
        if arguments.gpu and arguments.peers:
            sides["PyTorch, GPU"] = partial(pytorch, rows, "cuda")
        kind = "half of whose numbers are zeros" if half_zeros else "without zeros"
        yield Contest(f"mlp: a pass of {count:,} rows {kind}", "accuracy", 0.01, dict(sides))
