from math import log

import numpy as np
import pytest
import torch
from toy_captions import SPECS, event, store, toy_model

from vidgloss.artifacts.timed_captions import read_annotations
from vidgloss.artifacts.tokens import END
from vidgloss.inference.events import Events
from vidgloss.nn.batching import shuffled_batches, similar_length_batches
from vidgloss.nn.packing import Packed, Packing
from vidgloss.training.captioning import student_task, teacher_task
from vidgloss.training.captioning_losses import detection_labels, gain_labels, student_loss, word_accuracy

STUDENT = torch.tensor([[1 / 2, 1 / 4, 1 / 4], [1 / 8, 1 / 8, 3 / 4]]).log()
TEACHER = torch.tensor([[0.8, 0.1, 0.1], [0.0001, 0.4999, 0.5]]).log()
LABELS = Packed(torch.tensor([0, 2]), Packing([1, 1], torch.device("cpu")))
CROSS_ENTROPY = (log(2) + log(4 / 3)) / 2
UNIFORM = (log(2) + 2 * log(4) + 2 * log(8) + log(4 / 3)) / 6
IMITATION = (0.8 * log(2) + 0.2 * log(4) + 0.5 * log(8) + 0.5 * log(4 / 3)) / 2
DETECTOR, DETECTIONS = torch.tensor([0.9, 0.2]).logit(), torch.tensor([1.0, 0.0])
DETECTION = (-log(0.9) - log(0.8)) / 2


@pytest.mark.parametrize(
    ("teacher", "smoothing", "expected"),
    [
        (TEACHER, 0, (CROSS_ENTROPY + IMITATION + DETECTION) / 3),
        (None, 0, (CROSS_ENTROPY + DETECTION) / 3),
        (TEACHER, 0.7, (0.3 * CROSS_ENTROPY + 0.7 * UNIFORM + IMITATION + DETECTION) / 3),
    ],
)
def test_the_students_loss_matches_values_worked_out_by_hand(teacher, smoothing, expected):
    assert student_loss(STUDENT + 5, LABELS, teacher, DETECTOR, DETECTIONS, smoothing).item() == pytest.approx(expected)


@pytest.mark.parametrize(("lengths", "detections"), [([2], 1), ([1, 1], 2)])
def test_summed_losses_are_those_of_equations_18_and_19_for_each_caption(lengths, detections):
    labels = Packed(LABELS.values, Packing(lengths, torch.device("cpu")))
    loss = student_loss(STUDENT, labels, TEACHER, DETECTOR[:detections], DETECTIONS[:detections], 0, summed=True)
    words, detection = 2 * (CROSS_ENTROPY + IMITATION) / len(lengths), DETECTION if detections == 2 else -log(0.9)
    assert loss.item() == pytest.approx((words + detection) / 3)


def test_gain_labels_compare_whole_captions_probabilities():
    # The first caption has 0.5 * 0.6 from the prefix, and 0.8 * 0.75 from the whole. The second loses by waiting.
    labels = Packed(torch.tensor([0, 1, 0]), Packing([2, 1], torch.device("cpu")))
    prefix = torch.tensor([[0.5, 0.5], [0.4, 0.6], [0.3, 0.7]]).log()
    whole = torch.tensor([[0.8, 0.2], [0.25, 0.75], [0.2, 0.8]]).log()
    assert gain_labels([prefix + 3], whole, labels, 0.49).tolist() == [1, 1]
    assert gain_labels([prefix + 3], whole, labels, 0.51).tolist() == [0, 1]
    assert gain_labels([prefix, whole], whole, labels, 0.51).tolist() == [1, 1]  # either model's prefix will do


def test_labels_follow_equation_21():
    # Captions of five words, two words and none. Three, none and none are predicted, and every end token is.
    labels = Packed(torch.tensor([5, 6, 7, 8, 9, END, 5, 6, END, END]), Packing([6, 3, 1], torch.device("cpu")))
    accuracy = word_accuracy(torch.eye(10)[[5, 6, 7, 3, 3, END, 3, 3, END, END]], labels)
    assert accuracy.tolist() == [0.6, 0, 0]
    assert detection_labels(accuracy, torch.tensor([0, 1, 0.5]), 0.6).tolist() == [1, 1, 0]
    assert detection_labels(accuracy, torch.tensor([0, 1, 0.5]), 0.61).tolist() == [0, 1, 0]


