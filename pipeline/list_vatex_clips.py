"""List the clips that VATEX's annotations name. The list ignores the splits, so a new seed repeats no video work.

python pipeline/list_vatex_clips.py --validation resources/vatex/vatex_validation_v1.0.json \
    --wanted results/paper/clips/vatex/wanted.json
"""

from pathlib import Path

from vidgloss.cli.stage import run_stage
from vidgloss.corpora import vatex
from vidgloss.media.listings import WantedClip, write_wanted


def main(validation: Path, wanted: Path, training: Path | None = None) -> None:
    clips = vatex.read_clips(training, vatex.TRAINING_FILE) if training else []
    clips += vatex.read_clips(validation, vatex.VALIDATION_FILE)
    write_wanted(wanted, dict.fromkeys(WantedClip(c.video_id, c.youtube_id, c.start, c.end) for c in clips))


if __name__ == "__main__":
    run_stage(main)
