"""Which rows of the cache's first revision are right, and so need not be encoded again.

That revision read each kind's first track, lost delays, squashed a picture that changed shape, judged by a file's
suffix whether it could seek, and took a failed read for the file's end.
"""

from math import inf
from pathlib import Path

from vidgloss.media.decoding import Source
from vidgloss.media.encoders import Encoder
from vidgloss.media.faults import MediaError, PassingFault
from vidgloss.media.layout import PICTURE, UNINDEXED_FORMATS, has_one_shape, layout_of

SUFFIXES_READ_WITHOUT_SEEKING = (".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".vob")
SHORTFALL_SECONDS = 1  # one stream may end a little before the other


def were_read_rightly(rows: int, source: Source, encoder: Encoder, stall_seconds: float) -> bool:
    """False where in doubt, which costs only the time to encode the same rows."""
    path, kind = Path(source.path), encoder.decoding.kind
    try:
        layout = layout_of(path, stall_seconds)
    except PassingFault:
        raise
    except MediaError:
        return False
    seek = 0 if path.suffix.lower() in SUFFIXES_READ_WITHOUT_SEEKING else source.start
    end = min(source.end or inf, layout.seconds or inf)
    return (
        layout.tracks.get(kind) == 0
        and not any(layout.delays.values())
        and not (seek and layout.format in UNINDEXED_FORMATS)
        and (rows + 1) * encoder.spec.seconds_per_row + SHORTFALL_SECONDS >= end - source.start
        and (kind != PICTURE or has_one_shape(path, layout, seek, source.end, stall_seconds))
    )
