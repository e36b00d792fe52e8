"""From a list of wanted clips to their features. Each function is a stage.

python pipeline/clips.py find_videos --wanted wanted.json --folder my/clips --videos found.json
"""

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path

from vidgloss.artifacts.features import write_features
from vidgloss.artifacts.files import write_json, write_text
from vidgloss.catalog.encoders import AUTO
from vidgloss.cli.stage import run_stage
from vidgloss.errors import UserError
from vidgloss.media import video_folder
from vidgloss.media.decoding import MediaError, Source
from vidgloss.media.downloads import Downloads
from vidgloss.media.encoders import encoder_spec, load_encoder
from vidgloss.media.feature_cache import extract_to_cache, read_cached_rows
from vidgloss.media.feature_precision import common_precision
from vidgloss.media.listings import in_shard, precision_of_rows, read_wanted, read_whereabouts, write_whereabouts
from vidgloss.settings.video import DownloadSettings

logger = logging.getLogger("vidgloss")


def download_clips(
    wanted: Path, shard: int, shards: int, cache: Path, download: DownloadSettings, stall_seconds: float, tried: Path
) -> None:
    """Try once to download each new clip of one shard into the shared cache."""
    clips = [clip for clip in read_wanted(wanted) if in_shard(clip.media_id, shard, shards)]
    Downloads(cache, download, stall_seconds).first_pass(clips)
    write_text(tried, "".join(f"{clip.media_id}\n" for clip in clips))


def finish_downloads(wanted: Path, cache: Path, download: DownloadSettings, stall_seconds: float, videos: Path) -> None:
    """Retry the downloads that failed for a passing reason, and record where each clip lies or why it is gone."""
    write_whereabouts(videos, Downloads(cache, download, stall_seconds).last_pass(read_wanted(wanted)))


def find_videos(wanted: Path, folder: Path, videos: Path, stills: bool = False) -> None:
    """Record which file in the user's folder holds each clip. With --stills true, images count too."""
    write_whereabouts(videos, video_folder.find_videos(read_wanted(wanted), folder, stills))


def fetch_clip_weights(encoder: str, receipt: Path) -> None:
    """Download an encoder's weights, so that the nodes that extract features need no network."""
    write_text(receipt, "".join(f"{path}\n" for path in load_encoder(encoder).fetch()))


def extract_features(
    videos: Path,
    shard: int,
    shards: int,
    encoder: str,
    stall_seconds: float,
    threads: int,
    cache: Path,
    rows: Path,
    precision: str = AUTO,
) -> None:
    """Extract the features of one shard's clips into the shared cache, and record which file holds each clip's rows."""
    clips = {name: place for name, place in read_whereabouts(videos).items() if in_shard(name, shard, shards)}
    if sources := [place for place in clips.values() if isinstance(place, Source)]:
        clips |= extract_to_cache(sources, model := load_encoder(encoder), cache, stall_seconds, threads, precision)
    write_whereabouts(rows, clips, model.precision if sources else None)


def store_features(wanted: Path, rows: list[Path], encoder: str, features: Path, missing: Path) -> None:
    """Gather the shards' rows into one feature store, and list the clips that have none."""
    shards = {shard: read_whereabouts(shard) for shard in rows}
    places = {name: place for clips in shards.values() for name, place in clips.items()}
    filled = [shard for shard, clips in shards.items() if any(isinstance(place, Source) for place in clips.values())]
    remedy = f"Delete {rows[0].parent} and run again."
    precision = common_precision(((shard, precision_of_rows(shard)) for shard in filled), remedy)
    failures = {}
    with write_features(features, replace(encoder_spec(encoder), precision=precision)) as store:
        for clip in read_wanted(wanted):
            if isinstance(place := places[clip.media_id], MediaError):
                store.skip(clip.media_id, place.reason)
                failures[clip.media_id] = {"reason": place.reason, "detail": place.detail}
            elif (cached := read_cached_rows(Path(place.path))) is not None:
                store.add(clip.media_id, cached)
            else:
                raise UserError(f"{place.path} is damaged or gone. {remedy}")
    write_json(missing, failures)
    logger.info("%d of %d clips have features.", len(store.lengths), len(places))
    for reason, count in Counter(store.missing.values()).most_common():
        logger.info("%d left out: %s", count, reason)


if __name__ == "__main__":
    run_stage(download_clips, finish_downloads, find_videos, fetch_clip_weights, extract_features, store_features)
