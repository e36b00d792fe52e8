"""Extract the features of one shard's clips into the shared cache, and record which file holds each clip's rows.

python pipeline/extract_features.py --videos results/paper/clips/vatex/videos.json --shard 0 --shards 16 \
    --encoder clip-l14 --stall-seconds 120 --threads 8 --cache results/cache/features --rows rows/0.json
"""

from pathlib import Path

from vidgloss.cli.stage import run_stage
from vidgloss.media.decoding import Source
from vidgloss.media.encoders import load_encoder
from vidgloss.media.feature_cache import extract_to_cache
from vidgloss.media.listings import in_shard, read_whereabouts, write_whereabouts


def main(
    videos: Path, shard: int, shards: int, encoder: str, stall_seconds: float, threads: int, cache: Path, rows: Path
) -> None:
    clips = {name: place for name, place in read_whereabouts(videos).items() if in_shard(name, shard, shards)}
    if sources := [place for place in clips.values() if isinstance(place, Source)]:
        clips |= extract_to_cache(sources, load_encoder(encoder), cache, stall_seconds, threads)
    write_whereabouts(rows, clips)


if __name__ == "__main__":
    run_stage(main)
