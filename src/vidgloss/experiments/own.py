"""A study of a user's own corpora: its runs, the files that it rests on, and tables that show no paper's figure."""

from collections.abc import Iterable
from pathlib import Path

from vidgloss.artifacts.files import content_digest, digest
from vidgloss.engine.origins import HASHED_BYTES
from vidgloss.experiments.comparisons import against_text, compare_clips, compare_runs, with_systems
from vidgloss.experiments.folders import fingerprint
from vidgloss.experiments.grid import SCRATCH, first_of_each_model, grid
from vidgloss.experiments.own_files import missing_path, naming_the_setting, open_table
from vidgloss.experiments.plans import CORPORA, Entry, Plan, Scoring
from vidgloss.runs import Run
from vidgloss.settings.extra_columns import CONTRASTIVE, SUBSET
from vidgloss.settings.own import SPLITS, OwnCorpus
from vidgloss.settings.study import Study


def _grid(study: Study) -> list[list[Run]]:
    return grid(study, [SCRATCH, *study.translation.pretraining])


def _headings(study: Study, *first: str) -> list[str]:
    return [*first, *["Pretraining"] * bool(study.translation.pretraining)]


def dataset_sizes(study: Study) -> Plan:
    groups = [
        [Entry(name=corpus, labels=[CORPORA.get(corpus, corpus), split]) for split in SPLITS]
        for corpus in study.used_corpora
    ]
    return Plan(kind="sizes", title="Sizes of the data sets", headings=["Corpus", "Split"], groups=groups)


def comparison(study: Study) -> Plan:
    return with_systems(study, _compare_models(study))


def _compare_models(study: Study) -> Plan:
    """Under each mask, every run against the first model without pretraining, and video against text alone."""
    runs = [run for group in _grid(study) for run in group]
    groups = [[run for run in runs if run.mask == mask] for mask in dict.fromkeys(study.translation.masks)]
    corpus = str(study.translation.corpus)
    test_set = f" ({own.test_set})" if (own := study.corpora.get(corpus)) and own.test_set else ""
    title = f"Translation of {CORPORA.get(corpus, corpus)}{test_set}, {study.translation.pair}"
    return compare_runs(study, title, groups, _headings(study, "Mask", "Model"), rivals=[against_text(study)])


def video_reliance(study: Study) -> Plan:
    runs = [run for group in _grid(study) for run in group if run.sees_video]
    return compare_clips(study, runs, _headings(study, "Model", "Mask"))


def comparison_by_subset(study: Study) -> Plan:
    return _by_subset(study, comparison(study))


def video_reliance_by_subset(study: Study) -> Plan:
    return _by_subset(study, video_reliance(study))


def _by_subset(study: Study, plan: Plan) -> Plan:
    groups = plan.groups if SUBSET in study.extra_columns else []
    return plan.model_copy(update={"kind": "subsets", "title": f"{plan.title}, by subset", "groups": groups})


def contrastive(study: Study) -> Plan:
    plan = _compare_models(study)
    note = (
        "Accuracy is the percentage of sentences whose right translation has a lower perplexity than the wrong one. "
        "Sentences with no wrong translation are left out."
    )
    return plan.model_copy(
        update={
            "kind": "contrastive",
            "title": f"{plan.title}: is the right translation likelier than the wrong one?",
            "groups": plan.groups if CONTRASTIVE in study.extra_columns else [],
            "scoring": Scoring.of(study).model_copy(update={"metrics": [CONTRASTIVE]}),
            "notes": [note],
        }
    )


def hyperparameters(study: Study) -> Plan:
    groups = [_by_model(group[:1]) for group in first_of_each_model(_grid(study))]
    title = "Hyperparameters, as the runs recorded them"
    return Plan(kind="hyperparameters", title=title, headings=["Model"], groups=groups)


def runtimes(study: Study) -> Plan:
    groups = [_by_model(group) for group in first_of_each_model(_grid(study))]
    title = "Time to train, and speed of decoding"
    return Plan(kind="runtimes", title=title, headings=["Model"], groups=groups, repeats=study.seeds)


def _by_model(runs: Iterable[Run]) -> list[Entry]:
    return [Entry.of(run, ["Model"]) for run in runs]


def text_files(corpus: OwnCorpus) -> dict[str, Path]:
    """By the setting that names them."""
    return {
        f"{key}.{role}".rstrip("."): path
        for key, files in corpus.files.items()
        for role, path in (files if isinstance(files, dict) else {"": files}).items()
    }


def files_state(corpus: OwnCorpus) -> str:
    """Changes when a file does, even to an older date. Saving the same content again changes nothing."""
    return state_of(text_files(corpus).values())


def state_of(files: Iterable[Path]) -> str:
    paths = [path for path in files if path.is_file()]
    return digest([content_digest(p) if p.stat().st_size <= HASHED_BYTES else fingerprint(p, ()) for p in paths])


def require_own_files(study: Study) -> None:
    """Refuse a missing file, or a mistake in a header. Only the head of each file is read.

    This comes before any job, which would delete what was made from a file that is only out of reach.
    """
    for name, stream in study.captioning.streams.items() if study.captioning.own_corpus in study.used_corpora else ():
        if stream.path and not stream.path.exists():
            raise missing_path(f"captioning.{name}.path", stream.path, "file or folder")
    for name, corpus in (item for item in study.corpora.items() if item[0] in study.used_corpora):
        for setting, path in text_files(corpus).items():
            if not path.is_file():
                raise missing_path(f"corpora.{name}.{setting}", path, "file")
        if corpus.video and not corpus.video.path.exists():
            raise missing_path(f"corpora.{name}.video.path", corpus.video.path, "file or folder")
        for key, files in (layout := study.layout(name)).files.items():
            with naming_the_setting(layout, key):
                open_table(files, layout)
