"""Makes a contender ready to be timed, and checks its answers. Each imports only what it needs."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from ctypes import byref
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import neocog
from comparison import peers, runtimes
from comparison.timing import Timed
from exported.rows import OURS, PRODUCT, Contender
from neocog import _graph, _library
from neocog._context import Handle
from neocog._library import lib

Floats = NDArray[np.float32]
Lock = AbstractContextManager[Any]
# The largest error, as a share of the largest output: fp32 on the CPU, and fp16 on the GPU.
TOLERANCES = {"cpu": 1e-3, "gpu": 5e-2}
STREAM_RUNS = 4  # in one call, so that little of it is spent waiting for the last stream


@dataclass(frozen=True)
class Ready:
    timed: Timed
    outputs: Sequence[Any]  # for the pictures that it is timed on
    version: str
    owned: Any = None  # what must stay alive
    operations: float | None = None  # for one picture


Maker = Callable[[Contender, Path, Floats, Lock], Ready]
# One graph serves every batch size, so its weights are packed once.
_load_graph = cache(neocog.load_graph)


def neocog_graph(contender: Contender, path: Path, pictures: Floats, turn: Lock) -> Ready:
    """Through the C function itself, so that Python adds as little as it can."""
    on_gpu = contender.row.device == "gpu"
    graph = _load_graph(path, backend="cuda" if on_gpu else "cpu", threads=contender.row.threads)
    names, memory = [x.name for x in graph.outputs], _library.DEVICE if on_gpu else _library.HOST
    call = _graph.make_call([_graph.describe_array(None, pictures)], names)
    call.memory = memory
    with graph._contexts.borrow() as context:  # the graph's only one, and ours from here on
        context.call(lib.neocog_graph_shapes, graph._handle, byref(call))
    arrays = [call.inputs[0], *(call.outputs[index] for index in range(len(names)))]
    outputs = [np.full(x.shape.dims[: x.shape.rank], np.nan, np.float32) for x in arrays[1:]]
    places = []
    for array, values in zip(arrays, [pictures, *outputs], strict=True):
        place = Handle(partial(lib.neocog_memory_free, context.handle, memory))
        context.call(lib.neocog_memory_new, memory, values.nbytes, byref(place))
        context.call(lib.neocog_memory_copy, place, values.ctypes.data, values.nbytes)
        array.values = place.value
        places.append(place)
    function = partial(lib.neocog_graph_run, context.handle, graph._handle, byref(call))

    def run() -> None:
        if function():
            raise neocog.Error(_library.decoded(lib.neocog_error(context.handle)))

    with turn:  # so as not to disturb cuDNN's choices for the peer
        context.call(lib.neocog_graph_profile, graph._handle, byref(call))
        for place, values in zip(places[1:], outputs, strict=True):  # back to NaN
            context.call(lib.neocog_memory_copy, place, values.ctypes.data, values.nbytes)
        run()
    operations = sum(x.operations for x in _graph.timed_layers(context)) / len(pictures)
    for place, values in zip(places[1:], outputs, strict=True):
        context.call(lib.neocog_memory_copy, values.ctypes.data, place, values.nbytes)
    version = f"neocog {neocog.__version__}"
    return Ready(Timed(run, len(pictures)), outputs, version, (places, graph), operations)


def _onnxruntime(contender: Contender, path: Path, pictures: Floats, _turn: Lock) -> Ready:
    import onnxruntime

    options, threads = onnxruntime.SessionOptions(), contender.row.threads
    options.intra_op_num_threads = 1 if contender.streams else threads
    options.log_severity_level = 3
    options.add_free_dimension_override_by_name("batch", len(pictures))
    session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    run = partial(session.run, None, {session.get_inputs()[0].name: pictures})
    timed = Timed(run, len(pictures))
    if contender.streams:
        pool, runs = ThreadPoolExecutor(threads), range(threads * STREAM_RUNS)
        timed = Timed(lambda: list(pool.map(lambda _: run(), runs)), len(runs) * len(pictures))
    return Ready(timed, run(), f"onnxruntime {onnxruntime.__version__}")


def _openvino(contender: Contender, path: Path, pictures: Floats, _turn: Lock) -> Ready:
    # Importing OpenVINO reports to its makers, unless this package is missing.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    core, threads = openvino.Core(), contender.row.threads
    model = core.read_model(path)
    model.reshape(list(pictures.shape))
    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": str(threads),
        "ENABLE_HYPER_THREADING": "YES",
        "NUM_STREAMS": str(threads if contender.streams else 1),
    }
    compiled = core.compile_model(model, "CPU", settings)
    queue = openvino.AsyncInferQueue(compiled, 2 * threads if contender.streams else 1)
    for index in range(len(queue)):
        queue[index].set_input_tensor(openvino.Tensor(pictures))
    request = compiled.create_infer_request()
    request.set_input_tensor(openvino.Tensor(pictures))
    timed = Timed(partial(request.infer, share_outputs=True), len(pictures))
    runs = threads * STREAM_RUNS

    def stream() -> None:
        for _ in range(runs):
            queue.start_async()
        queue.wait_all()

    timed = Timed(stream, runs * len(pictures)) if contender.streams else timed
    return Ready(timed, request.infer().to_tuple(), f"openvino {openvino.__version__}")


def _capture(torch: Any, run: Callable[[], Any]) -> tuple[Any, Any]:
    """A CUDA graph of `run`, and the outputs that it writes."""
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        for _ in range(3):
            run()
    torch.cuda.synchronize()
    torch.cuda.empty_cache()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        outputs = run()
    return graph, outputs


def start_torch(contender: Contender) -> tuple[str, Any]:
    """Sets PyTorch up for a contender, and gives its device and its type of number."""
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    import torch

    torch.set_grad_enabled(False)
    torch.set_num_threads(contender.row.threads or 1)
    return ("cuda", torch.float16) if contender.row.device == "gpu" else ("cpu", torch.float32)


def _torch(contender: Contender, path: Path, pictures: Floats, turn: Lock) -> Ready:
    device, dtype = start_torch(contender)
    import torch

    from exported import torch_module

    inputs = torch.from_numpy(pictures).to(device).to(dtype)
    if inputs.shape[1] == 3:  # the others have their channels last already
        inputs = inputs.contiguous(memory_format=torch.channels_last)
    return compile_torch(contender, torch_module.load(path, device, dtype), inputs, turn)


def compile_torch(contender: Contender, module: Any, inputs: Any, turn: Lock) -> Ready:
    """torch.compile. On a GPU it is fp16 from a CUDA graph, with its input already so."""
    import torch

    on_gpu = contender.row.device == "gpu"
    if on_gpu:
        torch.backends.cudnn.benchmark = False
        spare = inputs.new_zeros((2, 8, 5, 5))
        torch.conv2d(spare, spare) @ spare[:, :2, :1]  # loads cuDNN and cuBLAS
        torch.backends.cudnn.benchmark = True
        with turn:  # cuDNN times its algorithms on a first call, so the workers take turns
            module(inputs)
            torch.cuda.synchronize()
            torch.cuda.empty_cache()
    options = {"force_layout_optimization": True, "size_asserts": False}
    compiled = torch.compile(module, fullgraph=True, dynamic=False, options=options)
    run = partial(compiled, inputs)
    if on_gpu:
        graph, outputs = _capture(torch, run)
        replay, wait = graph.replay, torch.cuda.current_stream().synchronize

        def answer() -> None:
            replay()
            wait()

        answer()
        timed = Timed(replay, len(inputs), wait) if contender.row.batched else Timed(answer, 1)
    else:
        timed, outputs = Timed(run, len(inputs)), run()
    found = [x.float().cpu().numpy() for x in outputs]
    return Ready(timed, found, f"torch {torch.__version__}", (run, outputs))


def _product(contender: Contender) -> Ready:
    row = contender.row
    theirs = peers.Row(
        network=peers.PRODUCT,
        device="cuda" if row.device == "gpu" else "cpu",
        threads=row.threads,
        batched=True,
    )
    timed = runtimes.prepare_product(peers.Peer(row=theirs, runtime=contender.runtime))
    return Ready(timed, (), "")


MAKERS = {OURS: neocog_graph, "onnxruntime": _onnxruntime, "openvino": _openvino, "torch": _torch}


def prepare(
    contender: Contender, folder: Path, turn: Lock, makers: Mapping[str, Maker] = MAKERS
) -> tuple[Ready, float]:
    """The contender, and its largest error as a share of an output's largest value."""
    network = contender.row.network
    if network == PRODUCT:
        return _product(contender), 0
    samples, *expected = np.load(folder / f"{network}.npz").values()
    order = np.arange(contender.pictures) % len(samples)
    ready = makers[contender.runtime](contender, folder / f"{network}.onnx", samples[order], turn)
    errors = [
        abs(found - right[order]).max() / max(abs(right).max(), 0.1)
        for found, right in zip(ready.outputs, expected, strict=True)
    ]
    error = float(np.max(errors))
    if not error <= TOLERANCES[contender.row.device]:
        raise ValueError(f"its answers are off by {error:.2g} of the largest, so it is not timed")
    return ready, error
