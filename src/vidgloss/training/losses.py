"""What the losses of both tasks share: packed tokens, of which a fixed batch's spare ones do not count."""

from typing import Any, NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor

from vidgloss.artifacts.tokens import Sentences
from vidgloss.nn.batching import Indices
from vidgloss.nn.packing import Packed
from vidgloss.search.logits import LN2

IGNORED = -100  # the label that PyTorch's losses leave out
CPU_LOGITS = 1 << 17  # at a time, which fit in the cache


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
    if logits.is_cpu and spare is None and logits.requires_grad:
        return _CrossEntropy.apply(logits, labels.values, label_smoothing)
    targets = labels.values if spare is None else labels.values.masked_fill(spare, IGNORED)
    return F.cross_entropy(logits, targets, label_smoothing=label_smoothing)


class _CrossEntropy(torch.autograd.Function):
    """Takes the gradient together with the loss, a few rows at a time. PyTorch's passes over memory a dozen times."""

    @staticmethod
    def forward(context: Any, logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
        count, tokens = logits.shape
        gradient, loss, size = torch.empty_like(logits), torch.zeros(()), max(1, CPU_LOGITS // tokens)
        for rows, wanted, out in zip(
            logits.split(size), labels[:, None].split(size), gradient.split(size), strict=True
        ):
            rows = rows.to(torch.float32, copy=True)
            rows = rows.sub_(rows.amax(dim=1, keepdim=True))
            loss -= (1 - smoothing) * rows.gather(1, wanted).sum() + (smoothing and smoothing / tokens * rows.sum())
            sums = rows.mul_(1 / LN2).exp2_().sum(dim=1, keepdim=True)
            loss += sums.log().sum()
            rows.mul_(1 / (count * sums)).scatter_(1, wanted, rows.gather(1, wanted) - (1 - smoothing) / count)
            out.copy_(rows.sub_(smoothing / tokens / count) if smoothing else rows)
        context.save_for_backward(gradient)
        return loss / count

    @staticmethod
    def backward(context: Any, scale: Tensor) -> tuple[Tensor, None, None]:
        (gradient,) = context.saved_tensors
        return gradient if scale == 1 else gradient * scale, None, None
