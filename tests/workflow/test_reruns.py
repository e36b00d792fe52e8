"""Each setting reruns exactly what depends on it. DAGs are built in this process, and their jobs' signatures compared.

tests/integration/test_stale_results.py shows that a job whose signature has changed does run again.
"""

import re
from dataclasses import replace
from functools import cache, reduce
from pathlib import Path

import pytest
import yaml
from snakemake.api import SnakemakeApi
from snakemake.settings.types import ConfigSettings, OutputSettings, Quietness, ResourceSettings

from vidgloss.catalog.metrics import METRICS
from vidgloss.catalog.models import MODELS
from vidgloss.catalog.policies import POLICIES
from vidgloss.engine.origins import Origins
from vidgloss.experiments import recipes
from vidgloss.experiments.captioning import CaptionRun
from vidgloss.experiments.tables import TABLES
from vidgloss.runs import Run
from vidgloss.settings.base import merged
from vidgloss.settings.own import OwnCorpus, OwnVideoSettings
from vidgloss.settings.study import Study

ROOT = Path(__file__).resolve().parents[2]
DEFAULTS = yaml.safe_load((ROOT / "workflow/config/paper.yaml").read_text())
MODEL_FILES = {path.stem: yaml.safe_load(path.read_text()) for path in ROOT.glob("models/*.yaml")}

# The studies that are changed. They are small, because every change builds a DAG.
GRID = {"translation.models": ["lstm", "conformer"], "translation.masks": ["none"], "vatex.video.shards": 1}
RANKING = {"ranking.models": ["conformer"], "ranking.masks": ["none"]}
ALONE = {"mad.enabled": False, "opensubtitles.enabled": False, "msrvtt.enabled": False, "captioning.enabled": False}
CAPTIONS = {"translation.corpus": None, "captioning.shards": 1}
OWN = {"translation.corpus": "t", "translation.models": ["conformer"], "captioning.enabled": False}
OWN_VIDEO = {"corpora.t.video": {"source": "videos", "path": "v", "encoder": "clip-b32", "shards": 1}}
TEXT_MODEL = {"translation.models": ["text"]}
STUDIES = {
    "both": GRID,
    "translation": GRID | {"captioning.enabled": False},
    "vatex": GRID | ALONE,
    "one file": GRID | ALONE | {"vatex.splits": "validation-only"},
    "ranking": GRID | ALONE | RANKING | {"opensubtitles.enabled": True},
    "videos": GRID | ALONE | {"vatex.video.source": "videos", "vatex.video.path": "v"},
    "simultaneous": GRID | ALONE | {"simultaneous.enabled": True},
    "fast": GRID | {"recipe": "fast"},
    "captions": CAPTIONS,
    "youtube": CAPTIONS | {"captioning.video.source": "youtube"},
    "features": CAPTIONS
    | {f"captioning.{name}": {"source": "features", "path": name, "encoder": "i3d"} for name in ("video", "audio")},
    "own": GRID | OWN | OWN_VIDEO | {"corpora.t.file": "t.csv"},
    "split": GRID | OWN | {"corpora.t.train": "t.csv", "translation.models": ["text"]},
    "multi30k": GRID | OWN | {"corpora.t.test_set": "test_2016_flickr", "translation.pair": "en-de"} | TEXT_MODEL,
    "own features": GRID
    | OWN
    | {"corpora.t": {"file": "t.csv", "video": {"source": "features", "path": "f", "encoder": "clip-b32"}}},
}
CAPTION_RESULTS = "caption-latency latency-quality report"
DOWNLOADING = "download_clips finish_downloads"
SEEDED = "filter_mad measure_richness predict_translations prepare_opensubtitles prepare_vatex tokenize_corpus"
FASTER = {"training": {"max_epochs": 3}}

