"""Attention and feed-forward layers on packed rows, shared by the translator and the captioner.

Shapes: N packed rows, B sequences of at most L rows, H heads of width D, S sentences with K beams each.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vidgloss.nn.packing import Packing

CACHE_SLOTS = 32  # a decoding cache starts with this many for each sentence, and doubles when full
# On a CPU, attention over a multiple of this many keys gives the same bits however many of them are padding.
# int8 would magnify the last bit's difference, until a translation depended on its batch mates.
KEY_MULTIPLE = 16
QUERY_BLOCK, FEWEST_QUERIES = 32, 4  # likewise: it takes queries in blocks, and has other kernels for very short ones


class Memory(NamedTuple):
    """What one cross-attention layer reads: computed once, however many queries follow."""

    keys_values: Tensor  # (B, L, 2, H, D)
    mask: Tensor | None  # (B, 1, 1, L)

    def select(self, sequences: Tensor) -> Memory:
        chosen = self.keys_values.movedim(1, 3).index_select(0, sequences).movedim(3, 1)
        return Memory(chosen, None if self.mask is None else self.mask[sequences])


def _by_head(like: Tensor, length: int) -> Tensor:
    """Room for (B, length, 2, H, D), with each head's keys side by side, which a CPU reads three times as fast."""
    return like.new_empty(len(like), *like.shape[2:4], length, like.shape[4]).movedim(3, 1)


class KeyCache:
    """One self-attention layer's keys and values, for every token that some beam of a sentence holds.

    Beams are never copied when the search reorders them: a mask says which entries each beam may see.
    """

    def __init__(self) -> None:
        self.entries: Tensor | None = None  # (S, capacity, 2, H, D)
        self.places: tuple[Tensor, ...] = ()  # of the coming step's entries: sentences (S, 1) and slots (S, K)
        self.packing: Packing | None = None  # of its rows, if the sentences have unequal numbers of them
        self.used = 0

    def extend(self, new: Tensor, used: int) -> Tensor:
        """Store (S, K, 2, H, D), and return the first `used` slots."""
        if self.entries is None or used > self.entries.shape[1]:
            grown = _by_head(new, max(2 * used, CACHE_SLOTS))
            if self.entries is not None:
                grown[:, : self.used] = self.entries[:, : self.used]
            self.entries = grown
        self.entries[:, self.used : used] = 0  # a mask does not hide a NaN
        self.entries[self.places], self.used = new, used
        return self.entries[:, :used]

    def shrink(self, count: int, holes: Tensor, fillers: Tensor) -> None:
        """Keep `count` sentences, having moved those at `fillers` to `holes`."""
        assert self.entries is not None
        self.entries[holes, : self.used] = self.entries[fillers, : self.used]
        self.entries = self.entries[:count]


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None, causal: bool = False) -> Tensor:
    """Fused attention from (B, Lq, H, D) to (B, L, H, D). Returns (B, Lq, H * D)."""
    queries, keys, values = (tensor.transpose(1, 2) for tensor in (queries, keys, values))
    if queries.is_cpu and queries.dtype == torch.bfloat16:
        return _attend_by_products(queries, keys, values, mask, causal).transpose(1, 2).flatten(2)
    count = queries.shape[2]
    if queries.is_cpu and 0 < count % QUERY_BLOCK < FEWEST_QUERIES and not torch.is_grad_enabled():
        more = (0, 0, 0, FEWEST_QUERIES - count % QUERY_BLOCK)
        queries, mask = F.pad(queries, more), mask if mask is None or mask.shape[2] == 1 else F.pad(mask, more)
    seen = F.scaled_dot_product_attention(queries, keys, values, mask, is_causal=causal)
    return seen.transpose(1, 2)[:, :count].flatten(2)


def _attend_by_products(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, causal: bool) -> Tensor:
    """On a CPU in bfloat16, this is four times as fast as the fused kernel."""
    if causal:
        mask = torch.ones(queries.shape[2], keys.shape[2], dtype=torch.bool).tril()
    logits = (queries * queries.shape[-1] ** -0.5) @ keys.contiguous().mT
    if mask is not None:
        logits = logits.add_(mask if mask.is_floating_point() else torch.where(mask, 0, -torch.inf).to(logits.dtype))
    return logits.softmax(dim=-1) @ values


