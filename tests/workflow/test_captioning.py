import json
import re
import shutil
import zipfile

import numpy as np

from vidgloss.artifacts.corpus import Corpus

ONLY = {"tables": ["caption-latency", "caption-training", "latency-quality"]}


def jobs(printed, rule):
    return int(match[1]) if (match := re.search(rf"^{rule} +(\d+)$", printed, re.MULTILINE)) else 0


def test_a_bare_dry_run_plans_both_papers(workflow, tmp_path):
    printed = workflow(tmp_path, "--dry-run")
    assert jobs(printed, "train_captioner") == 7
    for name in ("tables/mad-pretraining", "tables/caption-latency", "figures/caption-training", "figures/latency-q"):
        assert f"results/paper/{name}" in printed


def test_the_table_alone_needs_no_sweep_and_each_seed_trains_again(workflow, tmp_path):
    printed = workflow(tmp_path, "--dry-run", settings={"tables": ["caption-latency"], "seeds": 2})
    assert jobs(printed, "train_captioner") == 10
    assert "captioning/av/student-s0.6-no-st.seed2/model" in printed


def test_published_files_are_taken_from_resources_zipped_or_not(workflow, tmp_path):
    folder, glove = tmp_path / "resources/activitynet", tmp_path / "resources/glove"
    i3d, vggish = folder / "i3d_25fps_stack64step64_2stream_npy", folder / "vggish_npy"
    for made in (i3d, vggish, glove):
        made.mkdir(parents=True)
    video = {"duration": 8, "timestamps": [[0, 5]], "sentences": [" A dog barks."]}
    with zipfile.ZipFile(folder / "captions.zip", "w") as archive:
        for name in ("train", "val_1", "val_2"):
            archive.writestr(f"{name}.json", json.dumps({"v_a": video, "v_b": video}))
    with zipfile.ZipFile(glove / "glove.840B.300d.zip", "w") as archive:
        archive.writestr("glove.840B.300d.txt", "dog" + " 0.5" * 300)
    for half in ("rgb", "flow"):
        np.save(i3d / f"v_a_{half}", np.ones((3, 1024)))
    np.save(vggish / "v_a", np.ones((8, 128)))
    shutil.make_archive(vggish, "zip", folder, vggish.name)
    shutil.rmtree(vggish)

    target = "results/paper/tokenizer/captions"
    workflow(tmp_path, target, settings=ONLY)
    assert Corpus(tmp_path / "results/paper/corpora/activitynet").dropped == {"no features": 3}
    words = json.loads((tmp_path / target / "vocabulary.json").read_text())["words"]
    assert words[-3:] == ["a", "barks", "dog"]
    assert (np.load(tmp_path / target / "embeddings.npy")[-1] == 0.5).all()

    np.save(i3d / "v_a_rgb", np.ones((3, 1024)) * 2)
    assert jobs(workflow(tmp_path, target, "--dry-run", settings=ONLY), "import_features") == 1