# setting: the study, a new value, and the rules with a job that has other settings or inputs then.
# All that rests on such a job runs again, and nothing else. "+" says that the DAG gains or loses jobs.
CHANGES = {
    "study": ("vatex", "other", "+"),
    "generated": ("vatex", True, "+ list_vatex_clips prepare_vatex translation_table"),
    "seed": ("both", 2, f"{SEEDED} train_pieces train_translator train_captioner translation_table {CAPTION_RESULTS}"),
    "seeds": ("both", 2, f"+ translation_table score_captions caption-training {CAPTION_RESULTS}"),
    "recipe": ("both", "fast", "train_translator train_captioner"),
    "fast": ("fast", {"student": FASTER}, "train_captioner"),
    "models": ("both", {"lstm": FASTER, "student": FASTER}, "train_translator train_captioner"),
    "precision": ("both", "float32", "extract_features train_translator train_captioner"),
    "tables": ("vatex", ["dataset-sizes"], "+"),
    "threads": ("both", 1, ""),
    "corpora.t.file": ("own", "u.csv", "read_own_corpus"),
    "corpora.t.train": ("split", "u.csv", "read_own_corpus"),
    "corpora.t.validation": ("split", "u.csv", "read_own_corpus"),
    "corpora.t.test": ("split", "u.csv", "read_own_corpus"),
    "corpora.t.test_set": ("multi30k", "test_2017_flickr", "prepare_multi30k translation_table"),
    "corpora.t.columns": ("own", {"en": "English"}, "read_own_corpus"),
    "corpora.t.held_out_share": ("own", 0.2, "split_own_corpus"),
    "corpora.t.held_out_limit": ("own", 9, "split_own_corpus"),
    "corpora.t.overlap": ("own", "keep", "split_own_corpus"),
    "corpora.t.video.source": ("own", "features", "+ import_features mark_videos"),
    "corpora.t.video.path": ("own", "w", "find_videos mark_videos"),
    "corpora.t.video.encoder": ("own", "clip-l14", "+ extract_features store_features"),
    "corpora.t.video.seconds_per_row": ("own features", 2, "import_features"),
    "corpora.t.video.shards": ("own", 2, "+ extract_features store_features"),
    "corpora.t.video.stall_seconds": ("own", 9, ""),
    "vatex.splits": ("vatex", "validation-only", "prepare_vatex list_vatex_clips"),
    "vatex.held_out_share": ("one file", 0.2, "prepare_vatex"),
    "vatex.video.source": ("videos", "features", "+ import_features"),
    "vatex.video.path": ("videos", "w", "find_videos"),
    "vatex.video.encoder": ("vatex", "i3d", "+ extract_features store_features"),
    "vatex.video.shards": ("vatex", 2, f"+ {DOWNLOADING} extract_features store_features"),
    "vatex.video.stall_seconds": ("vatex", 9, ""),
    "vatex.video.download.url": ("vatex", "http://localhost/{id}", DOWNLOADING),
    "vatex.video.download.pause_seconds": ("vatex", 1, ""),
    "vatex.video.download.retries": ("vatex", 1, ""),
    "vatex.video.download.cookies": ("vatex", "cookies.txt", DOWNLOADING),
    "vatex.video.download.skip_failed": ("vatex", True, "finish_downloads"),
    "mad.enabled": ("translation", False, "+ train_pieces translation_table report"),
    "mad.annotations": ("translation", "a.json", "prepare_mad"),
    "mad.features": ("translation", "a.h5", "import_mad_features"),
    "mad.encoder": ("translation", "clip-b32", "import_mad_features"),
    "mad.validation_size": ("translation", 9, "filter_mad"),
    "mad.translation.file": ("translation", "a.tsv", "import_mad_translations"),
    "mad.translation.engine": ("translation", "libre", "translate_mad"),
    "mad.translation.url": ("translation", "http://localhost", "translate_mad"),
    "mad.translation.requests_per_second": ("translation", 1, ""),
    "mad.translation.timeout_seconds": ("translation", 1, ""),
    "mad.translation.retries": ("translation", 1, ""),
    "mad.filter.threshold": ("translation", 0.1, "filter_mad"),
    "mad.filter.keep_fraction": ("translation", 0.5, "filter_mad"),
    "opensubtitles.enabled": ("translation", False, "+ train_pieces translation_table"),
    "opensubtitles.validation_share": ("translation", 0.1, "prepare_opensubtitles"),
    "msrvtt.enabled": ("vatex", True, "+ translation_table"),
    "comet.enabled": ("translation", False, "+ filter_mad translation_table"),
    "comet.model": ("translation", "a/b", "score_comet"),
    "comet.filter_model": ("translation", "a/b", "estimate_mad_quality"),
    "comet.python": ("translation", "python3", "score_comet estimate_mad_quality"),
    "comet.batch_size": ("translation", 1, ""),
    "tokenizer.pieces": ("vatex", 300, "train_pieces"),
    "tokenizer.sample": ("vatex", 9, "train_pieces"),
    "tokenizer.min_word_count": ("vatex", 1, "train_words"),
    "simultaneous.enabled": ("vatex", True, "+ report"),
    "simultaneous.models": ("simultaneous", ["lstm"], "+ translation_table"),
    "simultaneous.prefixes": ("simultaneous", 0.2, "train_translator translation_table"),
    **{
        f"simultaneous.policies.{name}": ("simultaneous", [1], "translate_simultaneously translation_table")
        for name in ("wait-k", "agreement", "confidence")
    },
    "simultaneous.pace": ("simultaneous", 2, "translate_simultaneously translation_table"),
    "simultaneous.whole_clip": ("simultaneous", True, "translate_simultaneously translation_table"),
    "translation.corpus": ("both", None, "+ report"),
    "translation.pretraining": ("split", ["opensubtitles"], "+ train_pieces translation_table"),
    "translation.pair": ("vatex", "zh-en", "+ translation_table"),
    "translation.models": ("vatex", ["conformer"], "+ translation_table"),
    "translation.masks": ("vatex", ["none", "end15"], "+ translation_table report"),
    "translation.metrics": ("vatex", ["chrf"], "+ translation_table"),
    "translation.systems": ("vatex", {"theirs": "theirs.txt"}, "+ translation_table"),
    "translation.skip": ("vatex", ["*/lstm/*"], "+ translation_table"),
    "translation.recipes": ("vatex", {"lstm": FASTER}, "train_translator"),
    "statistics.resamples": ("both", 100, f"translation_table {CAPTION_RESULTS}"),
    "statistics.confidence": ("both", 0.9, f"translation_table {CAPTION_RESULTS}"),
    "ranking.pair": ("ranking", "en-zh", "+ rating_sheets"),
    "ranking.models": ("ranking", ["text"], "+ rating_sheets"),
    "ranking.masks": ("ranking", ["end30"], "+ rating_sheets"),
    "ranking.segments_per_model": ("ranking", 9, "rating_sheets"),
    "ranking.raters": ("ranking", 3, "rating_sheets"),
    "captioning.enabled": ("both", False, "+ report"),
    "captioning.corpus": ("both", None, "+ report"),
    **{
        f"captioning.{stream}.{name}": ("features", value, "import_features")
        for stream in ("video", "audio")
        for name, value in {"path": "other", "encoder": "clip-b32", "seconds_per_row": 2}.items()
    },
    "captioning.video.source": ("captions", "youtube", "+ store_features"),
    "captioning.audio.source": ("captions", "youtube", "+ store_features"),
    "captioning.shards": ("youtube", 2, f"+ {DOWNLOADING} extract_features store_features"),
    "captioning.stall_seconds": ("youtube", 9, ""),
    "captioning.download.url": ("youtube", "http://localhost/{id}", DOWNLOADING),
    "captioning.download.pause_seconds": ("youtube", 1, ""),
    "captioning.download.retries": ("youtube", 1, ""),
    "captioning.download.cookies": ("youtube", "cookies.txt", DOWNLOADING),
    "captioning.download.skip_failed": ("youtube", True, "finish_downloads"),
    "captioning.embeddings": ("captions", "learned", "caption_vocabulary"),
    "captioning.similarity": ("captions", 0.8, f"+ score_captions caption-training {CAPTION_RESULTS}"),
    "captioning.sweep": ("captions", [0.5], "+ caption-training"),
    "captioning.ablation": ("captions", False, f"+ score_captions {CAPTION_RESULTS}"),
    "captioning.start_from_teacher": ("captions", False, "train_captioner"),
    "captioning.policies": ("captions", ["share"], ""),  # it has its rows already
    "captioning.pretrained": ("youtube", {"smol": {"model": "hf:some/model"}}, f"+ score_captions {CAPTION_RESULTS}"),
    "captioning.latencies": ("captions", [0.5], f"predict_captions {CAPTION_RESULTS}"),
    "captioning.curve": ("captions", [0.5], "predict_captions latency-quality"),
    "captioning.recipe": ("captions", FASTER, "train_captioner"),
    "captioning.student_training": ("captions", {"max_epochs": 3}, "train_captioner"),
}


