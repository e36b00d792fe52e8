"""Linear layers for inference on a CPU: oneDNN's kernels, with the weights packed once.

They take and give float32. Shapes: N rows, from width D to width E.
"""

import copy
from itertools import chain

import torch
from torch import Tensor, nn

from vidgloss.nn.precision import has_wide_registers, linear_layers, weight_levels

TYPICAL_ROWS = 256  # for which oneDNN chooses the weights' layout
LEVELS, ZERO = 127, 128  # of a row in int8 on each side of zero, and the unsigned byte that stands for zero
ROUNDER = 1.5 * 2**23  # adding it rounds a small float32 to a whole number, which is then its last bits


class Product:
    """PyTorch's own."""

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        self.weight, self.bias = weight.to(dtype), None if bias is None else bias.to(dtype)

    def __call__(self, rows: Tensor) -> Tensor:
        return self.multiply(self.prepare(rows.reshape(-1, rows.shape[-1]))).view(*rows.shape[:-1], -1)

    def prepare(self, rows: Tensor) -> tuple[Tensor, ...]:
        """(N, D), as `multiply` takes it. Products of one kind can share the result."""
        return (rows.to(self.weight.dtype),)

    def multiply(self, prepared: tuple[Tensor, ...]) -> Tensor:
        return nn.functional.linear(prepared[0], self.weight, self.bias).float()


class PackedProduct(Product):
    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        super().__init__(weight, bias, dtype)
        self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, TYPICAL_ROWS)

    def multiply(self, prepared: tuple[Tensor, ...]) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(prepared[0], self.weight, self.bias, "none", [], "").float()


class Int8Product(Product):
    """With a scale for each output channel and each row. Its sums are exact, so a row never depends on the others."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        scales = _scales(weight, weight_levels())
        levels = weight.div(scales).round_().to(torch.int8)
        self.weight = torch.ops.onednn.qlinear_prepack(levels, [TYPICAL_ROWS, weight.shape[1]])
        self.scales, self.zeros, self.bias = scales.flatten(), torch.zeros(len(weight), dtype=torch.long), bias
        self.rounder = torch.full(weight.shape[1:], ROUNDER + ZERO)

    def prepare(self, rows: Tensor) -> tuple[Tensor, ...]:
        scales = _scales(rows, LEVELS)
        return torch.addcmul(self.rounder, rows, scales.reciprocal()).view(torch.int32).to(torch.uint8), scales

    def multiply(self, prepared: tuple[Tensor, ...]) -> Tensor:
        levels, scales = prepared
        sums = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, ZERO, self.weight, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return sums.mul_(scales) if self.bias is None else torch.addcmul(self.bias, sums, scales, out=sums)


def _scales(rows: Tensor, levels: int) -> Tensor:
    largest = torch.maximum(rows.amax(dim=1, keepdim=True), rows.amin(dim=1, keepdim=True).neg_())
    return largest.clamp_min_(1e-20).div_(levels)


def product_of(weight: Tensor, bias: Tensor | None, precision: str) -> Product:
    weight, bias = weight.detach(), None if bias is None else bias.detach()
    if precision == "int8":
        return Int8Product(weight, bias)
    return (PackedProduct if has_wide_registers() else Product)(weight, bias, getattr(torch, precision))


def packed[N: nn.Module](network: N, precision: str) -> N:
    """A copy that shares the weights, and whose linear layers are products of them as they are now."""
    twin = copy.deepcopy(network, {id(tensor): tensor for tensor in chain(network.parameters(), network.buffers())})
    for layer in linear_layers(twin):
        layer.forward = product_of(layer.weight, layer.bias, precision)  # type: ignore[method-assign, assignment]
    return twin
