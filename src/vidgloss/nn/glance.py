"""What lets a pretrained decoder use a clip. At first it changes nothing, so the model translates as it did."""

import torch
from torch import Tensor, nn

from vidgloss.nn.layers import CrossAttention, Dropout, Memory
from vidgloss.nn.packing import Packed, Packing
from vidgloss.settings.pretrained import PretrainedSettings

HEADS = 4


class Frames(nn.Module):
    """Standardises feature rows by all that training has seen, projects them, and adds their times."""

    count: Tensor
    moments: Tensor

    def __init__(self, settings: PretrainedSettings, features: int) -> None:
        super().__init__()
        self.count, self.moments = nn.Buffer(torch.zeros(())), nn.Buffer(torch.zeros(2, features))
        self.dropout, self.projection = Dropout(settings.video_dropout), nn.Linear(features, settings.video_width)
        self.times = nn.Parameter(torch.zeros(settings.max_positions, settings.video_width))

    def forward(self, video: Packed) -> Tensor:
        rows = video.values
        if self.training:
            self.count += len(rows)
            self.moments.lerp_(torch.stack([rows, rows.square()]).mean(dim=1), len(rows) / self.count)
        mean, square = self.moments
        spread = (
            (square - mean.square()).mean().clamp_min(1e-12).sqrt()
        )  # one for all, which keeps weak directions weak
        return self.projection(self.dropout((rows - mean) / spread)).float() + self.times[video.packing.positions]


class Glance(nn.Module):
    """Shifts normalised rows by what they read in the clip, through a gate that each row sets."""

    def __init__(self, width: int, video_width: int) -> None:
        super().__init__()
        self.read = CrossAttention(width, HEADS, video_width, video_width, bias=False)
        self.gate = nn.Linear(width, video_width)
        nn.init.zeros_(self.read.output.weight)

    def forward(self, rows: Tensor, readers: Packing, memory: Memory, shown: Tensor | None) -> Tensor:
        """`shown` (N, 1) is 0 for the rows of a sentence that trains without its clip."""
        size = torch.linalg.vector_norm(rows.detach(), dim=1, keepdim=True) / rows.shape[1] ** 0.5
        unit = rows / size  # families differ widely in the size of their rows
        seen = self.read.attend_to(unit, readers, memory) * self.gate(unit).sigmoid()
        return rows + self.read.output(seen) * (size if shown is None else size * shown)
