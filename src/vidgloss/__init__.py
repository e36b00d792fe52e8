"""Video-guided translation and low-latency video captioning."""

import os

from vidgloss.api import load_model, read_corpus, read_features, read_predictions, read_table, score_contrastive
from vidgloss.errors import UserError

__all__ = [
    "UserError",
    "load_model",
    "read_corpus",
    "read_features",
    "read_predictions",
    "read_table",
    "score_contrastive",
]

# PyTorch's threads would spin for milliseconds at each wait, and on a busy machine keep the one that they wait for from
# its core. OpenMP reads this as PyTorch loads, and jobs inherit it.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
