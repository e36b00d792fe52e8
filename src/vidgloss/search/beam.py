"""Beam search over a batch of sentences, for any model. A beam of one is greedy decoding.

Shapes: S sentences still being decoded, K beams each.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vidgloss.search.logits import Logits


class State(Protocol):
    def select_beams(self, parents: Tensor) -> None:
        """Beam k of sentence s now continues that sentence's beam `parents[s, k]`. K may change."""

    def select_sentences(self, kept: NDArray[np.int64]) -> None:
        """Sentence s is now the one that was at `kept[s]`. The others are finished."""


class Hypothesis(NamedTuple):
    tokens: list[int]  # without the start and end tokens
    score: float  # the mean log-probability of its tokens, the end token included


def beam_search[StateT: State](
    step: Callable[[Tensor, StateT], Logits], state: StateT, limits: Tensor, *, beam: int, start: int, end: int
) -> list[Hypothesis]:
    """The best hypothesis of each sentence."""
    return [found[0] for found in best_hypotheses(step, state, limits, beam=beam, start=start, end=end)]


@torch.no_grad()
def best_hypotheses[StateT: State](
    step: Callable[[Tensor, StateT], Logits],
    state: StateT,
    limits: Tensor,
    *,
    beam: int,
    start: int,
    end: int,
    keep: int = 1,
    forced: int = 0,
) -> list[list[Hypothesis]]:
    """Each sentence's `keep` best hypotheses, best first. `keep` is at most `beam`.

    `step` takes the last tokens (S, K) to the next ones' logits; K is 1 at first. `limits` (S,), on the
    model's device, gives each sentence's most tokens. A sentence is finished when it has `beam` complete
    hypotheses and its best open one scores below them all. `forced` tokens were written before, with certainty.
    """
    count, device = len(limits), limits.device
    best_scores = torch.full((count, keep), -torch.inf, device=device)
    best_tokens = torch.full((count, keep, int(limits.max())), end, device=device)

    active = torch.arange(count, device=device)
    tokens = torch.full((count, 1, 1), start, device=device)  # (S, K, length)
    totals = torch.zeros(count, 1, device=device)  # (S, K) summed log-probabilities
    complete = torch.full((count, beam), -torch.inf, device=device)  # the scores of the best complete hypotheses

    for length in range(1, best_tokens.shape[2] + 1):
        totals, parents, words = _best_extensions(step(tokens[:, :, -1], state), totals, beam)
        tokens = torch.cat([tokens.take_along_dim(parents[:, :, None], dim=1), words[:, :, None]], dim=2)
        ends = (words == end) | (limits <= length)[:, None]

        scores = (totals / (length + forced)).masked_fill(~ends, -torch.inf)[:, :beam]
        complete = torch.cat([complete, scores], dim=1).topk(beam).values
        ranked, which = torch.cat([best_scores[active], scores], dim=1).sort(dim=1, descending=True, stable=True)
        rivals = torch.cat([best_tokens[active, :, :length], tokens[:, :beam, 1:]], dim=1)
        best_scores[active] = ranked[:, :keep]
        best_tokens[active, :, :length] = rivals.take_along_dim(which[:, :keep, None], dim=1)

        totals, open_ = totals.masked_fill(ends, -torch.inf).topk(min(beam, totals.shape[1]))
        tokens = tokens.take_along_dim(open_[:, :, None], dim=1)
        state.select_beams(parents.take_along_dim(open_, dim=1))

        going = (totals[:, 0] / (length + forced) > complete[:, -1]).cpu().numpy()
        if not going.any():
            break
        if not going.all():
            kept = fill_holes(going)
            state.select_sentences(kept)
            rows = torch.from_numpy(kept).to(device)
            active, tokens, totals, complete, limits = (x[rows] for x in (active, tokens, totals, complete, limits))

    return [
        [
            Hypothesis(row[: row.index(end)] if end in row else row, score)
            for rank, (row, score) in enumerate(zip(rows, scores, strict=True))
            if not rank or score > -torch.inf
        ]
        for rows, scores in zip(best_tokens[:, :, :length].tolist(), best_scores.tolist(), strict=True)
    ]


def _best_extensions(logits: Logits, totals: Tensor, beam: int) -> tuple[Tensor, Tensor, Tensor]:
    """The totals, parent beams and new tokens of each sentence's 2K best candidates, of which at most K can end."""
    per_beam = min(beam + 1, len(logits.weight))
    log_probabilities, words = logits.best(per_beam)
    candidates = (totals[:, :, None] + log_probabilities).flatten(1)
    totals, chosen = candidates.topk(min(2 * beam, candidates.shape[1]))
    return totals, chosen // per_beam, words.flatten(1).take_along_dim(chosen, dim=1)


def fill_holes(going: NDArray[np.bool_]) -> NDArray[np.int64]:
    """The unfinished sentences, with the last ones in the places of the finished, so that few caches have to move."""
    kept = np.arange(going.sum())
    kept[~going[: len(kept)]] = len(kept) + np.flatnonzero(going[len(kept) :])
    return kept
