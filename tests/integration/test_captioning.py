import json
import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from given_features import imported, whole
from pycocoevalcap.meteor import meteor
from toy_captions import PAPER_RECIPE, event

from vidgloss.artifacts.features import FeatureStore
from vidgloss.inference.captioning import CaptionModel
from vidgloss.inference.events import Events
from vidgloss.settings.base import merged
from vidgloss.settings.captioning import CaptionRecipe
from vidgloss.text.tokenizers import WordTokenizer
from vidgloss.training.captioning import student_task, teacher_task
from vidgloss.training.trainer import Trainer


def test_two_jobs_score_at_once_from_a_read_only_install_under_any_locale(vidgloss, tmp_path):
    """One has a decimal comma; the other a Turkish dotless i, and no Java but the wheel's."""
    install = shutil.copytree(Path(meteor.__file__).parents[1], tmp_path / "my packages" / "pycocoevalcap")
    folders = [install, *filter(Path.is_dir, install.rglob("*"))]
    for folder in folders:
        folder.chmod(0o555)
    before = [folder.stat().st_mtime_ns for folder in folders]  # root could write all the same
    said = [{"sentence": "A KID IS SKIING down a hill", "timestamp": [0, 4]}]
    (tmp_path / "p.json").write_text(json.dumps({"results": {"v": said}}))
    truth = {"timestamps": [[0, 4]], "sentences": ["A kid is skiing down a hill."]}
    (tmp_path / "r.json").write_text(json.dumps({"v": truth, "w": truth}))
    shared = {"PYTHONPATH": str(install.parent), "PYTHONDONTWRITEBYTECODE": "1", "LC_ALL": "C"}
    environments = [
        {"JAVA_TOOL_OPTIONS": "-Duser.language=de -Duser.country=DE"},
        {"JAVA_TOOL_OPTIONS": "-Duser.language=tr -Duser.country=TR", "PATH": os.devnull},
    ]

    def score(environment):
        return vidgloss("score", "captions", "p.json", "r.json", "--json", cwd=tmp_path, env=shared | environment)

    with ThreadPoolExecutor(2) as pool:
        for done in pool.map(score, environments):
            assert [json.loads(done.stdout)[name] for name in ("bleu4", "meteor")] == pytest.approx([50, 50])
            assert "1 of 2 videos have no prediction" in done.stderr
    assert [folder.stat().st_mtime_ns for folder in folders] == before
    for folder in folders:
        folder.chmod(stat.S_IRWXU)


@pytest.mark.parametrize("frozen", [True, False])
def test_the_paper_size_model_trains_and_captions_on_bmts_features(real_data, tmp_path, frozen):
    video, stores = "women_long_jump", {}
    for stream, encoder in {"video": "i3d", "audio": "vggish"}.items():
        imported(whole(video), real_data / "activitynet/features", "captions", encoder, tmp_path / stream)
        stores[stream] = FeatureStore(tmp_path / stream)
    captions = ["a woman runs down a track", "people watch the jump"]
    events = Events([event(video, 0, 12, captions[0]), event(video, 20, 35, captions[1])], stores)
    words = WordTokenizer.train([*captions, *(f"word{number}" for number in range(10_159))])
    specs = {stream: store.spec for stream, store in stores.items()}

    def train(model, task):
        return Trainer(
            model.network, task, model.recipe.training, seed=1, resume=tmp_path / task.name / "state"
        ).train()

    def create(steps, **overrides):
        training = {"max_epochs": steps, "validate_every": steps, "learning_rate": 2e-4}
        return CaptionModel.create(
            CaptionRecipe(**merged(PAPER_RECIPE, {"training": training}, overrides)), words, specs
        )

    torch.manual_seed(1)
    teacher, student = create(50, detector=None), create(4)
    if frozen:
        teacher.network.freeze_embeddings(0.4 * torch.randn(len(words), 300))  # of the size of GloVe's
    train(teacher, teacher_task("teacher", teacher, events, lambda: {"selection": 0}))
    assert teacher.caption(events, events.polls.bounds[1:] - 1) == captions

    student.network.load_state_dict(teacher.network.state_dict(), strict=False)
    untrained = student.detect(events)
    train(student, student_task("student", student, events, lambda: {"selection": 0}, teacher, 0.6, imitates=True))
    probabilities = student.detect(events)
    assert np.mean(probabilities) > np.mean(untrained)  # any prefix tells these two events apart
    assert student.caption(events, events.polls.bounds[1:] - 1) == captions
