"""A plan in PyTorch, in the best form that we could find for it.

Cells are held as [face, row, column, plane], which is channels last. On the GPU they are fp16
between layers and fp32 within one. Plane counts are padded, only needed cells are computed, V comes
from one sum of squares over the planes, and blurs and separable pools are matrix products.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from neocog._plan import CONTRAST_EPSILON, LEAST_LENGTH, LENGTH_FLOOR, Plan, Step

# From a layer's input, and the layer before it, to its cells.
LayerFunction = Callable[[Tensor, Tensor], Tensor]
Function = Callable[[Tensor], Tensor]


class Builder:
    """With `unfolded`, windows over one plane are gathered and multiplied, not convolved."""

    def __init__(self, device: str, unfolded: bool, half: bool) -> None:
        self.device, self.unfolded = device, unfolded
        self.stored = torch.float16 if half else torch.float32
        self.multiple = 8 if half else 1

    def padded(self, count: int) -> int:
        return count if count == 1 else -(-count // self.multiple) * self.multiple

    def constant(self, array: NDArray[Any], dtype: Any = None, pad: tuple[int, ...] = ()) -> Tensor:
        """An array on the device, with zeros to fill out the axes in `pad`."""
        widths = [(0, self.padded(n) - n if i in pad else 0) for i, n in enumerate(array.shape)]
        tensor = torch.from_numpy(np.ascontiguousarray(np.pad(array, widths)))
        return tensor.to(self.device, dtype or tensor.dtype)

    def gathering(self, step: Step, length: int) -> Function:
        """From one plane [face, row, column] to its windows [face, row, column, length]."""
        windows = step.windows()
        kept, pads = windows.kept, (windows.before, windows.after) * 2
        side, size = int(windows.starts[-1]) + windows.size, windows.size
        count, stride, device = len(windows.starts), windows.stride, self.device
        uneven = self.constant(windows.starts)

        def gather(x: Tensor) -> Tensor:
            starts = torch.arange(count, device=device) * stride if stride else uneven
            place = torch.arange(length, device=device).clamp(max=size * size - 1)
            offsets = place // size * side + place % size
            index = starts[:, None, None] * side + starts[None, :, None] + offsets
            return F.pad(x[:, kept, kept], pads).flatten(1)[:, index]

        return gather

    def convolving(self, step: Step, kernel: Tensor, groups: int = 1) -> Function:
        windows = step.windows()
        kept, before, after = windows.kept, windows.before, windows.after
        stride, size, dense = windows.stride, windows.size, windows.dense
        starts, rows = self.constant(windows.starts), self.constant(windows.rows)
        kernel = kernel.contiguous(memory_format=torch.channels_last)
        # Padding both sides alike and dropping cells costs less than a padded copy.
        margin, count = max(before, after), len(windows.starts)
        skipped = margin - before

        def conv(x: Tensor, stride: int, padding: int) -> Tensor:
            x = F.conv2d(x.permute(0, 3, 1, 2), kernel, None, stride, padding, 1, groups)
            return x.permute(0, 2, 3, 1)

        def convolve(x: Tensor) -> Tensor:
            x = x[:, kept, kept]
            if stride == 1:
                return conv(x, 1, margin)[:, skipped : skipped + count, skipped : skipped + count]
            x = F.pad(x, (0, 0, before, after, before, after)) if margin else x
            if stride:
                return conv(x, stride, 0)
            if dense:
                return conv(x, 1, 0)[:, starts[:, None], starts]
            return conv(x[:, rows[:, None], rows], size, 0)

        return convolve

    def input(self, step: Step, contrast_follows: bool) -> LayerFunction:
        kept = slice(step.layer.needed.start, step.layer.needed.stop)
        dtype = torch.float32 if contrast_follows else self.stored
        return lambda crops, _: (crops[:, kept, kept, None].float() / 255).to(dtype)

    def contrast(self, step: Step) -> LayerFunction:
        surround, spread = (self.constant(step.blur(x), pad=(0, 1)) for x in ("surround", "spread"))
        gamma, floor = float(step.weights["gamma"][0]), float(step.weights["floor"][0])
        side, kept = step.layer.side, slice(step.layer.needed.start, step.layer.needed.stop)
        more, stored = self.padded(side) - side, self.stored

        def blur(x: Tensor, matrix: Tensor) -> Tensor:
            return torch.bmm(matrix.expand(x.shape[0], -1, -1), x @ matrix.T)

        def layer(x: Tensor, _: Tensor) -> Tensor:
            p = x[..., 0] ** gamma
            p = F.pad(p - p[:, :1, :1], (0, more, 0, more))
            e = p - blur(p, surround)
            r = blur(e * e, spread).sqrt()
            mean = r.sum((1, 2), keepdim=True) / (side * side)
            return (e / (r + floor * mean + CONTRAST_EPSILON))[:, kept, kept, None].to(stored)

        return layer

    def inhibition(self, step: Step) -> LayerFunction:
        c = self.constant(step.weights["c"])
        gather, taps = self.gathering(step, step.layer.window**2), c.flatten()
        convolve, unfolded = self.convolving(step, c[None, None]), self.unfolded

        def layer(x: Tensor, _: Tensor) -> Tensor:
            energy = x.float().square().sum(3, keepdim=True)
            if unfolded:
                return (gather(energy[..., 0]) * taps).sum(3, keepdim=True).sqrt()
            return convolve(energy).clamp(min=0).sqrt()

        return layer

    def filter(self, step: Step) -> LayerFunction:
        a, *numbers = step.filter()
        stored = self.stored
        gain, inhibition, softness, slope = (
            float(x[0]) if (x == x[0]).all() else self.constant(x) for x in numbers
        )
        if self.unfolded and step.source.planes == 1:
            matrix = self.constant(a.reshape(len(a), -1).T, stored, pad=(0,))
            gather = self.gathering(step, len(matrix))

            def excite(x: Tensor) -> Tensor:
                return gather(x[..., 0]) @ matrix
        else:
            excite = self.convolving(step, self.constant(a, stored))  # type: ignore[assignment]

        def layer(x: Tensor, v: Tensor) -> Tensor:
            excess = (excite(x).float() - inhibition * v).relu()
            return (gain * excess / (softness + slope * v)).to(stored)

        return layer

    def separable(self, step: Step) -> Function:
        # Held transposed, so that the odd side of the planes is nobody's fastest axis.
        matrix = self.constant(step.pooling().T, self.stored, pad=(1,)).T
        count = len(step.layer.needed)

        def pool(x: Tensor) -> Tensor:
            faces, side, _, planes = x.shape
            x = torch.bmm(matrix.expand(faces, -1, -1), x.reshape(faces, side, side * planes))
            x = x.reshape(-1, side, planes)
            x = torch.bmm(matrix.expand(x.shape[0], -1, -1), x)
            return x.reshape(faces, matrix.shape[0], -1, planes)[:, :count, :count]

        return pool

    def pool(self, step: Step) -> LayerFunction:
        rms, planes, stored = (
            step.layer.output == "rms",
            step.layer.planes,
            self.stored,
        )
        if "axis" in step.weights:
            weigh = self.separable(step)
        else:
            d = self.constant(np.tile(step.weights["d"], (planes, 1, 1, 1)), stored)
            weigh = self.convolving(step, d, planes)

        def layer(x: Tensor, _: Tensor) -> Tensor:
            z = weigh(x * x if rms else x).float()
            return (z.sqrt() if rms else z / (1 + z)).to(stored)

        return layer

    def mix(self, step: Step) -> LayerFunction:
        matrix = self.constant(step.weights["m"].T, self.stored)
        return lambda x, _: x @ matrix

    def cosines(self, plan: Plan) -> Function:
        last, count = plan.steps[-1].layer, len(plan.readout["owner"])
        stored, shape = self.stored, (-1, last.planes, last.side, last.side)
        mean, rows = (
            self.constant(x.reshape(shape).transpose(0, 2, 3, 1), dtype, pad=(0,)).flatten(1)
            for x, dtype in ((plan.readout["mean"], None), (plan.products(), stored))
        )

        def read(u: Tensor) -> Tensor:
            f = u.flatten(1).float() - mean
            whole = f.square().sum(1, keepdim=True)
            products = (f.to(stored) @ rows.T).float()
            length = whole - products[:, count:].square().sum(1, keepdim=True)
            length = torch.maximum(length, LENGTH_FLOOR * whole).clamp(min=LEAST_LENGTH)
            return products[:, :count] * length.rsqrt()

        return read

    def readout(self, plan: Plan) -> Function:
        owned = plan.owned()
        cosines = self.cosines(plan) if "templates" in plan.readout else None
        table = None if owned is None else self.constant(owned)

        def read(u: Tensor) -> Tensor:
            answers = cosines(u) if cosines else u.permute(0, 3, 1, 2).flatten(1)
            return answers if table is None else F.pad(answers.float(), (0, 1))[:, table].amax(2)

        return read

    def network(self, plan: Plan) -> Function:
        """From uint8 crops to scores."""
        plan = plan.padded(8)
        first = self.input(plan.steps[0], plan.steps[1].layer.kind == "contrast")
        layers = [(x.layer.input, getattr(self, x.layer.kind)(x)) for x in plan.steps[1:]]
        read = self.readout(plan)

        def forward(crops: Tensor) -> Tensor:
            cells = [first(crops, crops)]
            for source, layer in layers:
                cells.append(layer(cells[source], cells[-1]))
            return read(cells[-1])

        return forward
