import json
import random
from contextlib import closing
from itertools import combinations, product

import numpy as np
import pytest
from pycocoevalcap.cider.cider import Cider
from toy_captions import event

from vidgloss.artifacts.timed_captions import TimedCaption, read_submission, write_submission
from vidgloss.errors import UserError
from vidgloss.evaluation import coco
from vidgloss.evaluation.caption_latency import score_system
from vidgloss.evaluation.captions import UNMATCHED, CaptionScorer, PairedVideo, sample_videos, signature
from vidgloss.evaluation.coco import Meteor, normalize_for_meteor, ptb_tokenize
from vidgloss.evaluation.constant_caption import best_constant_caption
from vidgloss.evaluation.dense_captions import PROTOCOLS, best_ordered_matching, score_by_protocol, soda_c

RUNS, SINGS = "A man runs on the grass.", "Two women sing in church"
OVERLAPS = ["bleu3", "bleu4", "meteor"]


@pytest.fixture(scope="module")
def scorer():
    with CaptionScorer() as started:
        yield started


def test_bmts_published_predictions_get_their_known_scores(vidgloss, real_data):
    known = {"bleu3": 4.682, "bleu4": 2.071, "meteor": 10.738, "cider": 42.535}
    files = [real_data / "activitynet" / name for name in ("bmt_predictions_val_1.json", "val_1_no_missings.json")]
    scores = json.loads(vidgloss("score", "captions", *files, "--json", "--metrics", ",".join(known)).stdout)
    assert {name: round(scores[name], 3) for name in known} == known


def test_no_character_shifts_a_later_caption():
    texts = ["One,\r two", "", "caf\u00e9\u2028x\x0b\x0cy\n", "...", "The man's (last) one.", ""]
    assert ptb_tokenize(texts) == ["one two", "", "caf x y", "", "the man 's -lrb- last -rrb- one", ""]


def test_meteor_splits_what_ptb_leaves_joined():
    texts = ["a well-known man 's", "plain words", "", "the u.s. ||| team", "1,000"]
    assert normalize_for_meteor(texts) == ["a well known man ' s", "plain words", "", "the us team", "1,000"]


def test_scores_do_not_depend_on_how_many_processes_share_the_pairs(scorer, monkeypatch):
    generator, words = random.Random(0), f"{RUNS} {SINGS}".split()
    said, truth = (
        {
            str(video): [TimedCaption(0, 5, " ".join(generator.sample(words, 6)))] * (1 + video % 2)
            for video in range(999)
        }
        for _ in range(2)
    )
    alone = scorer.score(said, truth, ["meteor"])["meteor"]
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setattr(coco, "PAIRS_FOR_A_PROCESS", 10)
    monkeypatch.setattr(coco, "REMEMBERED_PAIRS", 0)
    assert scorer.score(said, truth, ["meteor"])["meteor"].tolist() == alone.tolist() and len(set(alone)) > 20
    assert len(scorer._meteor._processes) == 2
    assert scorer.meteor(said, truth) == alone.mean()


def test_a_meteor_that_stops_is_explained(monkeypatch):
    monkeypatch.setattr(coco, "JAVA_OPTIONS", ("-XX:NoSuchOption",))
    with closing(Meteor()) as meteor, pytest.raises(UserError, match="(?s)METEOR stopped.*NoSuchOption"):
        meteor.scores([[(f"word {number}", "word")] for number in range(4000)])


def test_a_prediction_meets_every_reference_that_it_overlaps_by_half():
    references = [TimedCaption(0, 10, "all"), TimedCaption(0, 6, "most"), TimedCaption(0, 4, "little")]
    predictions = [TimedCaption(0, 10, "one"), TimedCaption(20, 20, "two")]
    assert PairedVideo(predictions, references) == [("one", "all"), ("one", "most"), ("two", UNMATCHED)]


def test_each_video_is_scored_by_itself_and_one_without_predictions_is_zero(scorer):
    truth = [TimedCaption(0, 5, RUNS)]
    said = {"right": [TimedCaption(0, 5, RUNS.upper())], "empty": [TimedCaption(0, 5, "")]}
    said["odd"] = [TimedCaption(0, 5, "||| EVAL |||")]
    for values in scorer.score(said, dict.fromkeys(["odd", "empty", "absent", "right"], truth), OVERLAPS).values():
        assert values == pytest.approx([0, 0, 0, 100], abs=1e-3)


def test_clips_of_one_event_get_cocos_cider_and_not_zero(scorer):
    truths = {"a": ["a man runs on grass", "a man is running"], "b": ["two women sing", "a choir"], "c": ["a man eats"]}
    said = {"a": ["a man runs"], "b": ["a man and two women"]}
    references, predictions = (
        {video: [TimedCaption(0, 5, text) for text in texts * repeats] for video, texts in side.items()}
        for side, repeats in ((truths, 1), (said, 2))
    )
    expected = 100 * Cider().compute_score(truths, said | {"c": [""]})[1]
    assert scorer.score(predictions, references, ["cider"])["cider"] == pytest.approx(expected) and expected[1] > 50
    assert "cider-idf:corpus" in signature(references)


