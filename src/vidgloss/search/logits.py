"""The next token's logits, and the best tokens by them. This is a third of a decoder's work.

Shapes: N rows of width D, V tokens in the vocabulary.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

BLOCK = 64  # tokens. The best tokens all lie in the blocks with the best maxima
CPU_PIECE = 16 * BLOCK  # tokens whose logits are made and summed up at a time, while they are in the cache
SPARE = 3  # more tokens than are wanted are scored again, since rounding may have changed their order
LN2 = math.log(2)

Pieces = Callable[[Tensor], Iterator[Tensor]]  # from rows (N, D) to their logits to base 2, CPU_PIECE tokens at a time


class Logits(NamedTuple):
    """A linear output layer and its input, not yet multiplied."""

    rows: Tensor  # (..., D)
    weight: Tensor  # (V, D)
    bias: Tensor | None = None
    pieces: Pieces | None = None  # the same layer, made faster
    rounded: bool = False  # those are inexact, so the best tokens are scored again

    def whole(self) -> Tensor:
        return F.linear(self.rows, self.weight, self.bias)

    def best(self, count: int) -> tuple[Tensor, Tensor]:
        """As `whole().log_softmax(-1).topk(count)`: log-probabilities in float32, and tokens, both (..., count).

        Within, all is to base 2, whose powers a CPU takes much faster.
        """
        rows, size = self.rows.flatten(0, -2), len(self.weight)
        logits = rows.new_empty(len(rows), size + -size % BLOCK, dtype=torch.float32)
        maxima, peaks, sums, first = [], [], [], 0
        for piece in (self.pieces or self._plain_pieces)(rows):
            if short := -piece.shape[1] % BLOCK:
                piece = F.pad(piece, (0, short), value=-torch.inf)
            logits[:, first : (first := first + piece.shape[1])] = piece
            maxima.append(piece.unflatten(1, (-1, BLOCK)).amax(dim=2))
            peaks.append(maxima[-1].amax(dim=1, keepdim=True))
            sums.append(piece.sub_(peaks[-1]).exp2_().sum(dim=1, keepdim=True))

        wanted = min(count + SPARE * self.rounded, size)
        blocks = torch.cat(maxima, dim=1).topk(min(wanted, first // BLOCK)).indices
        tokens = (blocks[:, :, None] * BLOCK + torch.arange(BLOCK, device=blocks.device)).flatten(1)
        best, chosen = logits.gather(1, tokens).topk(wanted)
        tokens, peak = tokens.gather(1, chosen), best[:, :1]
        total = (torch.cat(sums, dim=1) * (torch.cat(peaks, dim=1) - peak).exp2()).sum(dim=1, keepdim=True)
        if self.rounded:
            others = (total - (best - peak).exp2().sum(dim=1, keepdim=True)).clamp_min(0).log2() + peak
            exact = torch.cat([self._of(rows, tokens), others * LN2], dim=1).log_softmax(dim=1)
            scores, chosen = exact[:, :-1].topk(count)
            tokens = tokens.gather(1, chosen)
        else:
            scores = (best - peak - total.log2()) * LN2
        shape = (*self.rows.shape[:-1], count)
        return scores.view(shape), tokens.view(shape)

    def _of(self, rows: Tensor, tokens: Tensor) -> Tensor:
        """Each row's logits of its own few tokens."""
        logits = F.embedding(tokens, self.weight).mul_(rows[:, None]).sum(dim=2)
        return logits if self.bias is None else logits + self.bias[tokens]

    def _plain_pieces(self, rows: Tensor) -> Iterator[Tensor]:
        rows, size = rows / LN2, CPU_PIECE if rows.is_cpu else len(self.weight)
        for first in range(0, len(self.weight), size):
            weight = self.weight if size >= len(self.weight) else self.weight[first : first + size]
            piece = F.linear(rows, weight).float()
            yield piece if self.bias is None else piece.add_(self.bias[first : first + size], alpha=1 / LN2)
