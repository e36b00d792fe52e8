"""Models that settings alone define."""

import json

import pytest
import yaml

from vidgloss.errors import UserError
from vidgloss.experiments.captioning import CaptionRun
from vidgloss.experiments.recipes import captioner_recipe, translation_recipe
from vidgloss.experiments.tables import plan_tables
from vidgloss.locations import BUNDLE
from vidgloss.settings.base import merged
from vidgloss.settings.files import with_places
from vidgloss.settings.study import Study

PAPER, OWN = (yaml.safe_load((BUNDLE / f"workflow/config/{name}.yaml").read_text()) for name in ("paper", "own"))
WIDE = {"extends": "text", "architecture": {"width": 64}}
SEEING = {"extends": "conformer", "architecture": {"width": 64}}


def study_of(models, trained=("text",), *layers):
    settings = {"models": models, "translation": {"models": list(trained)}}
    return Study.parse(merged(PAPER, *layers, settings), "the settings")


def test_a_model_is_its_parent_in_this_study_with_its_changes(tmp_path):
    (path := tmp_path / "slow.yaml").write_text("\ufeffextends: wide\r\ntraining: {learning_rate: 1e-5}\r\n")
    models = {"text": {"search": {"beam": 2}}, "wide": WIDE, "slow": str(path)}
    study = study_of(models, ["text"], OWN)
    text, slow = (translation_recipe(study, name).model_dump() for name in ("text", "slow"))
    assert (text["architecture"]["width"], text["search"]["beam"], text["training"]["optimizer"]) == (128, 2, "muon")
    assert slow == merged(text, {"architecture": {"width": 64}, "training": {"learning_rate": 1e-5}})


def test_a_model_can_differ_on_one_corpus():
    model = {"extends": "text", "training": {"max_epochs": 7}, "corpora": {"mad": {"training": {"max_epochs": 1}}}}
    study = study_of({"brief": model})
    assert [translation_recipe(study, "brief", name).training.max_epochs for name in ("vatex", "mad")] == [7, 1]


def test_another_architecture_replaces_the_sizes_and_keeps_the_training():
    sizes = {"kind": "lstm", "embedding": 8, "encoder_width": 4, "layers": 1, "dropout": 0}
    recipe = translation_recipe(study_of({"mine": {"extends": "text", "architecture": sizes}}), "mine")
    assert (recipe.tokenizer, recipe.uses_video, recipe.training.batch_size) == ("words", True, 32)


def test_captioners_are_changed_in_the_same_way():
    study = study_of({"captioner": {"training": {"max_epochs": 3}}, "student": {"detector": {"width": 5}}})
    teacher, student = (captioner_recipe(study, run) for run in (CaptionRun("av"), CaptionRun("av", 0.6)))
    assert (teacher.training.max_epochs, teacher.detector) == (3, None)
    assert (student.training.max_epochs, student.detector.width) == (3, 5)


def test_a_model_gets_rows_in_every_table_and_meets_the_first():
    trained = ["text", "wide", "seeing"]
    plans = plan_tables(study_of({"wide": WIDE, "seeing": SEEING}, trained))[0]
    for name in ("mad-pretraining", "masking", "text-pretraining", "hyperparameters", "runtimes"):
        assert [*dict.fromkeys(run.model for run in plans[name].runs)] == trained, name
    for name in ("video-ablation", "video-reliance"):
        assert {run.model for run in plans[name].runs} == {"seeing"}
    rows = {entry.name.removeprefix("en-zh/"): entry for entry in plans["mad-pretraining"].entries}
    assert rows["wide/none/mad+vatex"].rivals == {"first": "en-zh/text/none/mad+vatex"}
    assert rows["wide/none/mad+vatex"].labels == ["wide", "MAD text"] and not rows["wide/none/vatex"].paper
    assert rows["seeing/none/vatex"].rivals == dict.fromkeys(["text", "first"], "en-zh/text/none/vatex")

    # Each is pretrained on text at its own size.
    parents = {str(run.parent): run.parent.sees_video for run in plans["text-pretraining"].runs if run.model != "text"}
    assert parents == {
        **{f"en-zh/wide/none/{corpus}": False for corpus in ("mad", "opensubtitles")},
        **{f"en-zh/seeing/none/{corpus}": corpus == "mad" for corpus in ("mad-text", "mad", "opensubtitles")},
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wide: {architecture: {width: 64}}", "'wide' must say which model it `extends`. Choose from: lstm, text,"),
        ("wide: {extends: txet}", "Unknown model 'txet'. Did you mean 'text'? Choose from: lstm,"),
        ("wide: {extends: b}\n  b: {extends: wide}", "'b' extends 'wide', and so itself"),
        ("text: {extends: lstm}", "'text' is built in"),
        ("a/b: {extends: text}", "only letters, digits"),
        ("wide: nowhere.yaml", "There is no settings file nowhere.yaml. (my.yaml, line 2)"),
        ("wide:\n    extends: text\n    architecture:\n      widht: 4", "Did you mean 'width'? (my.yaml, line 5)"),
        ("wide: {extends: text, architecture: {kind: gru}}", "Unknown architecture 'gru'. Choose from: transformer,"),
        ("wide: {extends: text, corpora: {madd: {}}}", "Did you mean 'mad'?"),
        ("wide: slow.yaml", "models.wide.training.batch_size: Input should be greater than 0 (slow.yaml, line 2)"),
    ],
)
def test_a_mistake_in_a_model_is_named(text, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings, model = (path.relative_to(tmp_path) for path in (tmp_path / "my.yaml", tmp_path / "slow.yaml"))
    settings.write_text(f"models:\n  {text}")
    model.write_text("extends: text\ntraining: {batch_size: 0}")
    with pytest.raises(UserError) as caught:
        translation_recipe(study_of(yaml.safe_load(settings.read_text())["models"]), "wide")
    files = {settings: ()} | ({model: ("models", "wide")} if "slow" in text else {})
    assert message in with_places(str(caught.value), files)


def test_rivals_keep_their_order_on_the_way_to_a_job():
    plan = plan_tables(study_of({}, ["text", "lstm", "transformer", "conformer"]))[0]["mad-pretraining"]
    received = type(plan).model_validate_json(json.dumps(plan.model_dump(mode="json"), sort_keys=True))
    assert [rival.key for rival in received.rivals] == ["text", "transformer", "lstm", "first"]
