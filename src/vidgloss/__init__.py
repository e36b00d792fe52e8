"""Video-guided translation and low-latency video captioning."""

from vidgloss.api import load_model, read_corpus, read_features, read_predictions, read_table
from vidgloss.errors import UserError

__all__ = ["UserError", "load_model", "read_corpus", "read_features", "read_predictions", "read_table"]
