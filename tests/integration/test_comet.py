"""The real COMET library, through the workflow's rules, on tiny checkpoints. The first run installs it (6 GB)."""

import hashlib
import json
import statistics
import subprocess
import sys
from pathlib import Path

import pytest
from loopback import serve
from mad_samples import chinese, sentences, write_mad_files, write_vatex

from vidgloss.artifacts.corpus import Corpus, write_corpus
from vidgloss.artifacts.predictions import write_predictions
from vidgloss.errors import UserError
from vidgloss.evaluation.comet import open_comet
from vidgloss.evaluation.comet_environment import comet_python

TEXTS = sentences(30)
SAMPLES = {
    "quality": [{"src": text, "mt": chinese(text)} for text in TEXTS],
    # Chinese to English, with one empty translation.
    "reference": [{"src": chinese(text), "mt": text[:n], "ref": text} for n, text in enumerate(TEXTS)],
}


def cache_in(folder):
    """A fresh cache, but for COMET's environment, which is kept inside the tests' own."""
    (kept := Path(sys.prefix, "comet-environments")).mkdir(exist_ok=True)
    (folder / "results/cache/comet").mkdir(parents=True)
    (folder / "results/cache/comet/environments").symlink_to(kept)
    return folder / "results/cache"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    command = [*comet_python(cache_in(folder)), Path(__file__).with_name("tiny_comet.py"), folder]
    subprocess.run(command, input=json.dumps(SAMPLES), text=True, check=True, cwd=folder)
    return folder


def expected(models, name):
    return json.loads((models / "expected.json").read_text())[name]


def test_the_scores_are_those_of_comets_own_requirements(models):
    """These came from the same seeded checkpoints on Python 3.11, with NumPy 1.26 and torch 2.14."""
    assert expected(models, "reference")[:3] == pytest.approx([-0.18361843, -0.13445127, -0.26274797], abs=1e-6)
    assert expected(models, "quality")[:3] == pytest.approx([-0.18631837, -0.17534666, -0.17375541], abs=1e-6)


def test_the_filter_keeps_what_comet_scores_highest_and_a_new_threshold_scores_nothing(workflow, models, tmp_path):
    cache_in(tmp_path)
    write_mad_files(tmp_path / "resources/mad", TEXTS)
    write_vatex(tmp_path, "None of MAD's.")
    (tmp_path / "zh.tsv").write_text("en\tzh\n" + "".join(f"{text}\t{chinese(text)}\n" for text in TEXTS))
    scores = expected(models, "quality")

    def keep(**quality):
        mad = {"validation_size": 2, "translation": {"file": "zh.tsv"}, "filter": quality}
        settings = {"mad": mad, "comet": {"filter_model": str(models / "quality/checkpoints/model.ckpt")}}
        settings["vatex"] = {"splits": "validation-only"}
        printed = workflow(tmp_path, "results/paper/corpora/mad", settings=settings)
        corpus = Corpus(tmp_path / "results/paper/corpora/mad")
        return {int(n) for split in corpus.splits for n in corpus.read(split)["id"].to_pylist()}, corpus, printed

    best_first = sorted(range(len(TEXTS)), key=lambda n: -scores[n])
    kept, corpus, printed = keep(threshold=statistics.median(scores))
    assert kept == set(best_first[:15]) and "keeps 50.0%" in printed
    assert corpus.details["filter"]["signature"].startswith("model:quality|weights:")
    kept, corpus, printed = keep(keep_fraction=0.7)
    assert kept == set(best_first[:21]) and corpus.details["filter"]["share_kept"] == 0.7
    assert "estimate_mad_quality" not in printed


def hub(folder):
    """Serves `folder` as Hugging Face serves a model."""
    files, commit = ["hparams.yaml", "checkpoints/model.ckpt"], "0" * 40

    def respond(request):
        if request.path.startswith("/api/"):
            listing = {"id": "tiny/da", "sha": commit, "siblings": [{"rfilename": name} for name in files]}
            request.reply(json.dumps(listing).encode())
        else:
            body = (folder / request.path.partition(f"{commit}/")[2]).read_bytes()
            request.reply(body, headers={"X-Repo-Commit": commit, "ETag": hashlib.sha256(body).hexdigest()})

    return respond


def test_a_model_is_downloaded_once_and_then_scores_runs_with_no_network(workflow, models, tmp_path):
    cache_in(tmp_path)
    study, ids = tmp_path / "results/paper", [f"clip{n}" for n in range(len(TEXTS))]
    with write_corpus(study / "corpora/vatex", "vatex", ["en", "zh"], ["test"]) as corpus:
        corpus.add("test", [{"id": i, "en": text, "zh": chinese(text)} for i, text in zip(ids, TEXTS, strict=True)])
    run = "results/paper/translation/zh-en/conformer/end30/mad+vatex"
    rows = [{"id": i, "text": sample["mt"]} for i, sample in zip(ids, SAMPLES["reference"], strict=True)]
    write_predictions(tmp_path / run / "predictions/test-no-clip.jsonl", rows[::-1], {})
    target, settings = f"{run}/scores/test-no-clip.comet.json", {"comet": {"model": "tiny/da"}}
    arguments = [target, "--allowed-rules", "set_up_comet", "score_comet"]

    with serve(hub(models / "reference")) as url:
        env = {"HF_ENDPOINT": url.rstrip("/"), "HF_HOME": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "0"}
        workflow(tmp_path, *arguments, "--until", "set_up_comet", settings=settings, env=env)
    assert not (tmp_path / target).exists()
    workflow(tmp_path, *arguments, settings=settings, env=env)

    result = json.loads((tmp_path / target).read_text())
    assert (result["format"], result["ids"]) == ("set of COMET scores", ids)
    assert result["segments"] == pytest.approx(expected(models, "reference"), abs=1e-6)
    assert result["score"] == pytest.approx(statistics.mean(result["segments"]))
    assert result["signature"].startswith("model:tiny/da|") and "comet:2.2.7" in result["signature"]
    settings["comet"]["batch_size"] = 1
    assert "Nothing to be done" in workflow(tmp_path, *arguments, "--dry-run", settings=settings, env=env)


@pytest.mark.parametrize(("name", "message"), [("headless", "lacks 4 weights"), ("pickled", "UnpicklingError")])
def test_an_unsound_checkpoint_is_refused(models, tmp_path, name, message):
    with pytest.raises(UserError, match=message), open_comet(str(models / name), None, cache_in(tmp_path)):
        pass
