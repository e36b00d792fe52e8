"""The demo's generated stand-ins for the data sets. Each function is a stage.

python pipeline/demo_inputs.py generate_events --seed 1 --videos results/demo/inputs/activitynet/videos
"""

from pathlib import Path

from vidgloss.cli.stage import run_stage
from vidgloss.demo import events
from vidgloss.demo.translation import generate_mad, generate_msrvtt, generate_subtitles, generate_vatex
from vidgloss.media.encoders import load_encoder


def generate_pretraining(
    mad: Path, features: Path, translations: Path, english: Path, chinese: Path, msrvtt: Path, encoder: str, seed: int
) -> None:
    """Generate the demo's stand-ins for MAD, OpenSubtitles and MSR-VTT, in their published formats."""
    generate_mad(mad, features, translations, load_encoder(encoder), seed)
    generate_subtitles(english, chinese, seed)
    generate_msrvtt(msrvtt, seed)


def generate_events(seed: int, videos: Path) -> None:
    """Generate the demo's stand-in for ActivityNet Captions: videos with sound, and three annotation files."""
    events.generate_events(videos.parent, seed)


if __name__ == "__main__":
    run_stage(generate_vatex, generate_pretraining, generate_events)
