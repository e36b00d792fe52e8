"""The one place that chooses a precision, from what the processor has."""

import torch
from torch import nn

from vidgloss.errors import UserError

BFLOAT16_FEATURES = ("avx512_bf16", "amx_bf16")
VNNI_FEATURES = ("avx512_vnni", "avx_vnni", "amx_int8")
INT8_FEATURES = ("avx2", *VNNI_FEATURES)
# On a CPU, a network with fewer weights than these spends more on converting numbers than it saves.
FEWEST_FOR_BFLOAT16, FEWEST_FOR_INT8 = 500_000, 2_000_000


def choose_precision(
    device: torch.device, wanted: str = "auto", network: nn.Module | None = None, *, integers: bool = False
) -> str:
    """`wanted`, or for "auto" the fastest that is native here. Only a search, with `integers`, can take int8."""
    has_int8 = device.type == "cpu" and _has_any(INT8_FEATURES)
    if wanted == "int8" and not has_int8:
        raise UserError("int8 needs a CPU with AVX2 or VNNI instructions, and this is none. Set the precision to auto.")
    if wanted != "auto":
        return wanted
    if device.type == "cuda":
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float32"
    size = sum(layer.weight.numel() for layer in linear_layers(network)) if network else FEWEST_FOR_INT8
    if integers:
        return "int8" if has_int8 and size >= FEWEST_FOR_INT8 else "float32"
    return "bfloat16" if _has_any(BFLOAT16_FEATURES) and size >= FEWEST_FOR_BFLOAT16 else "float32"


def mixed_precision(device: torch.device, precision: str) -> torch.autocast:
    """Products in `precision`, from weights that stay in float32."""
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == "bfloat16")


def weight_levels() -> int:
    """Of int8 weights, on each side of zero. Without VNNI, pairs of products are summed in 16 bits, and must fit."""
    return 127 if _has_any(VNNI_FEATURES) else 63


def has_wide_registers() -> bool:
    """With them, oneDNN's products of floats beat PyTorch's default ones, which on AMD's processors stop at AVX2."""
    return _has_any(("avx512_f",))


def linear_layers(network: nn.Module) -> list[nn.Linear]:
    return [module for module in network.modules() if type(module) is nn.Linear]


def processor_features() -> list[str]:
    """Those of this CPU's that bear on speed."""
    return [name for name in ("avx512_f", *BFLOAT16_FEATURES, *INT8_FEATURES) if _has_any((name,))]


def _has_any(features: tuple[str, ...]) -> bool:
    return any(map(torch.cpu.get_capabilities().get, features))
