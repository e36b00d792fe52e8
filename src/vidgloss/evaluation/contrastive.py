"""Contrastive accuracy as CoMMuTE defines it: how often the right translation has a lower perplexity than the wrong."""

import numpy as np
from numpy.typing import ArrayLike

from vidgloss.errors import UserError
from vidgloss.evaluation.scoring import Score

SIGNATURE = "commute|perplexity:per-token|end-token:yes|ties:wrong"


def contrastive_score(right: ArrayLike, wrong: ArrayLike) -> Score:
    """From each translation's mean log-probability for a token, which is minus the logarithm of its perplexity."""
    if not np.isfinite(both := np.array([right, wrong], float)).all():
        raise UserError("The model gives some translations no finite probability. Check its weights.")
    hits = 100 * (both[0] > both[1])
    return Score(float(hits.mean()), SIGNATURE, [[hit, 1] for hit in hits.tolist()])
