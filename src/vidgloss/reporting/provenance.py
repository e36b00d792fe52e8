"""Where a table or a figure came from, back to the files that the study began with."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.files import content_digest, digest, read_json, remembered_digest
from vidgloss.artifacts.journal import Journal
from vidgloss.artifacts.model import read_model_card
from vidgloss.engine.origins import Origin, Origins, package_versions
from vidgloss.experiments.folders import FEATURE_SUFFIXES, fingerprint, list_files

NO_SETTINGS = ("cache", "files")  # params that say only where things lie, or when they were saved


def provenance(
    path: Path,
    *,
    inputs: Iterable[Path],
    settings: Mapping[str, Any],
    seeds: Iterable[int] = (),
    ids: Mapping[str, Sequence[str]] | None = None,
) -> dict[str, Any]:
    """Of `path`, which lies in results/<study>/tables or figures. `ids` holds the ids that were scored, by split."""
    study = path.parent.parent
    behind = Origins(study).behind(str(path))
    jobs = sorted(behind[1:], key=lambda job: job.outputs)
    corpora = [made for job in jobs if (made := Path(job.outputs[0])).is_relative_to(study / "corpora")]
    return {
        "packages": package_versions(),
        "settings": settings,
        "seeds": sorted({*seeds, *(job.settings["seed"] for job in jobs if "seed" in job.settings)}),
        "inputs": {_within(study, file): content_digest(file) for file in sorted(inputs)},
        "ids": {name: {"count": len(held), "hash": digest(sorted(held))} for name, held in (ids or {}).items()},
        "sources": _sources(study, behind),
        "corpora": {_within(study, folder): _id_lists(Corpus(folder)) for folder in corpora if folder.exists()},
        "jobs": {_within(study, Path(job.outputs[0])): _describe(job) for job in jobs},
    }


def _within(study: Path, path: Path) -> str:
    return str(path.relative_to(study) if path.is_relative_to(study) else path)


def _describe(job: Origin) -> dict[str, Any]:
    settings = {name: _decoded(value) for name, value in job.settings.items() if name not in NO_SETTINGS}
    description: dict[str, Any] = {"rule": job.rule, "settings": settings}
    if job.packages != package_versions():
        description["packages"] = job.packages
    if (model := Path(job.outputs[0])).name == "model" and model.exists():
        description["device"] = read_model_card(model).training.device
    return description


def _decoded(param: Any) -> Any:
    with suppress(ValueError):
        if isinstance(param, str) and param.startswith(("{", "[")):
            return json.loads(param)
    return None if param == [] else param


def _id_lists(corpus: Corpus) -> dict[str, dict[str, Any]]:
    """Each split's ids, a line each, in their order."""
    lists = {}
    for split, counts in corpus.splits.items():
        lines = hashlib.sha256()
        for batch in corpus.stream(split, ["id"]):
            lines.update(pc.binary_join(pa.ListArray.from_arrays([0, len(batch)], batch["id"]), "\n")[0].as_buffer())
            lines.update(b"\n")
        lists[split] = {"count": counts["texts"], "hash": lines.hexdigest()[:24]}
    return lists


def _sources(study: Path, jobs: Sequence[Origin]) -> dict[str, str | None]:
    """The hash of each original file, folder of features and set of videos, or None if it is not there now."""
    made = {name for job in jobs for name in job.outputs}
    read = {Path(name) for job in jobs for name in job.inputs if name not in made}
    read |= {Path(name) for job in jobs for name in job.user_paths}
    generated = {Path(name) for job in jobs for name in job.inputs if Path(name).is_relative_to(study / "inputs")}
    memory = study.parent / "cache" / "features" / "checksums"
    sources = {_within(study, path): _hash(path, memory) for path in sorted({*read, *filter(Path.is_file, generated)})}
    for job in (job for job in jobs if job.rule == "store_features"):
        shards = [path for path in map(Path, job.inputs) if path.parent.name == "rows"]
        sources[f"videos of {Path(job.outputs[0]).name}"] = _videos(shards) if all(map(Path.exists, shards)) else None
    return sources


def _hash(path: Path, memory: Path) -> str | None:
    if not path.is_dir():
        return remembered_digest(path, memory) if path.exists() else None
    known = Journal(memory / "folders")
    if (state := digest(path.resolve(), fingerprint(path, FEATURE_SUFFIXES))) not in known.entries:
        files = list_files(path, FEATURE_SUFFIXES)
        known.record({state: digest({str(file.relative_to(path)): content_digest(file) for file in files})})
    return str(known.entries[state])


def _videos(shards: Iterable[Path]) -> str:
    """A clip's cached rows are named by a hash of its video, so the videos need not be read again, or even be kept."""
    return digest({name: Path(at["path"]).stem for shard in shards for name, at in read_json(shard)["found"].items()})