def test_soda_c_of_cases_worked_out_by_hand(scorer):
    """A caption has METEOR 100 against itself, and 0 against the other."""
    truth = [TimedCaption(0, 10, RUNS), TimedCaption(10, 20, SINGS)]
    cases = [
        (truth[::-1], 100),  # the file's order does not matter
        (truth[:1], 200 / 3),  # precision 1, recall 1/2
        (truth * 3, 50),  # precision 1/3, recall 1: repeating gains nothing
        ([TimedCaption(0, 5, RUNS), TimedCaption(10, 18, SINGS)], (50 + 80) / 2),
        ([TimedCaption(0, 20, SINGS), TimedCaption(5, 20, RUNS)], 50 / 2),  # out of order: only the better one counts
        ([TimedCaption(30, 40, RUNS)], 0),
        ([], 0),
    ]
    said = {str(number): captions for number, (captions, _) in enumerate(cases)}
    assert soda_c(scorer, said, dict.fromkeys(said, truth)) == pytest.approx([score for _, score in cases])


def test_the_ordered_matching_is_the_best_of_all():
    generator = np.random.default_rng(0)
    for rows, columns in product(range(1, 5), repeat=2):
        gains = generator.random((rows, columns)) ** 3
        every = (
            gains[list(down), list(across)].sum()
            for size in range(1, 5)
            for down, across in product(combinations(range(rows), size), combinations(range(columns), size))
        )
        assert best_ordered_matching(gains) == pytest.approx(max(every))


def test_the_challenge_averages_four_overlaps_and_takes_the_better_annotation(scorer):
    said = {"v": [TimedCaption(0, 6, RUNS)]}  # it overlaps the first annotation by 0.6, and the second by 0.75
    first = {"v": [TimedCaption(0, 10, RUNS)], "silent": [TimedCaption(0, 5, SINGS)]}
    second = {"v": [TimedCaption(0, 8, RUNS), TimedCaption(8, 20, SINGS)]}
    scores = score_by_protocol(scorer, said, [first, second], PROTOCOLS["challenge"], ["meteor", "soda_c"])
    of_v = {"meteor": 300 / 4, "precision": 300 / 4, "recall": (100 + 100 + 50 + 0) / 4}
    halved = {name: score / 2 for name, score in of_v.items()}
    assert scores == pytest.approx({**halved, "soda_c": (60 / 2 + 2 * 75 / 3) / 2})


def test_latency_is_given_by_event_pooled_and_in_seconds(scorer):
    events = [event("a", 0, 10, RUNS), event("b", 0, 1, RUNS), event("a", 20, 60, SINGS)]
    predictions = [{"text": text, "emitted": time} for text, time in ((RUNS, 5), ("", 2), (SINGS, 24))]
    scores = score_system(events, predictions, {}, scorer)
    latencies = {"pooled": 100 * 11 / 51, "by_event": (50 + 200 + 10) / 3, "seconds": 11 / 3}
    assert scores.means == pytest.approx({**latencies, **dict.fromkeys(OVERLAPS, 50), "cider": 500})
    assert scores.overruns == 1


def test_the_constant_caption_is_a_training_caption_chosen_on_validation(scorer):
    validation = [event("a", 0, 5, "Two women sing"), event("b", 0, 5, "Women sing in a church")]
    assert best_constant_caption([RUNS, RUNS, SINGS], validation, scorer) == SINGS


def test_a_sample_keeps_videos_whole():
    events = [event(f"v{number // 4}", number, number + 1) for number in range(40)]
    sample = sample_videos(events, 12)
    assert (len(sample), len({row["media_id"] for row in sample})) == (12, 3)
    assert sample_videos(events, 40) == events


def test_exported_predictions_keep_their_segments(tmp_path):
    write_submission(tmp_path / "p.json", [{**event("v", 1, 9, RUNS), "emitted": 3}])
    assert read_submission(tmp_path / "p.json") == {"v": [TimedCaption(1, 9, RUNS)]}


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        ({"v": []}, 'must have the form {"results"'),
        ({"results": {"v": [{"sentence": None, "timestamp": [0, 1]}]}}, "results/v/0/sentence"),
        ({"results": {"w": [{"sentence": "a", "timestamp": [0, 1]}]}}, "captions none of the videos"),
    ],
)
def test_the_command_explains_a_wrong_file(vidgloss, tmp_path, predictions, message):
    (tmp_path / "p.json").write_text(json.dumps(predictions))
    (tmp_path / "r.json").write_text(json.dumps({"v": {"timestamps": [[0, 1]], "sentences": [RUNS]}}))
    assert message in vidgloss("score", "captions", "p.json", "r.json", cwd=tmp_path, fails=True).stderr
