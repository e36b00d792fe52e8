"""Adam, and Muon with Adam for the parameters that are not hidden matrices."""

import math
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from vidgloss.nn.network import Network
from vidgloss.settings.recipes import TrainingSettings

NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # the coefficients of Jordan et al. (2024)
NEWTON_SCHULZ_STEPS = 5
ADAM_UPDATE_SIZE = 0.2  # Muon's updates are scaled to Adam's typical size, so that both share one learning rate


def build_optimizers(
    model: nn.Module, settings: TrainingSettings, precision: str = "float32"
) -> list[torch.optim.Optimizer]:
    """The trainer sets their learning rate at each step, times a group's `size` if it has one."""
    trainable = [parameter for parameter in model.parameters() if parameter.requires_grad]
    if settings.optimizer == "adam":
        sizes, by_size = model.weight_sizes() if isinstance(model, Network) else {}, defaultdict(list)
        for parameter in trainable:  # rounded, so that a GPU has few groups to step
            by_size[2 ** (round(2 * math.log2(sizes.get(parameter, 1))) / 2)].append(parameter)
        sized = [{"params": parameters, "size": size} for size, parameters in by_size.items()]
        return [torch.optim.Adam(sized, weight_decay=settings.weight_decay, fused=True)]
    hidden = {
        module.weight
        for name, module in model.named_modules()
        if isinstance(module, nn.Linear) and min(module.weight.shape) > 1 and not name.endswith("logits")
    }
    others = [parameter for parameter in trainable if parameter not in hidden]
    groups = [
        {"params": [parameter for parameter in others if parameter.ndim > 1], "weight_decay": settings.weight_decay},
        {"params": [parameter for parameter in others if parameter.ndim <= 1], "weight_decay": 0},
    ]
    return [
        Muon([parameter for parameter in trainable if parameter in hidden], settings.weight_decay, precision),
        torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True),
    ]


class Muon(torch.optim.Optimizer):
    """Nesterov momentum whose updates are made orthogonal.

    `torch.optim.Muon` takes one matrix at a time, always in bfloat16, which most CPUs only emulate.
    This one takes all matrices of a shape together, in the precision of the training.
    """

    def __init__(
        self, matrices: list[nn.Parameter], weight_decay: float, precision: str = "float32", momentum: float = 0.95
    ) -> None:
        self.dtype = getattr(torch, precision)
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for matrix in group["params"]:
                if matrix.grad is not None:
                    by_shape[matrix.shape].append(matrix)
                    if not self.state[matrix]:
                        self.state[matrix]["average"] = torch.zeros_like(matrix)
            for shape, matrices in by_shape.items():
                gradients = [matrix.grad for matrix in matrices]
                averages = [self.state[matrix]["average"] for matrix in matrices]
                torch._foreach_lerp_(averages, gradients, 1 - group["momentum"])
                ahead = torch.stack(torch._foreach_lerp(gradients, averages, group["momentum"]))
                updates = orthogonalize(ahead, self.dtype)
                torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
                size = group["lr"] * ADAM_UPDATE_SIZE * max(shape) ** 0.5
                torch._foreach_add_(matrices, updates.to(matrices[0].dtype).unbind(), alpha=-size)


def orthogonalize(matrices: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """A stack of matrices, with all their singular values moved to about 1."""
    tall = matrices.shape[1] > matrices.shape[2]
    wide = matrices.mT if tall else matrices
    wide = wide / wide.norm(dim=(1, 2), keepdim=True).clamp_min(1e-12)
    wide = wide.to(dtype, memory_format=torch.contiguous_format)
    if dtype == torch.bfloat16 or 2 * wide.shape[2] < 3 * wide.shape[1]:
        for _ in range(NEWTON_SCHULZ_STEPS):
            wide = _step_factor(wide @ wide.mT) @ wide
    else:
        # The same steps on the small square Gram matrix alone: less arithmetic, but it needs float32.
        gram = wide @ wide.mT
        product = factor = _step_factor(gram)
        for _ in range(NEWTON_SCHULZ_STEPS - 1):
            gram = factor @ gram @ factor.mT
            factor = _step_factor(gram)
            product = factor @ product
        wide = product @ wide
    return wide.mT if tall else wide


def _step_factor(gram: Tensor) -> Tensor:
    """What one Newton-Schulz step multiplies X by, given X X^T."""
    linear, cubic, quintic = NEWTON_SCHULZ
    factor = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
    factor.diagonal(dim1=1, dim2=2).add_(linear)
    return factor