def leaves(settings):
    for key, value in settings.items():
        yield from (f"{key}.{rest}" for rest in leaves(value)) if value and isinstance(value, dict) else [key]


def nested(settings):
    return merged(*(reduce(lambda v, key: {key: v}, name.split(".")[::-1], value) for name, value in settings))


def plan(*settings):
    """The signed jobs of a study, by their first output."""
    config = nested(settings)
    with SnakemakeApi(OutputSettings(quiet={Quietness.ALL})) as api:
        loaded = api.workflow(ResourceSettings(cores=8), ConfigSettings(config), snakefile=ROOT / "Snakefile")
        workflow = loaded._workflow
        loaded.dag()
        workflow.dag_settings.targets = {"all", "rating_sheets"} if "ranking" in config else {"all"}
        workflow._prepare_dag(forceall=False, ignore_incomplete=True, lock_warn_only=True)
        workflow._build_dag()
        signed = workflow.globals["signed_jobs"](workflow.dag, Origins(Path("none")))
    return {job.outputs[0]: job for job in signed.values()}


@cache
def planned(study):
    return plan(*STUDIES[study].items())


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def edited(before, after):
    """The jobs of both plans whose own settings or inputs differ. Checks that just they and their heirs run again."""
    shared = before.keys() & after.keys()
    own = {
        name
        for name in shared
        if (before[name].settings, before[name].inputs) != (after[name].settings, after[name].inputs)
    }
    makers = {output: name for name, job in after.items() for output in job.outputs}

    @cache
    def is_heir(name):
        return name in own or any(is_heir(makers[parent]) for parent in after[name].inputs if parent in makers)

    assert {name for name in shared if before[name].signature != after[name].signature} == set(filter(is_heir, shared))
    return [after[name] for name in sorted(own)]


