"""A block of open_clip's vision transformer, for a CPU with native bfloat16."""

from typing import Any

import torch
from torch import Tensor, nn

from vidgloss.nn.products import Product


class PackedBlock(nn.Module):
    """Its products are in bfloat16. The norms and the running sum stay in float32, which nearly halves the error."""

    def __init__(self, block: Any, class_token_only: bool) -> None:
        super().__init__()
        attention = block.attn
        self.heads, self.queries = attention.num_heads, slice(1 if class_token_only else None)
        self.ln_1, self.ln_2, self.activation = block.ln_1, block.ln_2, block.mlp.gelu
        width = len(attention.out_proj.weight)
        scales = torch.ones(3 * width)
        scales[:width] = (width // self.heads) ** -0.5
        self.query_key_value = _Rounded(attention.in_proj_weight * scales[:, None], attention.in_proj_bias * scales)
        self.output, self.widen, self.narrow = (
            _Rounded(layer.weight, layer.bias) for layer in (attention.out_proj, block.mlp.c_fc, block.mlp.c_proj)
        )

    def forward(self, tokens: Tensor, attn_mask: None = None) -> Tensor:
        parts = self.query_key_value(self.ln_1(tokens)).unflatten(-1, (3, self.heads, -1))
        keys = parts[:, :, 1]
        keys -= keys.mean(1, keepdim=True)  # changes no softmax, but smaller scores lose less in rounding
        # Frame by frame, the scores stay in the processor's cache. That is twice as fast as torch's fused attention.
        read = [(q[:, self.queries] @ k.mT).softmax(-1) @ v for q, k, v in parts.permute(0, 2, 3, 1, 4)]
        tokens = tokens[:, self.queries]
        tokens += self.output(torch.stack([heads.transpose(0, 1) for heads in read]).flatten(2))
        tokens += self.narrow(self.activation(self.widen(self.ln_2(tokens))))
        return tokens


class _Rounded(Product):
    """Its result stays in bfloat16, in which the next step reads it."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__(weight.detach(), bias.detach(), torch.bfloat16)

    def multiply(self, prepared: tuple[Tensor, ...]) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(prepared[0], self.weight, self.bias, "none", [], "")
