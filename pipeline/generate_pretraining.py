"""Generate the demo's stand-ins for MAD, OpenSubtitles and MSR-VTT, in their published formats.

    python pipeline/generate_pretraining.py --mad MAD_train.json --features mad.h5 --translations mad.tsv \
        --english subtitles.en --chinese subtitles.zh_cn --msrvtt msrvtt.json --encoder clip-b32 --seed 1
"""

from pathlib import Path

from vidgloss.cli.stage import run_stage
from vidgloss.demo.translation import generate_mad, generate_msrvtt, generate_subtitles
from vidgloss.media.encoders import load_encoder


def main(
    mad: Path, features: Path, translations: Path, english: Path, chinese: Path, msrvtt: Path, encoder: str, seed: int
) -> None:
    generate_mad(mad, features, translations, load_encoder(encoder), seed)
    generate_subtitles(english, chinese, seed)
    generate_msrvtt(msrvtt, seed)


if __name__ == "__main__":
    run_stage(main)
