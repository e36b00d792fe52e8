"""What the losses of both tasks share: packed tokens, of which a fixed batch's spare ones do not count."""

from typing import NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor

from vidgloss.artifacts.tokens import Sentences
from vidgloss.nn.batching import Indices
from vidgloss.nn.packing import Packed

IGNORED = -100  # the label that PyTorch's losses leave out


class Forced(NamedTuple):
    """Sentences for teacher forcing: the decoder's input, and the tokens that it should predict."""

    previous: Packed
    labels: Packed

    @classmethod
    def gather(cls, sentences: Sentences, which: Indices, device: torch.device) -> Self:
        first, lengths = sentences.first[which], sentences.lengths[which]
        return cls(*(Packed.gather(sentences.ids, first + shift, lengths, device) for shift in (0, 1)))


def token_loss(logits: Tensor, labels: Packed, label_smoothing: float) -> Tensor:
    """The mean cross entropy."""
    spare = labels.packing.spare_rows
    targets = labels.values if spare is None else labels.values.masked_fill(spare, IGNORED)
    return F.cross_entropy(logits, targets, label_smoothing=label_smoothing)