def memory_of(grid: Tensor, mask: Tensor | None) -> Memory:
    """Keys and values (B, L, 2, H, D), and which are real or what attention adds for each, (B, H or 1, Lq or 1, L)."""
    if torch.is_grad_enabled() or not grid.is_cpu:
        return Memory(grid, mask)
    length, more = grid.shape[1], -grid.shape[1] % KEY_MULTIPLE
    room = _by_head(grid, length + more)
    room[:, :length], room[:, length:] = grid, 0
    mask = torch.ones(len(grid), 1, 1, length, dtype=torch.bool) if mask is None else mask
    added = mask if mask.is_floating_point() else torch.where(mask, 0, -torch.inf).to(grid.dtype)
    return Memory(room, F.pad(added, (0, more), value=-torch.inf))


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int, inner_width: int | None = None, bias: bool = True) -> None:
        super().__init__()
        self.heads = heads
        self.query_key_value = nn.Linear(width, 3 * (inner_width or width), bias)
        self.output = nn.Linear(inner_width or width, width, bias)

    def forward(self, rows: Tensor, packing: Packing, causal: bool = False, bias: Tensor | None = None) -> Tensor:
        """`bias` (1, H, L, L) is added to the attention's logits."""
        grid = packing.pad(self.query_key_value(rows)).unflatten(-1, (3, self.heads, -1))
        # Padding lies to the right, so a causal mask already hides it.
        mask = None if causal else packing.attention_mask
        if bias is not None:
            seen = torch.ones_like(bias[0, 0], dtype=torch.bool).tril() if causal else mask
            mask, causal = (bias if seen is None else bias.where(seen, -torch.inf)).to(grid.dtype), False
        queries, keys, values = grid.unbind(2)
        if not (causal or torch.is_grad_enabled()):
            padded, mask = memory_of(grid[:, :, 1:], mask)
            keys, values = padded.unbind(2)
        return self.output(packing.unpad(attend(queries, keys, values, mask, causal)))

    def step(self, rows: Tensor, cache: KeyCache, visible: Tensor) -> Tensor:
        """One new row for each beam, (S * K, width).

        `visible` (S, K, entries) marks each beam's own history. Or, as (S, H, K, entries), it adds to the logits.
        """
        mask = visible[:, None] if visible.ndim == 3 else visible
        sentences, _, beams, entries = mask.shape
        new = self.query_key_value(rows)
        new = (cache.packing.pad(new) if cache.packing else new).view(sentences, beams, 3, self.heads, -1)
        keys, values = cache.extend(new[:, :, 1:], entries).unbind(2)
        seen = attend(new[:, :, 0], keys, values, mask)
        return self.output(cache.packing.unpad(seen) if cache.packing else seen.flatten(0, 1))


class CrossAttention(nn.Module):
    def __init__(
        self, width: int, heads: int, source_width: int | None = None, inner_width: int | None = None, bias: bool = True
    ) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, inner_width or width, bias)
        self.key_value = nn.Linear(source_width or width, 2 * (inner_width or width), bias)
        self.output = nn.Linear(inner_width or width, width, bias)

    def memorize(self, source: Tensor, packing: Packing) -> Memory:
        return memory_of(packing.pad(self.key_value(source)).unflatten(-1, (2, self.heads, -1)), packing.attention_mask)

    def forward(self, rows: Tensor, readers: Packing, memory: Memory) -> Tensor:
        """`readers` groups the rows by the sequence of `memory` that they read, so that sharing one copies nothing."""
        return self.output(self.attend_to(rows, readers, memory))

    def attend_to(self, rows: Tensor, readers: Packing, memory: Memory) -> Tensor:
        queries = readers.pad(self.query(rows)).unflatten(-1, (self.heads, -1))
        keys, values = memory.keys_values.unbind(2)
        return readers.unpad(attend(queries, keys, values, memory.mask))


class FeedForward(nn.Module):
    def __init__(
        self,
        width: int,
        hidden: int,
        activation: Callable[[Tensor], Tensor],
        dropout: float = 0,
        gated: bool = False,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.expand = nn.Linear(width, hidden * (1 + gated), bias)
        self.activation, self.gated = activation, gated
        self.dropout = Dropout(dropout)
        self.contract = nn.Linear(hidden, width, bias)

    def forward(self, rows: Tensor) -> Tensor:
        if self.gated:
            gates, values = self.expand(rows).chunk(2, dim=-1)
            return self.contract(self.dropout(self.activation(gates) * values))
        return self.contract(self.dropout(self.activation(self.expand(rows))))


class Dropout(nn.Dropout):
    """On a CPU, where random numbers are dear, each 64-bit draw decides four elements."""

    def forward(self, rows: Tensor) -> Tensor:
        if not (self.training and self.p) or rows.device.type != "cpu":
            return super().forward(rows)
        draws = torch.empty((rows.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        kept = draws.view(torch.int16)[: rows.numel()].view(rows.shape) >= round(self.p * 2**16) - 2**15
        return rows * kept.view(torch.uint8).to(rows.dtype).mul_(1 / (1 - self.p))


class Residual(nn.Module):
    """The skip connection, dropout and LayerNorm around a sublayer."""

    def __init__(self, width: int, dropout: float, pre_norm: bool, norm: nn.Module | None = None) -> None:
        super().__init__()
        self.norm = norm or nn.LayerNorm(width)
        self.dropout = Dropout(dropout)
        self.pre_norm = pre_norm

    def forward(self, rows: Tensor, sublayer: Callable[..., Tensor], *arguments: object) -> Tensor:
        if self.pre_norm:
            return rows + self.dropout(sublayer(self.norm(rows), *arguments))
        return self.norm(rows + self.dropout(sublayer(rows, *arguments)))
