"""Greedy search from the tokens that each sentence has written, for as long as each wants more."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vidgloss.artifacts.tokens import START, Sentences
from vidgloss.inference.decoder import Decoder, GuidedState
from vidgloss.nn.network import Inputs
from vidgloss.nn.packing import Packed, Packing, to_device
from vidgloss.nn.resuming import ResumedState
from vidgloss.search.beam import fill_holes
from vidgloss.search.logits import Logits


class Growing(Protocol):
    tokens: list[int]

    def take(self, token: int, log_probability: float) -> bool:
        """Is given the next token, and says whether it wants another."""


@torch.no_grad()
def extend(decoder: Decoder, inputs: Inputs, drafts: Sequence[Growing], boundaries: Tensor) -> None:
    """A draft that has tokens goes on with one of the `boundaries`, so that its last word stays as it is.

    A network that `resumes` reads all those tokens in one pass. Any other is fed them step by step.
    """
    device, written = decoder.device, Sentences.of([draft.tokens for draft in drafts])
    active, fed = np.arange(len(drafts)), np.ones(len(drafts), np.int64)  # with START
    with decoder.arithmetic():
        state = decoder.start(inputs)
        if decoder.network.resumes:
            previous, fed = Packed.gather(written.ids, written.first, written.lengths, device), written.lengths.copy()
            logits = decoder.step(previous.values[:, None], state := _resumed(state, previous.packing))
            logits = _of_rows(logits, fed.cumsum() - 1)
        else:
            logits = decoder.step(torch.full((len(drafts), 1), START, device=device), state)
        while True:
            lengths, going = written.lengths[active], np.ones(len(active), bool)
            tokens = written.ids[written.first[active] + np.minimum(fed, lengths)].astype(np.int64)
            if len(free := np.flatnonzero(fed >= lengths)):
                after_word = (fed == lengths)[free] & (lengths[free] > 1)
                scores, tokens[free] = _best(_of_rows(logits, free), after_word, boundaries)
                choices = zip(active[free].tolist(), tokens[free].tolist(), scores.tolist(), strict=True)
                going[free] = [drafts[number].take(token, score) for number, token, score in choices]
            if not going.any():
                return
            kept = fill_holes(going)
            if not going.all():
                state.select_sentences(kept)
            active, fed = active[kept], fed[kept] + 1
            logits = decoder.step(to_device(tokens[kept, None], device), state)


def _resumed(state: Any, written: Packing) -> Any:
    if isinstance(state, GuidedState):
        return GuidedState(ResumedState(state.seeing, written), ResumedState(state.blind, written))
    return ResumedState(state, written)


def _of_rows(logits: Logits, rows: NDArray[np.int64]) -> Logits:
    return logits._replace(rows=logits.rows[to_device(rows, logits.rows.device)])


def _best(logits: Logits, after_word: NDArray[np.bool_], boundaries: Tensor) -> tuple[NDArray, NDArray[np.int64]]:
    """Each row's best token that is allowed, and its log-probability."""
    scores, tokens = (part.flatten() for part in logits.best(1))
    if len(barred := np.flatnonzero(after_word & ~boundaries[tokens].cpu().numpy())):
        every = _of_rows(logits, barred).whole().flatten(0, 1).float().log_softmax(dim=1)
        rows = to_device(barred, tokens.device)
        scores[rows], tokens[rows] = every.where(boundaries[: every.shape[1]], -torch.inf).max(dim=1)
    return scores.cpu().numpy(), tokens.cpu().numpy()
