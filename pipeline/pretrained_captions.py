"""A published image-text model in the captioning study. Each function is a stage.

python pipeline/pretrained_captions.py fetch_captioner --model hf:OWNER/NAME --receipt fetched.txt
"""

import logging
from collections import defaultdict
from pathlib import Path

from tqdm import tqdm

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.artifacts.files import content_digest, digest, write_text
from vidgloss.artifacts.journal import Journal
from vidgloss.artifacts.predictions import read_predictions, write_predictions
from vidgloss.artifacts.published import published_model
from vidgloss.cli.stage import run_stage
from vidgloss.inference.drafts import speaker_of
from vidgloss.inference.events import Events, read_events
from vidgloss.inference.systems import write_systems
from vidgloss.media.decoding import Source
from vidgloss.media.listings import in_shard, read_whereabouts
from vidgloss.settings.captioning import PretrainedSettings

logger = logging.getLogger("vidgloss")

SPLITS = ("validation", "test")


def fetch_captioner(model: str, receipt: Path) -> None:
    """Download the model and record its folder, so that the nodes that run it need no network."""
    write_text(receipt, str(published_model(model).folder.absolute()))


def draft_captions(
    receipt: Path,
    corpus: Path,
    videos: Path,
    asking: PretrainedSettings,
    precision: str,
    shard: int,
    shards: int,
    revision: int,
    cache: Path,
    drafts: Path,
) -> None:
    """Ask the model at every poll of one shard's held-out events. Each video's answers go to the cache at once."""
    by_video = defaultdict(list)
    for split in SPLITS:
        for event in read_events(Corpus(corpus), split):
            if in_shard(event["media_id"], shard, shards):
                by_video[event["media_id"]].append((f"{split}/{event['id']}", (event["start"], event["end"])))
    rows = []
    if by_video:
        from vidgloss.inference.published_captioner import PublishedCaptioner

        captioner, sources = PublishedCaptioner(receipt.read_text("utf-8"), precision), read_whereabouts(videos)
        journal = Journal(cache / digest(captioner.identity, asking.prompt, asking.interval, revision))
        for name, events in tqdm(by_video.items(), unit="video", disable=None):
            source, spans = sources[name], sorted({span for _, span in events})
            assert isinstance(source, Source) and source.file, "an event without its video was dropped"
            if (key := digest(content_digest(source.file), source.start, source.end, spans)) not in journal.entries:
                journal.record({key: captioner.drafts(source, spans, asking.prompt, asking.interval)})
            found = dict(zip(spans, journal.entries[key], strict=True))
            rows += [{"id": event_id, "drafts": found[span]} for event_id, span in events]
    write_predictions(drafts, rows, {"holds": "the time and the caption of each poll", "model": asking.model})


def choose_drafts(
    drafts: list[Path],
    corpus: Path,
    video: Path,
    policies: list[str],
    latencies: list[float],
    curve: list[float],
    predictions: Path,
    audio: Path | None = None,
) -> None:
    """As predict_captions.py. The features are for policies that read them."""
    found = {row["id"]: row["drafts"] for shard in drafts for row in read_predictions(shard)}
    if blind := sum(not each for each in found.values()):
        logger.warning("%d events begin after their video's last frame, and get an empty caption.", blind)
    stores = {name: FeatureStore(folder) for name, folder in {"video": video, "audio": audio}.items() if folder}
    speakers = []
    for split in SPLITS:
        events = Events(read_events(Corpus(corpus), split), stores)
        speakers.append(speaker_of(events, {row["id"]: found[f"{split}/{row['id']}"] for row in events.rows}))
    write_systems(predictions, speakers[0], speakers[1], policies, latencies, curve)


if __name__ == "__main__":
    run_stage(fetch_captioner, draft_captions, choose_drafts)