def kind_of(job):
    """Its rule or, of the rules that serve both tasks, what it makes."""
    if job.rule not in ("make_table", "draw_figure"):
        return job.rule
    return name if TABLES[name := Path(job.outputs[0]).stem].captions else "translation_table"


def test_every_setting_is_covered():
    own = [*OwnCorpus.model_fields.keys() - {"video"}, *(f"video.{name}" for name in OwnVideoSettings.model_fields)]
    assert CHANGES.keys() == {*leaves(DEFAULTS), *(f"corpora.t.{name}" for name in own)} - {"corpora"}


@pytest.mark.parametrize("setting", CHANGES)
def test_a_setting_reruns_what_depends_on_it(setting):
    study, value, expected = CHANGES[setting]
    before, after = planned(study), plan(*STUDIES[study].items(), (setting, value))
    found = {kind_of(job) for job in edited(before, after)} | ({"+"} if before.keys() != after.keys() else set())
    assert found == set(expected.split())


@pytest.mark.parametrize(
    ("catalog", "name", "rule"),
    [
        (METRICS, "chrf", "score_translations"),
        (METRICS, "comet", "score_comet"),
        (METRICS, "meteor", "score_captions"),
        (POLICIES, "seconds", "predict_captions"),
    ],
)
def test_a_raised_revision_reruns_its_stage(catalog, name, rule, monkeypatch):
    before = planned("both")
    monkeypatch.setitem(catalog._entries, name, replace(catalog[name], revision=9))
    assert {job.rule for job in edited(before, plan(*STUDIES["both"].items()))} == {rule}


