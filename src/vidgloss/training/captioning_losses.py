"""The student's objective (equations 18 to 21). Tokens are packed, so a mean over them counts no padding."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from vidgloss.artifacts.tokens import END
from vidgloss.nn.packing import Packed, mean_of_real

WEIGHT = 1 / 3  # alpha, beta and gamma


def word_accuracy(logits: Tensor, labels: Packed) -> Tensor:
    """Sim, for each caption: the share of its words that teacher forcing predicts. The end token is no word."""
    is_word = labels.values != END
    right = (logits.argmax(dim=1) == labels.values) & is_word
    return labels.packing.pad(right).sum(dim=1).double() / labels.packing.pad(is_word).sum(dim=1).clamp_min(1)


def detection_labels(to_truth: Tensor, to_teacher: Tensor, similarity: float) -> Tensor:
    """Equation 21: 1 where the prefix's caption is close enough to the truth, or to the teacher's."""
    return (torch.maximum(to_truth, to_teacher) >= similarity).float()


def log_likelihood(logits: Tensor, labels: Packed) -> Tensor:
    """Of each caption, with its end token."""
    return -labels.packing.pad(F.cross_entropy(logits.float(), labels.values, reduction="none")).sum(dim=1)


def gain_labels(prefix_logits: Sequence[Tensor], whole_logits: Tensor, labels: Packed, similarity: float) -> Tensor:
    """1 where waiting gains little: the prefix gives the caption at least S times the whole event's probability.

    The better of the models' readings counts.
    The teacher may ignore an early cue, and the student's dropout hides what it knows.
    """
    best = torch.stack([log_likelihood(logits, labels) for logits in prefix_logits]).amax(dim=0)
    gain = log_likelihood(whole_logits, labels) - best
    return (gain <= -math.log(similarity)).float()


def student_loss(
    logits: Tensor,
    labels: Packed,
    teacher_logits: Tensor | None,
    detection_logits: Tensor,
    detections: Tensor,
    label_smoothing: float,
    summed: bool = False,
) -> Tensor:
    """Without `teacher_logits` the teacher's loss has weight 0, and the other two keep theirs.

    The words' losses are a mean over tokens or, if `summed`, a mean of each caption's sum.
    """
    log_probabilities = logits.log_softmax(dim=1, dtype=torch.float32)
    # Both caption losses are cross entropies, so one pass over the vocabulary serves them.
    losses = (1 - label_smoothing) * F.nll_loss(log_probabilities, labels.values, reduction="none")
    losses = losses - label_smoothing * log_probabilities.mean(dim=1)
    if teacher_logits is not None:
        losses = losses - (teacher_logits.softmax(dim=1, dtype=torch.float32) * log_probabilities).sum(dim=1)
    misses = F.binary_cross_entropy_with_logits(detection_logits, detections, reduction="none")
    packing = labels.packing
    if summed:
        return WEIGHT * mean_of_real(packing.pad(losses).sum(dim=1) + misses, packing.spare_sequences)
    return WEIGHT * (mean_of_real(losses, packing.spare_rows) + mean_of_real(misses, packing.spare_sequences))
