"""Makes a peer ready to be timed. Each worker imports only the runtime that it needs."""

import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from comparison.ours import repeated
from comparison.peers import AUTOTUNE, PRODUCT, Peer
from comparison.timing import Timed
from neocog._pictures import Bytes, Floats
from neocog._plan import Plan

PRODUCT_SIDES = {"cuda": 8192, "cpu": 1024}
Lock = AbstractContextManager[Any]


@dataclass(frozen=True)
class Ready:
    timed: Timed
    scores: Callable[[Bytes], Floats]  # of one batch
    version: str

    def all_scores(self, crops: Bytes) -> Floats:
        batch = self.timed.items
        whole = repeated(crops, -(-len(crops) // batch) * batch).reshape(
            -1, batch, *crops.shape[1:]
        )
        return np.concatenate([self.scores(part) for part in whole])[: len(crops)]


def _session(graph: Any, threads: int) -> tuple[Any, str]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    session = onnxruntime.InferenceSession(
        graph.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    return session, f"onnxruntime {onnxruntime.__version__}"


def _graph(peer: Peer, plan: Plan) -> Any:
    """The plan in ONNX, with every shape fixed."""
    from neocog import _onnx

    graph = _onnx.build(plan)
    for value in (*graph.graph.input, *graph.graph.output):
        value.type.tensor_type.shape.dim[0].dim_value = peer.batch
    return graph


def _onnxruntime(peer: Peer, plan: Plan, crops: Bytes) -> Ready:
    session, version = _session(_graph(peer, plan), peer.row.threads)
    timed = Timed(partial(session.run, ["scores"], {"crops": crops}), peer.batch)
    return Ready(timed, lambda x: session.run(["scores"], {"crops": x})[0], version)


def _openvino(peer: Peer, plan: Plan, crops: Bytes) -> Ready:
    # Importing openvino also imports its converter, which may send usage statistics.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    core = openvino.Core()
    settings = {
        "INFERENCE_NUM_THREADS": peer.row.threads,
        "INFERENCE_PRECISION_HINT": "f32",  # as neocog and the other peers compute
        "PERFORMANCE_HINT": "LATENCY",
        "ENABLE_CPU_PINNING": False,
    }
    model = core.read_model(_graph(peer, plan).SerializeToString())
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    request.infer({"crops": crops})
    # With no inputs given, it runs on those that it holds and copies nothing.
    timed = Timed(partial(request.infer, share_outputs=True), peer.batch)
    version = f"openvino {openvino.__version__.split('-')[0]}"
    return Ready(timed, lambda x: request.infer({"crops": x})["scores"], version)


def _import_torch(peer: Peer) -> Any:
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "4" if peer.mode == AUTOTUNE else "1"
    import torch

    torch.set_grad_enabled(False)
    torch.set_num_threads(peer.row.threads or 1)
    if peer.row.device == "cuda":
        torch.backends.cudnn.benchmark = True
        torch.backends.cuda.matmul.allow_tf32 = True
    return torch


def _compile(torch: Any, function: Any, peer: Peer) -> Any:
    if not peer.compiled:
        return function
    # No "reduce-overhead": a CUDA graph that we capture ourselves costs less to replay.
    options = {
        "max_autotune": peer.mode == AUTOTUNE,
        "force_layout_optimization": True,
        "assert_indirect_indexing": False,
        "size_asserts": False,
        "freezing": peer.row.device == "cpu",
    }
    return torch.compile(function, fullgraph=True, dynamic=False, options=options)


def _torch_on_cpu(torch: Any, peer: Peer, network: Any, crops: Bytes) -> Ready:
    network = _compile(torch, network, peer)
    timed = Timed(partial(network, torch.from_numpy(crops)), peer.batch)
    return Ready(
        timed, lambda x: network(torch.from_numpy(x)).numpy(), f"torch {torch.__version__}"
    )


def _torch_on_gpu(torch: Any, peer: Peer, network: Any, crops: Bytes, quiet: Lock) -> Ready:
    """A CUDA graph from crops on the device to each one's person and score in pinned memory."""

    def name(crops: Any) -> tuple[Any, Any]:
        scores = network(crops)
        score, person = scores.max(1)
        return scores, torch.stack([person.float(), score.float()], 1)

    faces = torch.from_numpy(crops).cuda()
    answers = torch.empty((peer.batch, 2), pin_memory=True)
    name(faces[:2])  # loads cuDNN and cuBLAS
    with quiet:  # cuDNN times its algorithms on a first call, so the workers take turns
        name(faces)
        torch.cuda.synchronize()
        torch.cuda.empty_cache()
    compiled = _compile(torch, name, peer)
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        for _ in range(3):
            answers.copy_(compiled(faces)[1], non_blocking=True)
    torch.cuda.synchronize()
    torch.cuda.empty_cache()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        scores, best = compiled(faces)
        answers.copy_(best, non_blocking=True)
    replay, wait = graph.replay, torch.cuda.current_stream().synchronize

    def answer() -> None:
        replay()
        wait()

    def batch_scores(batch: Bytes) -> Any:
        faces.copy_(torch.from_numpy(batch))
        answer()
        found = scores.float().cpu().numpy()
        # This also keeps alive what the graph reads and writes.
        assert compiled and np.allclose(
            answers.numpy()[:, 1], found.max(1), atol=0.01, equal_nan=True
        )
        return found

    timed = Timed(replay, peer.batch, wait) if peer.row.batched else Timed(answer, 1)
    return Ready(timed, batch_scores, f"torch {torch.__version__}, CUDA {torch.version.cuda}")


def prepare(peer: Peer, plan: Plan, crops: Bytes, quiet: Lock) -> Ready:
    crops = repeated(crops, peer.batch)
    if peer.runtime == "onnxruntime":
        return _onnxruntime(peer, plan, crops)
    if peer.runtime == "openvino":
        return _openvino(peer, plan, crops)
    torch = _import_torch(peer)
    from comparison.torch_network import Builder

    on_gpu = peer.row.device == "cuda"
    network = Builder(peer.row.device, peer.unfolded, half=on_gpu).network(plan)
    if on_gpu:
        return _torch_on_gpu(torch, peer, network, crops, quiet)
    return _torch_on_cpu(torch, peer, network, crops)


def prepare_product(peer: Peer) -> Timed:
    """A large square product of random numbers, whose items are its operations.

    It is fp16 on the GPU and fp32 on the CPU.
    """
    assert peer.row.network == PRODUCT
    side = PRODUCT_SIDES[peer.row.device] * (2 if peer.row.threads > 4 else 1)
    if peer.runtime == "onnxruntime":
        import onnx.parser

        matrix = np.random.default_rng(0).standard_normal((side, side), np.float32)
        kind = f"float[{side},{side}]"
        header = '<ir_version: 7, opset_import: ["": 13]>'
        graph = onnx.parser.parse_model(f"{header} g ({kind} a) => ({kind} c) {{c = MatMul(a, b)}}")
        graph.graph.initializer.append(onnx.numpy_helper.from_array(matrix, "b"))
        session, _ = _session(graph, peer.row.threads)
        return Timed(partial(session.run, None, {"a": matrix}), 2 * side**3)
    torch, on_gpu = _import_torch(peer), peer.row.device == "cuda"
    dtype = torch.float16 if on_gpu else torch.float32
    a, b, c = torch.randn((3, side, side), dtype=dtype, device=peer.row.device)
    wait = torch.cuda.synchronize if on_gpu else lambda: None
    return Timed(partial(torch.mm, a, b.T, out=c), 2 * side**3, wait)
