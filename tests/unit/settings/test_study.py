import pytest
import yaml

from vidgloss.cli.run import PRESETS
from vidgloss.errors import UserError
from vidgloss.experiments.recipes import translation_recipe
from vidgloss.locations import BUNDLE
from vidgloss.runs import Run
from vidgloss.settings.base import merged
from vidgloss.settings.study import Study


def study_with(*layers):
    return Study.parse(merged(preset("paper"), *layers), "the settings")


def preset(name):
    return yaml.safe_load((BUNDLE / f"workflow/config/{name}.yaml").read_text())


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_is_valid(name):
    assert study_with(preset(name)).folder == f"results/{name}"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"vatex": {"video": {"encodre": "x"}}}, "vatex.video: Unknown setting 'encodre'. Did you mean 'encoder'"),
        ({"translation": {"masks": ["end"]}}, "translation.masks.0: 'end' is not a mask"),
        ({"translation": {"pair": "en"}}, "not a language pair"),
        ({"study": "../up"}, "study: "),
        ({"seeds": 0}, "seeds: "),
    ],
)
def test_a_mistake_names_its_setting(settings, message):
    with pytest.raises(UserError, match=message):
        study_with(settings)


def recipe_of(study, name):
    return translation_recipe(study, (run := Run.parse(name)).model, run.corpus)


def test_recipe_overrides_apply_in_order():
    def batch(size):
        return {"training": {"batch_size": size}}

    study = study_with({"translation": {"recipes": {"mad": batch(3), "text": batch(2), "transformers": batch(1)}}})
    expected = {"conformer/none/vatex": 1, "text/none/mad+vatex": 2, "text/none/mad": 3, "lstm/none/vatex": 512}
    for name, size in expected.items():
        assert recipe_of(study, f"en-zh/{name}").training.batch_size == size
    with pytest.raises(UserError, match="Did you mean 'conformer'"):
        misspelt = study_with({"translation": {"recipes": {"comformer": {}}}})
        recipe_of(misspelt, "en-zh/text/none/vatex")


def test_the_fast_recipe_is_one_setting_away_and_yields_to_overrides():
    def training(name, **settings):
        return recipe_of(study_with(settings), f"en-zh/{name}").training

    run, fast = "conformer/none/vatex", {"transformers": {"training": {"batch_size": 7, "max_epochs": 8}}}
    assert (training(run).name, training(run).optimizer) == ("paper", "adam")
    assert training(run, fast=fast) == training(run)
    assert (training(run, recipe="fast").name, training(run, recipe="fast").optimizer) == ("fast", "muon")
    assert training("lstm/none/vatex", recipe="fast").optimizer == "adam"
    own = {"recipes": {"transformers": {"training": {"batch_size": 9}}}}
    chosen = training("text/none/opensubtitles", recipe="fast", fast=fast, translation=own)
    assert (chosen.batch_size, chosen.max_epochs) == (9, 8)
    with pytest.raises(UserError, match="fast: .*Did you mean 'captioner'"):
        training(run, fast={"captions": {}})


def test_the_papers_recipe_has_only_the_keys_that_its_stored_runs_have():
    """Another key would change the JSON that Snakemake compares, and so retrain a finished study."""
    recipe = recipe_of(study_with({}), "en-zh/text/none/vatex")
    assert " ".join(recipe.model_dump()["training"]) == (
        "optimizer learning_rate finetuning_learning_rate batch_size max_epochs patience weight_decay label_smoothing "
        "warmup_steps decay group_by_clip validate_every validation_size"
    )
