"""A feature store, or a .npy file. Only a few thousand rows are ever read."""

from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidgloss.artifacts.arrays import open_array
from vidgloss.artifacts.features import FeatureStore
from vidgloss.inspection.layout import Blocks, counted, evenly, facts, grid, spread

PLACES, ROWS_AT_A_PLACE = 32, 64


def store(folder: Path) -> Blocks:
    features = FeatureStore(folder)
    spec, lengths = features.spec, features.lengths
    summary = {
        "encoder": spec.encoder,
        "weights": spec.weights,
        "computed in": spec.precision or "an unrecorded precision",
        "shape": f"{len(features.rows):,} rows × {spec.width}, float16, {features.rows.nbytes / 1e6:,.1f} MB",
        "rate": f"{1 / spec.seconds_per_row:.4g} rows a second ({spec.seconds_per_row:g} s a row)",
        "videos": len(lengths),
        "seconds a video": spread(rows * spec.seconds_per_row for rows in lengths.values()),
        **_norms(features.rows),
        "models read them": "at unit length" if spec.unit_length else "as they are",
    }
    yield facts("Features", summary)
    yield counted("Videos without features", Counter(features.missing.values()))
    yield grid("Samples", ["media id", "rows"], evenly(list(lengths.items())))


def array(path: Path) -> Blocks:
    values = open_array(path)
    rows = values[0] if values.ndim == 3 and len(values) == 1 else values  # VATEX's I3D files have a leading axis
    measured = _norms(rows) if rows.ndim == 2 and rows.dtype.kind in "fiu" else {}
    yield facts("Array", {"shape": " × ".join(map(str, values.shape)), "type": str(values.dtype), **measured})


def _norms(rows: NDArray) -> dict[str, str | int | None]:
    if not rows.size:
        return {}
    firsts = evenly(range(0, len(rows), ROWS_AT_A_PLACE), PLACES)
    sample = np.concatenate([rows[first : first + ROWS_AT_A_PLACE] for first in firsts], dtype=np.float64)
    norms = np.linalg.norm(sample, axis=1)
    finite = np.isfinite(norms)
    return {
        "norms": spread(norms[finite].tolist()),
        "rows measured": len(sample),
        "of them all zero": int((norms == 0).sum()) or None,
        "of them not finite": int((~finite).sum()) or None,
    }
