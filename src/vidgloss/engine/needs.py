"""What a job of each stage in `pipeline/` asks for. The figures are for the papers' data and models."""

from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Needs:
    gigabytes: float  # of main memory
    minutes: int = 0
    gpu: bool = False
    network: bool = False  # its rule has the stage's name, and runs on the submitting host without a time limit
    resumes: bool = False  # it saves its state in resume/ beside its model, and so may take any number of time limits
    kept: bool = False  # its result is dear, and is kept under a key of its inputs. A training makes its own key

    def in_miniature(self) -> Needs:
        """For a generated study."""
        return replace(self, gigabytes=min(self.gigabytes, 3), minutes=min(self.minutes, 30))


LIGHT = Needs(1, 15)

NEEDS = {
    # The network
    "fetch": Needs(1, network=True),
    "fetch_clip_weights": Needs(2, network=True),
    "fetch_captioner": Needs(2, network=True),
    "fetch_translator": Needs(8, network=True),
    "download_clips": Needs(1, network=True),
    "finish_downloads": Needs(1, network=True),
    "translate_mad": Needs(2, network=True),
    "set_up_comet": Needs(8, network=True),
    # Corpora
    "generate_vatex": LIGHT,
    "generate_events": LIGHT,
    "generate_pretraining": Needs(3, 30, gpu=True),
    "list_vatex_clips": LIGHT,
    "list_activitynet_videos": LIGHT,
    "prepare_vatex": Needs(2, 15),
    "prepare_opensubtitles": Needs(4, 60),
    "prepare_msrvtt": LIGHT,
    "prepare_multi30k": LIGHT,
    "prepare_mad": Needs(2, 15),
    "prepare_activitynet": Needs(2, 15),
    "import_mad_translations": Needs(2, 15),
    "translate_mad_locally": Needs(8, 240, gpu=True),
    "filter_mad": Needs(2, 15),
    "read_own_corpus": Needs(8, 60),
    "mark_videos": Needs(2, 60),
    "split_own_corpus": Needs(8, 60),
    "keep_usable_clips": Needs(4, 30),
    "measure_richness": Needs(4, 120),
    # Features
    "find_videos": Needs(1, 30),
    "extract_features": Needs(8, 240, gpu=True),
    "store_features": Needs(2, 60),
    "import_features": Needs(2, 120),
    # Translation
    "train_pieces": Needs(8, 120, kept=True),
    "train_words": Needs(2, 30),
    "tokenize_corpus": Needs(4, 60, kept=True),
    "train_translator": Needs(8, 240, gpu=True, resumes=True),
    "predict_translations": Needs(6, 60, gpu=True, kept=True),
    "write_test_sources": LIGHT,
    "import_system": Needs(2, 15),
    "translate_simultaneously": Needs(6, 240, gpu=True, kept=True),
    "score_translations": Needs(2, 15),
    "score_contrastive": Needs(6, 60, gpu=True),
    "estimate_quality": Needs(10, 120, gpu=True),
    "score_comet": Needs(10, 30, gpu=True),
    "write_rating_sheets": Needs(2, 15),
    # Captioning
    "caption_vocabulary": Needs(2, 30),
    "train_captioner": Needs(10, 240, gpu=True, resumes=True),
    "detect_ends": Needs(6, 120, gpu=True, kept=True),
    "predict_captions": Needs(6, 120, gpu=True, kept=True),
    "draft_captions": Needs(12, 240, gpu=True),
    "choose_drafts": Needs(4, 30),
    "score_captions": Needs(6, 120, kept=True),
    # Results
    "make_table": Needs(2, 60),
    "write_report": Needs(4, 30),
}


def stage_of(program: str, *arguments: str) -> str:
    """The stage that a command line runs: its first word, if a program holds several, or else the program's name."""
    return arguments[0] if arguments and arguments[0] in NEEDS else Path(program).stem
