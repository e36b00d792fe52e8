"""CLIP's image encoder (Radford et al. 2021) with OpenAI's weights: one row for each frame."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torchvision.transforms.v2 import InterpolationMode
from torchvision.transforms.v2.functional import center_crop, resize

from vidgloss.catalog.encoders import EXACT
from vidgloss.media.towers import Tower
from vidgloss.nn.packed_block import PackedBlock

SIZE = 224
QUICK_GELU = 1.702  # x * sigmoid(1.702 x)


class Clip(Tower):
    """The same tower with less work."""

    gpu_batch_size = 256
    precisions = ("float16", "bfloat16", EXACT)

    @property
    def is_packed(self) -> bool:
        """Whether its blocks are `PackedBlock`s, around which all stays in float32."""
        return self.device.type == "cpu" and self.precision == "bfloat16" and self.is_native(self.precision)

    @property
    def dtype(self) -> torch.dtype:
        return torch.float32 if self.is_packed else super().dtype

    def windows(self, frames: Iterator[NDArray[np.uint8]]) -> Iterator[NDArray[np.uint8]]:
        """CLIP's own resize and crop, as (3, 224, 224). ffmpeg's scaler would give measurably different rows."""
        for frame in frames:
            image = torch.from_numpy(frame).permute(2, 0, 1)  # channels stay last in memory: the fast kernel
            image = resize(image, [SIZE], InterpolationMode.BICUBIC, antialias=True)
            yield np.array(center_crop(image, [SIZE]).numpy())  # torch's copy would start a team of threads

    @cached_property
    def model(self) -> torch.nn.Module:
        with torch.device("meta"):  # no weight is initialised only to be replaced
            tower = self.build()
        self.with_weights(tower)
        _streamline(blocks := tower.transformer.resblocks)
        if self.is_packed:
            for number, block in enumerate(blocks):
                blocks[number] = PackedBlock(block, class_token_only=number == len(blocks) - 1)
        else:
            blocks[-1] = _ClassTokenOnly(blocks[-1])
        return tower.to(self.device, self.dtype).eval()


class _ClassTokenOnly(torch.nn.Module):
    """The last block. Only the class token's output is read, so the other tokens give just keys and values."""

    def __init__(self, block: Any) -> None:
        super().__init__()
        self.block = block

    def forward(self, tokens: torch.Tensor, attn_mask: None = None) -> torch.Tensor:
        block, normed = self.block, self.block.ln_1(tokens)
        first = tokens[:, :1] + block.attention(normed[:, :1], normed, normed)
        return first + block.mlp(block.ln_2(first))


@torch.no_grad()
def _streamline(blocks: Any) -> None:
    """QuickGELU's three passes become SiLU's one, with its factor in the weights."""
    for block in blocks:
        block.mlp.c_fc.weight *= QUICK_GELU
        block.mlp.c_fc.bias *= QUICK_GELU
        block.mlp.gelu = torch.nn.SiLU(inplace=True)
        block.mlp.c_proj.weight /= QUICK_GELU
