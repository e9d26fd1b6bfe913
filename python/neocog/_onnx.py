"""A model as an ONNX graph, in fp32 with planes before rows."""

import json
import os
from typing import Any

import numpy as np

try:
    import onnx
    from onnx import TensorProto, helper, numpy_helper
except ImportError as error:
    raise ImportError("to_onnx needs the onnx package: pip install onnx") from error

from neocog._checks import StrPath
from neocog._library import SIDE, lib
from neocog._pictures import Floats
from neocog._plan import CONTRAST_EPSILON, LEAST_LENGTH, LENGTH_FLOOR, Plan, Step, Trained

# Old enough for any runtime in use.
_OPSET, _IR_VERSION = 13, 7
_PLANE_BLOCK = 16  # onnxruntime's blocked layout for AVX-512


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Adds a node over named tensors and constants, and names its output."""
        output = f"{operator.lower()}{len(self.nodes)}"
        names = [self._name(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def cut(self, x: str, kept: range | slice, side: int) -> str:
        if kept.stop - kept.start == side:
            return x
        return self("Slice", x, [kept.start] * 2, [kept.stop] * 2, [2, 3])

    def pick(self, x: str, indices: Any) -> str:
        return self("Gather", self("Gather", x, indices, axis=2), indices, axis=3)

    def both_axes(self, x: str, matrix: Floats) -> str:
        return self("MatMul", matrix, self("MatMul", x, matrix.T))

    def convolve(self, x: str, step: Step, kernel: Floats, group: int = 1) -> str:
        windows = step.windows()
        x = self.cut(x, windows.kept, len(step.source.needed))
        before, after = [windows.before] * 2, [windows.after] * 2
        if windows.stride or windows.dense:
            strides = [windows.stride or 1] * 2
            x = self("Conv", x, kernel, group=group, pads=before + after, strides=strides)
            return x if windows.stride else self.pick(x, windows.starts)
        if any(before + after):
            x = self("Pad", x, [0, 0, *before, 0, 0, *after])
        x = self.pick(x, windows.rows)
        return self("Conv", x, kernel, group=group, strides=[windows.size] * 2)


def _input(g: _Graph, step: Step) -> str:
    pixels = g.cut(g("Unsqueeze", "crops", [1]), step.layer.needed, SIDE)
    return g("Div", g("Cast", pixels, to=TensorProto.FLOAT), 255.0)


def _contrast(g: _Graph, step: Step, x: str) -> str:
    gamma = step.weights["gamma"]
    p = g("Sqrt", x) if gamma == 0.5 else g("Pow", x, gamma)
    p = g("Sub", p, g.cut(p, range(1), SIDE))
    e = g("Sub", p, g.both_axes(p, step.blur("surround")))
    r = g("Sqrt", g.both_axes(g("Mul", e, e), step.blur("spread")))
    floor = g("Mul", g("ReduceMean", r, axes=[2, 3]), step.weights["floor"])
    x = g("Div", e, g("Add", r, g("Add", floor, CONTRAST_EPSILON)))
    return g.cut(x, step.layer.needed, SIDE)


def _inhibition(g: _Graph, step: Step, x: str) -> str:
    energy = g("Mul", x, x) if step.source.planes == 1 else g("ReduceSumSquare", x, axes=[1])
    c = step.weights["c"]
    if (c == c[0, 0]).all():  # runtimes convolve a single plane slowly
        return g("Sqrt", g.both_axes(energy, step.window_sums(np.sqrt(c[:1]))))
    return g("Sqrt", g.convolve(energy, step, c[None, None]))


def _filter(g: _Graph, step: Step, x: str, v: str) -> str:
    a, gain, inhibition, softness, slope = step.filter()

    def per_plane(values: Floats) -> Floats:
        """One number where all planes share it, so that v is not repeated for each."""
        return values[:1] if (values == values[0]).all() else values[:, None, None]

    excitation = g.convolve(x, step, a * gain[:, None, None, None])
    excess = g("Relu", g("Sub", excitation, g("Mul", v, per_plane(gain * inhibition))))
    return g("Div", excess, g("Add", g("Mul", v, per_plane(slope)), per_plane(softness)))


def _pool(g: _Graph, step: Step, x: str) -> str:
    rms, planes = step.layer.output == "rms", step.layer.planes
    x = g("Mul", x, x) if rms else x
    if "axis" in step.weights:
        z = g.both_axes(x, step.pooling())
    else:
        z = g.convolve(x, step, np.tile(step.weights["d"], (planes, 1, 1, 1)), planes)
    # Neither d nor an S-cell is negative, so φ(z) = z and z/(1+z) is the soft sign.
    return g("Sqrt" if rms else "Softsign", z)


def _cosines(g: _Graph, plan: Plan, u: str) -> str:
    f = g("Sub", u, plan.readout["mean"])
    whole = g("ReduceSumSquare", f, axes=[1])
    answers, length = g("MatMul", f, plan.products().T), whole
    if "basis" in plan.readout:
        count, rank = len(plan.readout["owner"]), len(plan.readout["basis"])
        along = g("Slice", answers, [count], [count + rank], [1])
        answers = g("Slice", answers, [0], [count], [1])
        length = g("Sub", whole, g("ReduceSumSquare", along, axes=[1]))
    length = g("Max", length, g("Mul", whole, LENGTH_FLOOR), LEAST_LENGTH)
    return g("Div", answers, g("Sqrt", length))


def _scores(g: _Graph, plan: Plan, last: str) -> str:
    answers = g("Flatten", last)
    if "templates" in plan.readout:
        answers = _cosines(g, plan, answers)
    if (owned := plan.owned()) is None:
        return answers
    owned_answers = g("Gather", g("Pad", answers, [0, 0, 0, 1]), owned, axis=1)
    return g("ReduceMax", owned_answers, axes=[2], keepdims=0)


def build(plan: Plan) -> onnx.ModelProto:
    g, plan = _Graph(), plan.padded(_PLANE_BLOCK)
    cells = [_input(g, plan.steps[0])]
    for step in plan.steps[1:]:
        x, kind = cells[step.layer.input], step.layer.kind
        if kind == "filter":
            cells.append(_filter(g, step, x, cells[-1]))
        elif kind == "mix":
            cells.append(g("Conv", x, step.weights["m"][:, :, None, None]))
        else:
            layer = {"contrast": _contrast, "inhibition": _inhibition, "pool": _pool}[kind]
            cells.append(layer(g, step, x))
    g.nodes.append(helper.make_node("Identity", [_scores(g, plan, cells[-1])], ["scores"]))
    crops = helper.make_tensor_value_info("crops", TensorProto.UINT8, ["n", SIDE, SIDE])
    scores = helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["n", len(plan.people)])
    return helper.make_model(
        helper.make_graph(g.nodes, "neocog", [crops], [scores], g.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="neocog",
        producer_version=lib.neocog_version().decode(),
    )


def export(model: Trained, path: StrPath | None) -> onnx.ModelProto:
    graph = build(Plan.of(model))
    about = {"people": model.people, "threshold": model.threshold, "network": model.network}
    helper.set_model_props(graph, {key: json.dumps(value) for key, value in about.items()})
    if path is not None:
        onnx.save_model(graph, os.fsdecode(path), format="protobuf")
    return graph
