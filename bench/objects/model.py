"""HMAX as weights/hmax.txt describes it: its weights, and the graph that neocog runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
BANDS, DIRECTIONS, EPSILON = 8, 4, 1e-4
PATCH_SIDES, PATCHES_EACH = (4, 8, 12, 16), 500
FACES = Path(__file__).resolve().parents[2] / "datasets" / "orl"


def window(band: int) -> tuple[int, int]:
    """C1's side and stride."""
    return 8 + 2 * band, 4 + band


def gabor_filters(scale: int) -> Floats:
    """[direction][1][row][column]"""
    side = 7 + 2 * scale
    wavelength = 2 * side / (4 - 0.05 * scale)
    y, x = np.mgrid[:side, :side] - side // 2
    angles = np.arange(DIRECTIONS)[:, None, None] * np.pi / DIRECTIONS
    along, across = x * np.cos(angles) + y * np.sin(angles), y * np.cos(angles) - x * np.sin(angles)
    w = np.exp(-(along**2 + (0.3 * across) ** 2) / (2 * (0.8 * wavelength) ** 2))
    w *= np.cos(2 * np.pi * along / wavelength)
    circle = np.hypot(x, y) <= side / 2
    w = (w - w[:, circle].mean(1)[:, None, None]) * circle
    w /= np.sqrt((w**2).sum((1, 2), keepdims=True))
    return np.asarray(w[:, None], np.float32)


def pictures(side: int, count: int, seed: int = 0) -> Floats:
    """[picture][1][row][column] from 0 to 1: squares cut from sheets of ORL's faces."""
    from PIL import Image

    people = [FACES / f"s{person}" for person in range(1, 9)]
    sheet = np.block(
        [[np.asarray(Image.open(x / f"{i}.png")) for x in people] for i in range(1, 7)]
    )
    corners = np.random.default_rng(seed).integers(np.array(sheet.shape) - side, size=(count, 2))
    cuts = [sheet[None, y : y + side, x : x + side] for y, x in corners]
    return np.asarray(np.stack(cuts) / 255, np.float32)


@dataclass(frozen=True)
class Weights:
    filters: list[Floats]  # for each scale
    patches: list[Floats]  # for each size: [patch][direction][row][column]

    def to_onnx(self) -> bytes:
        """From `x` to `C2`, through the bands `C1_0` and so on, in the graph's own operators."""
        from onnx import TensorProto, helper, numpy_helper

        arrays = {f"filters{i}": w for i, w in enumerate(self.filters)}
        nodes = [
            helper.make_node("NormalizedCorrelation", ["x", name], [f"S1_{i}"], epsilon=EPSILON)
            for i, name in enumerate(arrays)
        ]
        bands = [f"C1_{band}" for band in range(BANDS)]
        for band, name in enumerate(bands):
            side, stride = window(band)
            pool: dict[str, Any] = {"kernel_shape": [side] * 2, "strides": [stride] * 2}
            nodes += [
                helper.make_node("Max", [f"S1_{2 * band}", f"S1_{2 * band + 1}"], [f"max{band}"]),
                helper.make_node("MaxPool", [f"max{band}"], [name], **pool),
            ]
        patches = {f"patches{i}": p for i, p in enumerate(self.patches)}
        nodes.append(
            helper.make_node("LeastPatchDistance", [*bands, *patches], ["C2"], bands=BANDS)
        )
        graph = helper.make_graph(
            nodes,
            "hmax",
            [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 1, "rows", "columns"])],
            [helper.make_tensor_value_info("C2", TensorProto.FLOAT, None)],
            [numpy_helper.from_array(x, name) for name, x in (arrays | patches).items()],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
        return bytes(model.SerializeToString())


def imprint() -> Weights:
    """Cuts the patches from the second band of some pictures."""
    import neocog

    filters = [gabor_filters(scale) for scale in range(2 * BANDS)]
    blank = Weights(filters, [np.zeros((1, DIRECTIONS, 1, 1), np.float32)])
    bands = neocog.load_graph(blank.to_onnx(), backend="cpu")(pictures(140, 20, seed=1), "C1_1")
    random = np.random.default_rng(0)

    def cut(side: int) -> Floats:
        y, x = random.integers(bands.shape[-1] - side + 1, size=2)
        return np.asarray(bands[random.integers(len(bands)), :, y : y + side, x : x + side])

    return Weights(filters, [np.stack([cut(x) for _ in range(PATCHES_EACH)]) for x in PATCH_SIDES])
