"""MSR-VTT's training captions, which serve only to compare lexical richness."""

from pathlib import Path

from vidgloss.artifacts.corpus import write_corpus
from vidgloss.artifacts.files import read_json
from vidgloss.errors import UserError
from vidgloss.experiments.sources import MSRVTT_NAMES


def write_msrvtt(folder: Path, annotations: Path) -> None:
    """The captions of the training videos, in the order of the file's `sentences`."""
    data = read_json(annotations, *MSRVTT_NAMES)
    try:
        spans = {
            video["video_id"]: {"start": video.get("start time", 0), "end": video.get("end time", 0)}
            for video in data["videos"]
            if video["split"] == "train"
        }
        rows = [
            {"id": str(row["sen_id"]), "media_id": row["video_id"], **spans[row["video_id"]], "en": row["caption"]}
            for row in data["sentences"]
            if row["video_id"] in spans
        ]
    except KeyError, TypeError:
        rows = []
    if not rows:
        raise UserError(f"{annotations} holds no MSR-VTT training captions. Replace it with {MSRVTT_NAMES[0]}.")
    with write_corpus(folder, "msrvtt", ["en"], ["train"]) as corpus:
        corpus.add("train", rows)
