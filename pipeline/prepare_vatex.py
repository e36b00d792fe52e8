"""Read VATEX's annotations into a corpus with seeded splits, before any clip is dropped for lack of video.

python pipeline/prepare_vatex.py --validation resources/vatex/vatex_validation_v1.0.json \
    --held-out-share 0.06 --seed 1 --corpus results/paper/corpora/nominal/vatex
"""

from pathlib import Path

from vidgloss.artifacts.corpus import write_corpus
from vidgloss.cli.stage import run_stage
from vidgloss.corpora import vatex


def main(validation: Path, held_out_share: float, seed: int, corpus: Path, training: Path | None = None) -> None:
    training_clips = vatex.read_clips(training, vatex.TRAINING_FILE) if training else None
    validation_clips = vatex.read_clips(validation, vatex.VALIDATION_FILE)
    with write_corpus(corpus, "vatex", vatex.LANGUAGES, vatex.SPLITS) as writer:
        vatex.add_clips(writer, training_clips, validation_clips, held_out_share, seed)


if __name__ == "__main__":
    run_stage(main)
