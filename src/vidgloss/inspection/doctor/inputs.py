"""A study's inputs: which are here, which a run will fetch, and which the user must bring."""

import os
from collections.abc import Iterator
from pathlib import Path

from vidgloss.errors import UserError
from vidgloss.experiments.folders import SUFFIXES, list_files
from vidgloss.experiments.mad_files import HOW_TO_GET_MAD, mad_files
from vidgloss.experiments.own import require_own_files, text_files
from vidgloss.experiments.sources import SOURCES
from vidgloss.inspection.doctor.findings import Finding, Outlook

# What else comes over the network, by the rule that fetches it.
FETCHED = {
    "finish_downloads": "YouTube's videos",
    "fetch_clip_weights": "An encoder's weights",
    "fetch_translator": "A published translator",
    "fetch_captioner": "A published captioner",
    "translate_mad": "MAD's machine translation",
    "set_up_comet": "COMET's environment and a model",
}


def check_inputs(outlook: Outlook) -> Iterator[Finding]:
    if outlook.study.generated:
        yield Finding("ok", outlook.study.inputs, "The study generates its data sets.")
    yield from _data_sets(outlook)
    if any(job.rule.startswith("missing_mad") for job in outlook.pending()):
        yield Finding("note", "MAD", HOW_TO_GET_MAD)
    yield from (files := list(_users_files(outlook)))
    if outlook.pending() and all(finding.state != "PROBLEM" for finding in files):
        try:
            require_own_files(outlook.study)
        except UserError as error:
            yield Finding("PROBLEM", "corpora", " ".join(str(error).split()))
    for job in sorted(outlook.jobs, key=lambda job: job.outputs):
        if what := FETCHED.get(job.rule):
            yield Finding("to fetch" if job.needed else "ok", job.outputs[0], what)
    if outlook.pending("translate_mad"):
        settings = outlook.study.mad.translation
        if obstacle := settings.obstacle(Path("results/cache")):
            yield Finding("PROBLEM", "mad.translation", obstacle)
        yield from _engine_keys(settings.translator)


def _data_sets(outlook: Outlook) -> Iterator[Finding]:
    """The jobs' inputs that no job computes."""
    computing = (job for job in outlook.jobs if job.rule != "fetch" and not job.rule.startswith("missing_mad"))
    computed = {name for job in computing for name in job.outputs}
    awaited = {name for job in outlook.pending() for name in job.outputs}
    mad = {path: setting for setting, path in mad_files(outlook.study).items()}
    for name in sorted({name for job in outlook.jobs for name in job.inputs} - computed):
        if Path(name).exists():
            yield Finding("ok", name)
        elif name not in awaited:
            yield Finding("note", name, "Absent, but all that is made from it is here.")
        elif setting := mad.get(Path(name)):
            yield Finding("PROBLEM", name, f"Missing. Put it there, or set mad.{setting}.")
        else:
            yield Finding("to fetch", name, SOURCES[name.removeprefix("resources/")].url)


def _users_files(outlook: Outlook) -> Iterator[Finding]:
    """Those that settings name. They are no job's inputs."""
    study = outlook.study
    outputs = {name for job in outlook.jobs for name in job.outputs}
    videos: dict[str, tuple[str, Path | None]] = {}
    if f"{study.folder}/features/vatex" in outputs:
        videos["vatex.video.path"] = study.vatex.video.source, study.vatex.video.path
    for name, stream in study.captioning.streams.items():
        if f"{study.folder}/features/{study.captioning.corpus}-{name}" in outputs:
            videos[f"captioning.{name}.path"] = stream.source, stream.path
    files: dict[str, Path] = {}
    for name, corpus in study.corpora.items():
        if name in study.used_corpora:
            files |= {f"corpora.{name}.{setting}": path for setting, path in text_files(corpus).items()}
            if corpus.video:
                videos[f"corpora.{name}.video.path"] = corpus.video.source, corpus.video.path
    for section, download in (("vatex.video", study.vatex.video.download), ("captioning", study.captioning.download)):
        if download.cookies and outlook.pending("download_clips"):
            files[f"{section}.download.cookies"] = download.cookies

    for setting, file in files.items():
        yield Finding("ok", str(file), setting) if file.is_file() else _missing(file, setting)
    for setting, (source, path) in videos.items():
        if path is None or (study.generated and path.is_relative_to(study.inputs)):
            continue
        if count := len(list_files(path, SUFFIXES[source])):
            yield Finding("ok", str(path), f"{setting}: {count:,} file{'s' * (count > 1)}")
        elif path.exists():
            yield Finding("PROBLEM", str(path), f"Holds no {source}. Correct {setting}.")
        else:
            yield _missing(path, setting)


def _missing(path: Path, setting: str) -> Finding:
    return Finding("PROBLEM", str(path), f"Missing. Put it there, or correct {setting}.")


def _engine_keys(engine: str) -> Iterator[Finding]:
    from vidgloss.corpora.translation_engine import ENGINES

    for key in ENGINES[engine].keys:
        if os.environ.get(key):
            yield Finding("ok", key, "Set")
        else:
            yield Finding("PROBLEM", key, f"The {engine} engine needs this variable in the environment.")