def test_batches_of_real_events_pad_attention_little(real_data):
    videos = read_annotations(real_data / "activitynet/train.json").values()
    rows = np.array([max(1, int((end - start) / 0.96)) for video in videos for start, end in video.timestamps])

    def padding(batches):
        return sum(len(batch) * rows[batch].max() for batch in batches) / rows.sum()

    random = np.random.default_rng(0)
    assert padding(shuffled_batches(np.arange(len(rows)), 32, random)) == pytest.approx(4.5, abs=0.2)
    assert padding(similar_length_batches(rows, 32, random)) < 1.15


@pytest.fixture
def events(tmp_path):
    random = np.random.default_rng(0)
    stores = {
        name: store(tmp_path / name, spec, {"v": random.normal(size=(round(80 / spec.seconds_per_row), spec.width))})
        for name, spec in SPECS.items()
    }
    return Events([event("v", 0, 76.8, "A dog runs."), event("v", 5, 6, "the woman sings on a stage")], stores)


def test_the_teachers_loss_is_a_mean_over_words_and_end_tokens(events):
    model = toy_model(detector=None)
    task = teacher_task("teacher", model, events, dict)
    losses = [task.objective(task.load(np.array(which), None)).item() for which in ([0], [1], [0, 1])]
    assert losses[2] == pytest.approx((4 * losses[0] + 7 * losses[1]) / 11)


def test_the_student_sees_uniform_prefixes_and_the_teacher_whole_events(events):
    task = student_task("student", toy_model(), events, dict, toy_model(detector=None), 0.6, imitates=True)
    batch = task.load(np.zeros(400, int), np.random.default_rng(0))
    assert set(batch.wholes["audio"].packing.lengths) == {80}
    assert np.quantile(batch.prefixes["audio"].packing.lengths, [0.25, 0.5, 0.75]) == pytest.approx([20, 40, 60], abs=6)


@pytest.mark.parametrize(("labels", "expected"), [("gain", 1), ("accuracy", 0)])
def test_the_history_counts_the_positive_labels(events, labels, expected):
    """Waiting adds nothing to an event of one row, however unlike the teacher's the student's words are."""
    short = Events([event("v", 5, 5.1), event("v", 9, 9.1)], {name: s.store for name, s in events.streams.items()})
    student, teacher = toy_model(detector={"labels": labels}), toy_model(seed=1, detector=None)
    task = student_task("student", student, short, lambda: {"selection": 7}, teacher, 0.99, imitates=False)
    assert task.validate() == {"selection": 7, "positive_labels": expected}


def test_fewer_prefixes_are_enough_as_the_similarity_rises(events):
    many = Events([events.rows[0]] * 100, {name: stream.store for name, stream in events.streams.items()})
    student, teacher = toy_model(detector={"labels": "gain"}), toy_model(seed=1, detector=None)
    tasks = (student_task("student", student, many, dict, teacher, s, imitates=True) for s in (0.01, 0.95))
    lenient, strict = (task.validate()["positive_labels"] for task in tasks)
    assert lenient > 0.9 > strict > 0


@pytest.mark.parametrize("labels", ["accuracy", "gain"])
@pytest.mark.parametrize("imitates", [True, False])
def test_all_of_the_student_learns_and_none_of_the_teacher(events, imitates, labels):
    student, teacher = toy_model(detector={"labels": labels}), toy_model(seed=1, detector=None)
    teacher.network.train()
    task = student_task("student", student, events, dict, teacher, 0.6, imitates)
    batch = task.load(np.arange(2), np.random.default_rng(0))
    task.objective(batch).backward()
    assert (batch.wholes is not None) == (imitates or labels == "gain")
    assert all(parameter.grad is not None for parameter in student.network.parameters())
    assert all(parameter.grad is None for parameter in teacher.network.parameters())
    assert not teacher.network.training
