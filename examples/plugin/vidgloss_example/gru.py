from dataclasses import dataclass

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vidgloss.nn.network import Inputs, Network
from vidgloss.nn.packing import Packed, Packing
from vidgloss.search.logits import Logits
from vidgloss_example import GruSettings


@dataclass
class State:
    hidden: Tensor  # (sentences, beams, width)

    def select_beams(self, parents: Tensor) -> None:
        self.hidden = self.hidden.take_along_dim(parents[:, :, None], dim=1)

    def select_sentences(self, kept: NDArray) -> None:
        self.hidden = self.hidden[kept]


class Gru(Network):
    def __init__(self, settings: GruSettings, vocabulary: int, video_width: int | None) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, settings.width)
        self.video_projection = nn.Linear(video_width, settings.width) if video_width else None
        self.cell = nn.GRUCell(settings.width, settings.width)
        self.logits = nn.Linear(settings.width, vocabulary)

    def start(self, inputs: Inputs) -> State:
        hidden = mean(self.embedding(inputs.text.values), inputs.text.packing)
        if inputs.video and self.video_projection:  # sentences may share a clip
            hidden = hidden + mean(self.video_projection(inputs.video.values), inputs.video.packing)[inputs.clip_of]
        return State(hidden[:, None])

    def step(self, tokens: Tensor, state: State) -> Logits:
        hidden = self.cell(self.embedding(tokens.flatten()), state.hidden.flatten(0, 1))
        state.hidden = hidden.unflatten(0, tokens.shape)
        return Logits(state.hidden, self.logits.weight, self.logits.bias)

    def forward(self, inputs: Inputs, previous: Packed) -> Tensor:
        state, tokens = self.start(inputs), previous.packing.pad(previous.values)
        steps = [self.step(column, state).whole() for column in tokens.split(1, dim=1)]
        return previous.packing.unpad(torch.cat(steps, dim=1))


def mean(rows: Tensor, packing: Packing) -> Tensor:
    """Of each sequence, whose rows lie end to end."""
    return packing.pad(rows).sum(dim=1) / packing.mask.sum(dim=1, keepdim=True)
