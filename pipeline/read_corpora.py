"""From a data set's files, or a user's, to a corpus as it is given. Each function is a stage.

python pipeline/read_corpora.py prepare_mad --annotations MAD_train.json --corpus corpora/nominal/mad
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus, write_corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.cli.stage import run_stage
from vidgloss.corpora import vatex
from vidgloss.corpora.activitynet import read_splits, write_timed_captions
from vidgloss.corpora.held_out import held_out_later
from vidgloss.corpora.mad import write_nominal_mad
from vidgloss.corpora.msrvtt import write_msrvtt
from vidgloss.corpora.multi30k import write_multi30k
from vidgloss.corpora.opensubtitles import write_opensubtitles
from vidgloss.corpora.own import write_given
from vidgloss.corpora.splits import check_captions
from vidgloss.errors import UserError
from vidgloss.media.listings import WantedClip, write_wanted
from vidgloss.settings.own import Layout


def prepare_vatex(
    validation: Path, held_out_share: float, seed: int, corpus: Path, training: Path | None = None
) -> None:
    """Read VATEX's annotations into a corpus with seeded splits, before any clip is dropped for lack of video."""
    training_clips = vatex.read_clips(training, vatex.TRAINING_FILE) if training else None
    validation_clips = vatex.read_clips(validation, vatex.VALIDATION_FILE)
    with write_corpus(corpus, "vatex", vatex.LANGUAGES, vatex.SPLITS) as writer:
        vatex.add_clips(writer, training_clips, validation_clips, held_out_share, seed)


def list_vatex_clips(validation: Path, wanted: Path, training: Path | None = None) -> None:
    """List the clips that VATEX's annotations name, whatever their split, so a new seed repeats no video work."""
    clips = vatex.read_clips(training, vatex.TRAINING_FILE) if training else []
    clips += vatex.read_clips(validation, vatex.VALIDATION_FILE)
    write_wanted(wanted, dict.fromkeys(WantedClip(c.video_id, c.youtube_id, c.start, c.end) for c in clips))


def prepare_opensubtitles(
    english: Path, chinese: Path, validation_share: float, seed: int, corpus: Path, followed_by: Path | None = None
) -> None:
    """Split OpenSubtitles' two text files, zipped or not, into a training and a validation set."""
    write_opensubtitles(corpus, english, chinese, validation_share, seed, held_out_later("opensubtitles", followed_by))


def prepare_mad(annotations: Path, corpus: Path) -> None:
    """Read MAD's training annotations, version 1 (JSON) or 2 (CSV), as an unfiltered English corpus."""
    write_nominal_mad(corpus, annotations)


def prepare_msrvtt(annotations: Path, corpus: Path) -> None:
    """Read MSR-VTT's training captions, from the official file or the repackaged archive."""
    write_msrvtt(corpus, annotations)


def prepare_activitynet(annotations: list[Path], video: Path, corpus: Path, audio: Path | None = None) -> None:
    """Turn ActivityNet's annotations into a corpus of the events that have features, and count the rest."""
    sound = FeatureStore(audio) if audio else None
    write_timed_captions(corpus, "activitynet", read_splits(annotations), FeatureStore(video), sound)


def list_activitynet_videos(annotations: list[Path], wanted: Path) -> None:
    """List the videos that ActivityNet's annotations name."""
    videos = dict.fromkeys(video for split in read_splits(annotations).values() for video in split)
    write_wanted(wanted, (WantedClip(video, video.removeprefix("v_")) for video in videos))


def prepare_multi30k(
    name: str,
    languages: list[str],
    train: list[Path],
    validation: list[Path],
    test: list[Path],
    corpus: Path,
    wanted: Path,
) -> None:
    """Read Multi30k's official splits, each as its list of images and then its two texts, and list the images."""
    images = write_multi30k(corpus, name, languages, {"train": train, "validation": validation, "test": test})
    write_wanted(wanted, (WantedClip(image, image) for image in images))


def read_own_corpus(layout: Layout, corpus: Path, wanted: Path) -> None:
    """Copy a user's files into a corpus as they are, and list its videos. A new seed repeats neither."""
    videos = write_given(corpus, layout)
    if "video" in layout.columns and not videos:
        raise UserError(f"No row of {layout.name} names a video. Check corpora.{layout.name}.columns.video.")
    if not layout.languages:
        check_captions(Corpus(corpus))
    write_wanted(wanted, (WantedClip(video, video) for video in videos))


if __name__ == "__main__":
    run_stage(
        prepare_vatex,
        list_vatex_clips,
        prepare_opensubtitles,
        prepare_mad,
        prepare_msrvtt,
        prepare_activitynet,
        list_activitynet_videos,
        prepare_multi30k,
        read_own_corpus,
    )
