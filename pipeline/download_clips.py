"""Try once to download each new clip of one shard into the shared cache.

python pipeline/download_clips.py --wanted results/paper/clips/vatex/wanted.json --shard 0 --shards 16 \
    --cache results/cache/downloads --download '{"url": ...}' --stall-seconds 120 --tried tried/0
"""

from pathlib import Path

from vidgloss.artifacts.files import write_text
from vidgloss.cli.stage import run_stage
from vidgloss.media.downloads import Downloads
from vidgloss.media.listings import in_shard, read_wanted
from vidgloss.settings.video import DownloadSettings


def main(
    wanted: Path, shard: int, shards: int, cache: Path, download: DownloadSettings, stall_seconds: float, tried: Path
) -> None:
    clips = [clip for clip in read_wanted(wanted) if in_shard(clip.media_id, shard, shards)]
    Downloads(cache, download, stall_seconds).first_pass(clips)
    write_text(tried, "".join(f"{clip.media_id}\n" for clip in clips))


if __name__ == "__main__":
    run_stage(main)
