"""Gives keys to the models, and to the unfinished trainings, that version 0.2 stored without one."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from vidgloss.artifacts.files import content_digest, digest, write_text
from vidgloss.artifacts.model import read_model_card
from vidgloss.engine import kept
from vidgloss.engine.origins import Origin
from vidgloss.errors import UserError
from vidgloss.runs import Run, languages_of
from vidgloss.settings.captioning import CaptionRecipe
from vidgloss.settings.recipes import TranslationRecipe
from vidgloss.training.finished import resume_path
from vidgloss.training.identity import captioner_key, translator_key

MAX_HASHED_BYTES = 2**32


def adopt_models(jobs: Iterable[Origin]) -> None:
    """`jobs` made models that have no key, from inputs that are still as they were."""
    for job in jobs:
        with suppress(UserError, FileNotFoundError):  # it is damaged, or an input has been deleted
            card = read_model_card(model := Path(job.outputs[0]))
            write_text(kept.key_file(model), _keys(job, card.recipe, card.seed)[0])


def adopt_states(jobs: Iterable[Origin]) -> None:
    """Rename the states that these trainings would have gone on from."""
    for job in jobs:
        with suppress(UserError, FileNotFoundError):
            key, settings, inputs = _keys(job, json.loads(job.settings["recipe"]), job.settings["seed"])
            state = resume_path(Path(job.outputs[0]), key)
            state.with_stem(digest(settings, [_fingerprint(path) for path in inputs if path])).rename(state)


def _keys(job: Origin, fields: dict[str, Any], seed: int) -> tuple[str, list[Any], list[Path | None]]:
    """A training's key, and the settings and inputs by which version 0.2 named its state."""
    revision, paths = job.settings["revision"], [*map(Path, job.inputs)]

    def find(pattern: str) -> Any:
        return next((path for path in paths if path.full_match(f"results/*/{pattern}")), None)

    if job.rule == "train_translator":
        run, recipe = "/".join(Path(job.outputs[0]).parts[3:-1]), TranslationRecipe.parse(fields, job.outputs[0])
        source, target = (find(f"tokens/*/*/{language}-*") for language in languages_of(Run.parse(run).pair))
        inputs = {"corpus": find("corpora/*"), "tokenizer": find("tokenizer/*"), "source": source, "target": target}
        inputs |= {"features": find("features/*"), "parent": find("**/model")}
        key = translator_key(run, recipe, seed, revision, **inputs)
        return key, [recipe.model_dump(), seed, revision], [*inputs.values()]
    run, from_teacher = job.settings["run"], job.settings["from_teacher"] == "True"
    captioner = CaptionRecipe.parse(fields, job.outputs[0])
    inputs = {"corpus": find("corpora/*"), "vocabulary": find("tokenizer/*"), "video": find("features/*-video")}
    inputs |= {"audio": find("features/*-audio"), "teacher": find("**/model")}
    key = captioner_key(run, captioner, seed, revision, from_teacher, **inputs)
    return key, [run, captioner.model_dump(), seed, revision, from_teacher], [*inputs.values()]


def _fingerprint(path: Path) -> object:
    if path.is_dir():
        return {item.name: _fingerprint(item) for item in path.iterdir() if not item.name.startswith(".")}
    status = path.stat()
    return content_digest(path) if status.st_size <= MAX_HASHED_BYTES else [status.st_size, status.st_mtime_ns]