RUNS = [
    *(Run("en-zh", model, "none", ("vatex",)) for model in MODELS),
    *(Run("en-zh", "text", "none", (corpus,)) for corpus in ("mad", "opensubtitles")),
    *(CaptionRun("av"), CaptionRun("av", 0.6)),
]
# The runs that take a file of models/, or a part of fast.yaml.
TAKERS = {
    **{model: f"/{model}/" for model in MODELS},
    **{"transformers": "/(text|transformer|conformer)/", "mad": "/mad$", "opensubtitles": "/opensubtitles$"},
    **{"captioner": "^av/", "student": "/student"},
}


def recipe_of(study, run):
    if isinstance(run, CaptionRun):
        return recipes.captioner_recipe(study, run).model_dump_json()
    return recipes.translation_recipe(study, run.model, run.corpus).model_dump_json()


def edit_model_file(monkeypatch, file, setting):
    """Give a setting another valid value."""
    value = reduce(dict.get, setting.split("."), MODEL_FILES[file])
    others = {"adam": "muon", "muon": "adam", "conformer": "transformer", "transformer": "conformer", None: 64}
    others |= {"gain": "accuracy", "hf:google-t5/t5-small": "hf:a/b"}
    if isinstance(value, bool):
        value = not value
    elif value == 0 and "dropout" in setting:
        value = 0.1
    elif isinstance(value, int):
        value = value + 2 if "kernel" in setting else 2 * value or 1
    else:
        value = value / 2 if isinstance(value, float) else others[value]
    files = {**MODEL_FILES, file: merged(MODEL_FILES[file], nested([(setting, value)]))}
    monkeypatch.setattr(recipes, "read_recipe_file", lambda path: files[path.stem])


@pytest.mark.parametrize("file", sorted(MODEL_FILES))
def test_each_setting_of_a_model_file_changes_just_the_recipes_that_take_it(file, monkeypatch):
    study = Study.parse({**DEFAULTS, "recipe": "fast" if file == "fast" else "paper"}, "the defaults")
    before = {run: recipe_of(study, run) for run in RUNS}
    for setting in set(leaves(MODEL_FILES[file])) - {"architecture.kind"}:
        edit_model_file(monkeypatch, file, setting)
        part, _, rest = setting.partition(".") if file == "fast" else (file, ".", setting)
        takers = {run for run in RUNS if re.search(TAKERS["student" if "detector" in rest else part], str(run))}
        if part in ("transformers", "captioner") and file == "fast":  # a later part may replace the setting
            later = [name for name, layer in MODEL_FILES[file].items() if name != part and rest in leaves(layer)]
            later = [name for name in later if name not in ("transformers", "captioner")]
            takers = {run for run in takers if not any(re.search(TAKERS[name], str(run)) for name in later)}
        assert {run for run in RUNS if recipe_of(study, run) != before[run]} == takers, setting


@pytest.mark.parametrize(
    ("study", "file", "setting", "trainings"),
    [
        ("both", "conformer", "training.patience", "/conformer/"),
        ("both", "captioner", "detector.width", "/student"),
        ("both", "fast", "lstm.training.averaging", "nothing"),
        ("fast", "fast", "lstm.training.averaging", "/lstm/"),
    ],
)
def test_a_changed_recipe_retrains_just_its_runs(study, file, setting, trainings, monkeypatch):
    before = planned(study)
    edit_model_file(monkeypatch, file, setting)
    found = [job.outputs[0] for job in edited(before, plan(*STUDIES[study].items()))]
    assert found == sorted(name for name in before if name.endswith("/model") and trainings in name)


def test_each_input_file_reruns_its_readers_and_their_heirs():
    jobs = list(planned("both").values())
    made = {name for job in jobs for name in job.outputs}
    files = {name for job in jobs for name in job.inputs} - made
    assert len(files) >= 10 and all(name.startswith("resources/") for name in files)
    for path in map(Path, files):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("first")
    origins = Origins(Path("results/paper"))
    assert origins.sign(jobs) == jobs  # a file's arrival changes nothing
    origins.begin(jobs, to_run=())
    origins = Origins(Path("results/paper"))
    for name in files:
        Path(name).write_text("other")
        changed = {job.outputs[0] for job in origins.sign(jobs) if job not in jobs}
        heirs = {job.outputs[0] for job in jobs if any(name in o.inputs for o in origins.behind(job.outputs[0]))}
        assert changed == heirs and changed
        Path(name).write_text("first")
