"""The end detector (equations 8 to 10): whether what has been encoded so far is enough for a good caption."""

from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vidgloss.nn.packing import Packed, Packing
from vidgloss.settings.captioning import DetectorSettings


class PackedConvolution(nn.Module):
    """A 1-D convolution over each sequence, with zeros beyond its ends, that multiplies no padded row."""

    def __init__(self, width: int, channels: int, kernel: int) -> None:
        super().__init__()
        self.kernel = kernel
        self.linear = nn.Linear(width * kernel, channels)

    def forward(self, rows: Tensor, packing: Packing) -> Tensor:
        grid = F.pad(packing.pad(rows), (0, 0, (self.kernel - 1) // 2, self.kernel // 2))
        return self.linear(packing.unpad(grid.unfold(1, self.kernel, 1).flatten(2)))


class Summary(nn.Module):
    """One stream as one vector for each sequence."""

    def __init__(self, settings: DetectorSettings, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)  # a pre-norm encoder's output has no set scale
        self.first = PackedConvolution(width, settings.width, settings.kernel)
        self.second = PackedConvolution(settings.width, settings.width, settings.kernel)

    def forward(self, stream: Packed) -> Tensor:
        packing = stream.packing
        rows = self.second(F.relu(self.first(self.norm(stream.values), packing)), packing)
        return packing.pad(rows).sum(dim=1) / packing.mask.sum(dim=1, keepdim=True)


class EndDetector(nn.Module):
    def __init__(self, settings: DetectorSettings, widths: Mapping[str, int]) -> None:
        super().__init__()
        self.summaries = nn.ModuleDict({name: Summary(settings, width) for name, width in widths.items()})
        self.hidden = nn.Linear(len(widths) * settings.width, settings.width)
        self.logits = nn.Linear(settings.width, 1)

    def forward(self, encoded: Mapping[str, Packed]) -> Tensor:
        """The logit (B,) of emitting now."""
        joined = torch.cat([summarize(encoded[name]) for name, summarize in self.summaries.items()], dim=1)
        hidden = F.relu(self.hidden(joined))
        with torch.autocast(hidden.device.type, enabled=False):  # bfloat16 has too few values to set a threshold among
            return self.logits(hidden.float())[:, 0]
