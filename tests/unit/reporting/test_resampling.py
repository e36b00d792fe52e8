"""The unit of the tables is the video: how often equal systems earn a mark, and what counts as one video."""

import json

import numpy as np
import pytest
from made_up_study import build_table, plan_of
from scipy import stats

from vidgloss.artifacts.scores import TranslationScores, clip_of, write_translation_scores
from vidgloss.experiments.plans import scores_path
from vidgloss.reporting.resampling import video_of
from vidgloss.reporting.scoreboard import Result, Scoreboard

TRIALS = 400
SIZES = {  # the number of clips of each video
    "equal": lambda videos: np.full(videos, 20),
    "unequal": lambda videos: np.ceil(20 * stats.lognorm.ppf((np.arange(videos) + 0.5) / videos, 1)).astype(int),
    "one holds half": lambda videos: np.r_[20 * (videos - 1), np.full(videos - 1, 20)],
}
EFFECTS = {  # how much a video favours one of two equal systems
    "normal": lambda generator, videos: generator.normal(size=videos),
    "either way": lambda generator, videos: generator.choice([-1, 1], videos),
    "skewed": lambda generator, videos: generator.gamma(4, size=videos) / 2 - 2,
}


def trials(folder, sizes, effect, shift=0):
    """The difference between two systems in many studies, each with clips of new videos."""
    plan, video = plan_of("mad-pretraining"), np.repeat(np.arange(len(sizes)), sizes)
    clips = [f"film{film} {start}.0 {start + 1}.0" for start, film in enumerate(video)]
    ids = [*map(str, range(len(clips)))]
    scores = TranslationScores(bleu=0, chrf=0, signatures={}, mask_rate=0, ids=ids, clips=clips, counts={})
    write_translation_scores(folder / scores_path(plan.runs[0], "test"), scores)
    board, generator = Scoreboard(folder, plan), np.random.default_rng(0)
    for _ in range(TRIALS):
        gains = shift + EFFECTS[effect](generator, len(sizes))[video] + generator.normal(size=len(video))
        gain = Result({"comet": board.bootstrap.means(gains)[None]}, {"comet": board.bootstrap.group_totals(gains)})
        yield board.difference(gain, "comet", board.largest_p(gain, "comet"))


@pytest.mark.parametrize("effect", EFFECTS)
@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize("videos", [6, 20])
def test_equal_systems_seldom_earn_a_mark_however_the_clips_cluster(tmp_path, videos, sizes, effect):
    assert np.mean([cell.significant for cell in trials(tmp_path, SIZES[sizes](videos), effect)]) < 0.08


@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize("videos", [3, 10])
def test_an_interval_holds_the_truth_even_with_few_videos(tmp_path, videos, sizes):
    intervals = [cell.interval for cell in trials(tmp_path, SIZES[sizes](videos), "normal")]
    assert np.mean([low < 0 < high for low, high in intervals]) > 0.92


@pytest.mark.parametrize(("videos", "sizes"), [(6, "equal"), (20, "unequal")])
def test_a_true_difference_is_still_found(tmp_path, videos, sizes):
    assert np.mean([cell.significant for cell in trials(tmp_path, SIZES[sizes](videos), "normal", shift=2)]) > 0.9


@pytest.mark.parametrize(
    ("media", "corpus", "video"),
    [
        ("-a_b_12_c_d_000010_000020", "vatex", "-a_b_12_c_d"),
        ("camera_1_2", "talks", "camera_1_2"),
        ("my talk 2 of 3", "talks", "my talk 2 of 3"),
    ],
)
def test_a_clip_belongs_to_its_video(media, corpus, video):
    assert video_of(clip_of({"media_id": media, "start": 1.5, "end": 3.0}), corpus) == video


@pytest.mark.parametrize(
    ("name", "videos", "tested"),
    [
        *(("mad-pretraining", videos, videos == 6) for videos in (1, 5, 6)),
        *((name, videos, videos == 8) for name in ("text-pretraining", "video-ablation") for videos in (7, 8)),
    ],
)
def test_tables_count_videos_also_in_the_scores_of_version_0_2(tmp_path, name, videos, tested):
    settings = {"translation": {"models": ["text", "conformer"], "masks": ["none", "end30"]}}
    build_table(tmp_path, name, **settings)
    for path in tmp_path.rglob("scores/test.json"):
        scores = json.loads(path.read_text())
        del scores["cut"]
        scores["clips"] = [f"film{row % videos}_{row}_99 0.0 10.0" for row in range(len(scores["ids"]))]
        path.write_text(json.dumps(scores))
    table = build_table(tmp_path, name, **settings)
    notes = " ".join(table.notes)
    cells = [cell for row in table.rows for key, cell in row.items() if not key.startswith("paper_")]
    assert any(getattr(cell, "significant", None) is not None for cell in cells) == tested
    assert ("too few videos" not in notes) == tested
    assert f"resamples of the {videos} test videos" in notes
