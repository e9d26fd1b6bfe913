"""HMAX in PyTorch, for pictures of one size. Each of its two products has several forms.

S1 is `conv`, a convolution for each band's eight filters; `blocks`, the same on squares of 4×4
pixels as 16 planes, which fills a matrix unit; or `fft`, in fp32. S2b is `conv`, a convolution for
each band and size; or `matmul`, one product for each size over the windows of all bands."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from objects.model import BANDS, DIRECTIONS, EPSILON, Weights, window

BLOCK = 4
LAST = torch.channels_last


def _smooth(length: int) -> int:
    """The next multiple of 16 with no large factor."""
    return next(x for x in range(length, 2 * length + 16) if x % 16 == 0 and 2**10 * 315 % x == 0)


def _as_blocks(filters: Tensor) -> Tensor:
    """[filter and place in an output block][place in an input block][row][column]"""
    side = filters.shape[-1]
    spare = -(side + BLOCK - 1) % BLOCK + BLOCK - 1
    shifted = [
        functional.pad(filters, (x, spare - x, y, spare - y))
        for y in range(BLOCK)
        for x in range(BLOCK)
    ]
    return functional.pixel_unshuffle(torch.cat(shifted), BLOCK)


class Bands(nn.Module):  # type: ignore[misc]
    """S1 and C1. Its answers are channels last."""

    def __init__(self, weights: Weights, side: int, form: str, dtype: torch.dtype) -> None:
        super().__init__()
        self.form, self.side, self.dtype = form, side, dtype
        self.sides = [x.shape[-1] for x in weights.filters]
        self.margin = self.sides[-1] // 2
        self.length = _smooth(side + 2 * self.margin)
        scales = [torch.from_numpy(x) for x in weights.filters]
        if form == "fft":
            padded = [functional.pad(x, [self.margin - x.shape[-1] // 2] * 4) for x in scales]
            spectra = torch.fft.rfft2(torch.cat(padded)[:, 0], s=[self.length] * 2)
            banks = [torch.view_as_real(spectra.conj().resolve_conj() / self.length**2)]
        else:
            pairs = zip(scales[::2], scales[1::2], strict=True)
            banks = [torch.cat([functional.pad(small, [1] * 4), large]) for small, large in pairs]
            banks = [_as_blocks(x) if form == "blocks" else x for x in banks]
            banks = [x.to(dtype).contiguous(memory_format=LAST) for x in banks]
        self.banks = nn.ParameterList(nn.Parameter(x, requires_grad=False) for x in banks)

    def _responses(self, padded: Tensor) -> Sequence[Tensor]:
        """For each band, [picture][filter][row][column]."""
        if self.form == "fft":
            x = torch.fft.rfft2(padded.float(), s=[self.length] * 2)
            if torch.compiler.is_compiling():  # which fuses only real numbers
                (a, b), (c, d) = torch.view_as_real(x).unbind(-1), self.banks[0].unbind(-1)
                product = torch.view_as_complex(torch.stack([a * c - b * d, a * d + b * c], -1))
            else:
                product = x * torch.view_as_complex(self.banks[0])
            whole = torch.fft.irfft2(product, s=[self.length] * 2, norm="forward")
            return list(whole[..., : self.side, : self.side].chunk(BANDS, 1))
        responses = []
        for bank, side in zip(self.banks, self.sides[1::2], strict=True):
            first = self.margin - side // 2
            x = padded[..., first:, first:][..., : self.side + side - 1, : self.side + side - 1]
            if self.form == "blocks":
                x = functional.pixel_unshuffle(x, BLOCK)
            y = functional.conv2d(x.contiguous(memory_format=LAST), bank)
            if self.form == "blocks":
                y = y.unflatten(1, (BLOCK, BLOCK, -1)).permute(0, 4, 1, 5, 2, 3)
                y = y.flatten(1, 2).flatten(2, 3).permute(0, 3, 1, 2)
            responses.append(y)
        return responses

    def _gain(self, corners: Tensor, side: int) -> Tensor:
        near, far = self.margin - side // 2, self.margin + side // 2 + 1
        rows = corners.narrow(2, far, self.side) - corners.narrow(2, near, self.side)
        squares = rows.narrow(3, far, self.side) - rows.narrow(3, near, self.side)
        return torch.rsqrt(squares.float() + EPSILON)

    def forward(self, x: Tensor) -> list[Tensor]:
        padded = functional.pad(x, [self.margin] * 4, mode="replicate")
        corners = functional.pad(padded.double().square().cumsum(3).cumsum(2), (1, 0, 1, 0))
        bands = []
        for band, responses in enumerate(self._responses(padded)):
            small, large = responses.abs().chunk(2, 1)
            cells = torch.maximum(
                small * self._gain(corners, self.sides[2 * band]),
                large * self._gain(corners, self.sides[2 * band + 1]),
            )
            # A window is 2×2 squares of the stride's size.
            stride = window(band)[1]
            count = self.side // stride
            cells = cells[..., : count * stride, : count * stride]
            squares = cells.unflatten(3, (count, stride)).unflatten(2, (count, stride)).amax((3, 5))
            pooled = functional.max_pool2d(squares, 2, 1)
            bands.append(pooled.to(self.dtype).contiguous(memory_format=LAST))
        return bands


class Distances(nn.Module):  # type: ignore[misc]
    """S2b and C2b."""

    def __init__(self, weights: Weights, form: str, dtype: torch.dtype) -> None:
        super().__init__()
        self.form, self.count = form, len(weights.patches[0])
        self.centre = float(weights.patches[-1].mean())
        self.banks, self.squares = nn.ParameterList(), nn.ParameterList()
        for patches in weights.patches:
            centred = (torch.from_numpy(patches) - self.centre).to(dtype)
            bank = functional.pad(-2 * centred, (0,) * 7 + (-self.count % 16,))
            self.banks.append(nn.Parameter(bank.contiguous(memory_format=LAST), False))
            self.squares.append(nn.Parameter(centred.float().square().sum((1, 2, 3)), False))

    def _least(self, bands: list[Tensor], bank: Tensor) -> Tensor:
        """Of ‖x‖² − 2x·p."""
        side = bank.shape[-1]
        if self.form == "matmul":
            windows = [x.unfold(2, side, 1).unfold(3, side, 1) for x in bands]
            rows = [x.permute(0, 2, 3, 4, 5, 1).flatten(3).flatten(1, 2) for x in windows]
            x = torch.cat(rows, 1)
            energies = torch.linalg.vector_norm(x, dim=2, keepdim=True, dtype=torch.float32) ** 2
            return (x @ bank.permute(0, 2, 3, 1).flatten(1).T + energies).amin(1)
        least = []
        for x in bands:
            squares = x.float().square().sum(1, keepdim=True)
            energies = squares.unfold(2, side, 1).sum(-1).unfold(3, side, 1).sum(-1)
            least.append((functional.conv2d(x, bank) + energies).amin((2, 3)))
        return torch.stack(least).amin(0)

    def forward(self, bands: list[Tensor]) -> Tensor:
        centred = [x - self.centre for x in bands]
        distances = []
        for bank, squares in zip(self.banks, self.squares, strict=True):
            side = bank.shape[-1]
            fitting = [x for x in centred if x.shape[-1] >= side]
            if not fitting:
                lacking = side - bands[0].shape[-1]
                fitting = [functional.pad(bands[0], (0, lacking, 0, lacking)) - self.centre]
            least = self._least(fitting, bank)[:, : self.count] + squares
            distances.append((least.clamp(min=0) / (DIRECTIONS * side * side)).sqrt())
        return torch.cat(distances, 1)


class Hmax(nn.Module):  # type: ignore[misc]
    """`form` is S1's and S2b's, as in "fft+matmul"."""

    def __init__(self, weights: Weights, side: int, form: str, dtype: torch.dtype) -> None:
        super().__init__()
        first, second = form.split("+")
        self.bands = Bands(weights, side, first, dtype)
        self.distances = Distances(weights, second, dtype)

    def forward(self, x: Tensor) -> tuple[Tensor]:
        return (self.distances(self.bands(x)),)
