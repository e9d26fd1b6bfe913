"""Izhikevich's cortex and the segmenting cells, beside Brian2's standalone C++.

Brian2 gets the same equations in single precision, and its time is that of its compiled run alone.
It draws a cortex of its own. For segmenting it is given neocog's kind of smoothing, done in NumPy
and not timed, and one leader in each region, so it only spreads the bursts. neocog's times leave
out wiring the cortex and sending it to the GPU, and turning bursts into a picture.
"""

import argparse
import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classics import Contest, Run
from neocog import classic

NEURONS, SYNAPSES, SECONDS, SIDE, NOISE = 100_000, 100, 1, 512, 12
HALF_STEP = "v += 0.5 * (0.04 * v**2 + 5 * v + 140 - u + I)\n"


def standalone(threads: int) -> Any:
    import brian2

    brian2.set_device("cpp_standalone", build_on_run=False)
    brian2.device.reinit()
    brian2.device.activate(build_on_run=False)
    brian2.prefs.core.default_float_dtype = np.float32
    brian2.prefs.devices.cpp_standalone.openmp_threads = threads if threads > 1 else 0
    brian2.BrianLogger.log_level_error()
    brian2.defaultclock.dt = brian2.ms
    return brian2


def timed(brian2: Any, parts: list[Any], steps: int, counter: Any) -> tuple[float, int]:
    """The seconds of the run, and the spikes."""
    brian2.Network(*parts, counter).run(steps * brian2.ms, namespace={})
    with tempfile.TemporaryDirectory() as folder:
        brian2.device.build(folder, with_output=False)
        return float(brian2.device._last_run_time), int(counter.num_spikes)


def our_cortex(neurons: int, backend: str, threads: int) -> Run:
    settings: Any = {"backend": backend, "threads": threads}
    seconds = 10 * SECONDS if backend == "cuda" else SECONDS
    run = classic.spikes(neurons, SYNAPSES, seconds, keep_spikes=False, **settings)
    return Run(run.figure("seconds") / seconds, run.figure("rate_hz"))


def brian_cortex(neurons: int, threads: int) -> Run:
    brian2, excitatory = standalone(threads), 4 * neurons // 5
    names = ["v", "u", "I", "input"], ["a", "b", "c", "d", "noise"]
    state = [f"{x} : 1" for x in names[0]] + [f"{x} : 1 (constant)" for x in names[1]]
    cells = brian2.NeuronGroup(
        neurons, "\n".join(state), threshold="v >= 30", reset="v = c; u += d"
    )
    r, excites = np.random.default_rng(0).random(neurons), np.arange(neurons) < excitatory
    cells.a = np.where(excites, 0.02, 0.02 + 0.08 * r)
    cells.b = np.where(excites, 0.2, 0.25 - 0.05 * r)
    cells.c = np.where(excites, -65 + 15 * r**2, -65)
    cells.d = np.where(excites, 8 - 6 * r**2, 2)
    cells.noise = np.where(excites, 5, 2)
    cells.v, cells.u = -65, "b * v"
    cells.run_regularly(
        f"I = input + noise * randn()\ninput = 0\n{HALF_STEP * 2}u += a * (b * v - u)"
    )
    links = brian2.Synapses(cells, cells, "w : 1 (constant)", on_pre="input_post += w")
    links.connect(j=f"k for k in sample({neurons}, size={SYNAPSES})")
    links.w = f"rand() * (1.5 * int(i < {excitatory}) - 1)"
    counter = brian2.SpikeMonitor(cells, record=False)
    seconds, spikes = timed(brian2, [cells, links], 1000 * SECONDS, counter)
    return Run(seconds / SECONDS, spikes / neurons / SECONDS)


def quadrants(side: int) -> NDArray[np.uint8]:
    flat = np.kron([[40, 100], [160, 220]], np.ones((side // 2, side // 2)))
    return (flat + np.random.default_rng(0).normal(0, NOISE, flat.shape)).clip(0, 255).astype("u1")


def our_cells(picture: NDArray[np.uint8], backend: str, threads: int) -> Run:
    settings: Any = {"backend": backend, "threads": threads}
    runs = [classic.segment(picture, **settings) for _ in range(5)]
    seconds = float(np.median([run.figure("seconds") for run in runs]))
    return Run(seconds, runs[0].array("activity").sum() / picture.size)


def neighbours(levels: NDArray[Any], reach: float) -> Iterator[tuple[int, Any, Any]]:
    """For each of the eight: how far on it lies, its difference, and its likeness."""
    side, padded = len(levels), np.pad(levels, 1, constant_values=1e6)
    for y, x in (place for place in np.ndindex(3, 3) if place != (1, 1)):
        difference = padded[y : y + side, x : x + side] - levels
        yield (y - 1) * side + x - 1, difference, np.maximum(1 - (difference / reach) ** 2, 0) ** 2


def brian_cells(picture: NDArray[np.uint8], threads: int) -> Run:
    brian2, side, levels = standalone(threads), len(picture), picture.astype(np.float32)
    for turn in range(12):
        around = list(neighbours(levels, max(5 * NOISE * (turn + 1) ** -1.3, 12)))
        levels = levels + sum(d * w for _, d, w in around) / (1 + sum(w for *_, w in around))
    cells = brian2.NeuronGroup(
        side * side,
        "v : 1\ninput : 1\nfired : boolean",
        threshold="v >= 200 and not fired",
        reset="fired = True",
    )
    cells.run_regularly("v = v / 2 + input\ninput = 0")
    links = brian2.Synapses(cells, cells, "w : 1 (constant)", on_pre="input_post += w")
    found = [(np.flatnonzero(w), offset, w[w > 0]) for offset, _, w in neighbours(levels, 12)]
    links.connect(
        i=np.concatenate([i for i, _, _ in found]), j=np.concatenate([i + k for i, k, _ in found])
    )
    links.w = 255 * np.concatenate([w for *_, w in found])
    # From the middle of its region a burst is as short as it can be.
    burst, middles = side // 4 + 4, (side // 4, 3 * side // 4)
    leaders = brian2.SpikeGeneratorGroup(4, range(4), burst * np.arange(4) * brian2.ms)
    drive = brian2.Synapses(leaders, cells, on_pre="input_post += 255")
    drive.connect(i=range(4), j=[y * side + x for y in middles for x in middles])
    counter = brian2.SpikeMonitor(cells, record=False)
    seconds, spikes = timed(brian2, [cells, links, leaders, drive], 4 * burst, counter)
    return Run(seconds, spikes / picture.size)


def contests(arguments: argparse.Namespace) -> Iterator[Contest]:
    neurons = max(int(NEURONS * arguments.share), 1000)
    picture = quadrants(max(int(SIDE * arguments.share**0.5) // 4 * 4, 64))
    for work, result, tolerance, ours, peer in (
        (
            f"spikes: a second of {neurons:,} neurons with {SYNAPSES} synapses each",
            "Hz",
            0.4,
            partial(our_cortex, neurons),
            partial(brian_cortex, neurons),
        ),
        (
            f"segment: {len(picture)}×{len(picture)} pixels in four noisy regions",
            "share of cells fired",
            0.01,
            partial(our_cells, picture),
            partial(brian_cells, picture),
        ),
    ):
        sides = {"neocog": partial(ours, "cpu", arguments.threads)}
        if arguments.peers:
            sides["Brian2"] = partial(peer, arguments.threads)
        if arguments.gpu:
            sides["neocog, GPU"] = partial(ours, "cuda", 0)
        yield Contest(work, result, tolerance, dict(sides))
